#include "shim/loading.h"

#include <stdio.h>
#include <stdlib.h>

#include "shim/learning.h"
#include "shim/runtime.h"
#include "shim/settings.h"

/* Reading the manifests takes as long as a call on so many entries. A smaller matrix first has to
 * show that it is used again. */
enum { LEAST_NONZEROS_AT_FIRST_CALL = 100000 };
/* A check proves nothing while x is 0, as a solver's first guess often is. */
enum { MOST_CHECKS = 4 };
/* A refresh that grows a plan by more has lost its compressed values. */
static const double RELAID_GROWTH = 1.5;
/* Round guesses at what a manifest's load time leaves out on a GPU: fetching the structure, hashing
 * it, and the check. */
static const double FETCH_SECONDS = 1e-3, FETCH_SECONDS_PER_ENTRY = 2e-9;

static const char *const GAINLESS = "tuning found that no plan would gain";
static const char *const TOO_FEW = "too few calls have followed the latest change to repay a plan";

/* By size_slot: the most calls that a matrix has had, and not repaid the work done for it. */
static _Atomic int64_t wasted_ages[SIZE_SLOTS];

void cached_hold_bytes(struct cached_plan *cached, int64_t bytes) {
    if (bytes != cached->bytes) stats_hold_bytes(cached->stats, bytes - cached->bytes);
    cached->bytes = bytes;
}

void cached_destroy_plan(struct cached_plan *cached) {
    if (cached->plan) learning_drop(cached, 0);
    if (!cached->plan) return;
    double start = clock_seconds();
    runtime_open()->plan_destroy(cached->plan);
    cached->plan = NULL;
    cached_hold_bytes(cached, 0);
    count_overhead(cached->stats, start);
}

/* A build or a refresh is done at once if enough calls followed the previous change to repay it.
 * If not, it waits for that many, which loses at most its own cost. */
static int64_t calls_expected(const struct cached_plan *cached) {
    return cached->calls > cached->calls_before ? cached->calls : cached->calls_before;
}

bool cached_repays(const struct cached_plan *cached, double seconds) {
    if (cached->race.last_interval == 0)
        return costs_repay(&cached->costs, calls_expected(cached), seconds);
    return costs_repay_winner(&cached->costs, cached->race.ratio, cached->calls,
                              cached->calls_before, seconds);
}

lartune_options cached_options(const struct cached_plan *cached, const struct host_view *view) {
    lartune_options options = {.size = sizeof options,
                               .manifest = settings()->manifests ? settings()->manifests : "",
                               .threads = cached->threads,
                               .values = view->values,
                               .require_tuned = 1,
                               .target = view->device ? LARTUNE_TARGET_CUDA : LARTUNE_TARGET_CPU,
                               .stream = view->stream};
    problem_set_options(&view->problem, &options);
    return options;
}

int view_unassembled_side(const struct host_view *view) {
    bool is_taken = view->stored.storage == STORAGE_BLOCKS && view->values == LARTUNE_VALUES_COPY &&
                    view->problem.operation == OPERATION_SPMV;
    return is_taken ? view->stored.block_size : 1;
}

const char *view_for_plan(const struct host_view *view, lartune_csr *csr, void **memory) {
    *csr = view->csr;
    return view_unassembled_side(view) > 1 ? NULL : view_whole_matrix(view, false, csr, memory);
}

const char *cached_bind_to_view(struct cached_plan *cached, const struct host_view *view) {
    /* Sorting would move the values under a live plan. */
    if (view->may_be_sorted && view->values == LARTUNE_VALUES_LIVE && !view_is_sorted(view))
        return "the values may change, and the rows are not sorted";
    cached->sampled = cached_sample(cached, view, &cached->sample);
    if (!cached->sampled) return GPU_UNREADABLE;
    if (view_needs_hashing(view)) cached->structure_hash = view_hash_structure(view);
    return NULL;
}

static const char *load(struct cached_plan *cached, const struct host_view *view) {
    const struct shim_support *runtime = runtime_open();
    if (!runtime) return NO_RUNTIME;
    lartune_options options = cached_options(cached, view);
    lartune_csr csr;
    void *memory = NULL;
    const char *reason = view_for_plan(view, &csr, &memory);
    if (!reason && (cached->plan ? runtime->plan_update(cached->plan, &csr)
                                 : runtime->create(&cached->plan, &csr, view_unassembled_side(view),
                                                   &options, &cached->facts)))
        reason = stats_note(cached->stats, runtime->last_error(), cached->facts.lacks_manifest);
    free(memory);
    if (reason) return reason;
    if (view->device && cached->facts.library_won) return view->device->library_won;
    reason = cached_bind_to_view(cached, view);
    if (reason || cached->learner) return reason;
    snprintf(cached->stats->plan, NOTE_LENGTH, "%s", runtime->plan_description(cached->plan));
    cached->stats->kernel_length = cached->facts.kernel_length;
    return NULL;
}

void cached_forget_speed(struct cached_plan *cached) {
    cached->race = (struct race){0};
    cached->costs.plan = 0;
}

void cached_note_load(struct cached_plan *cached, bool refreshes, double seconds) {
    bool lays_out = !refreshes || !cached->was_refreshed;
    cached->loads++;
    cached->stale = false;
    cached->stale_calls = 0;
    cached->was_refreshed = refreshes;
    cached->stats->refreshes += refreshes;
    /* The first refresh also lays the plan out for the others, so it says little about them. */
    if (!refreshes) cost_keep_least(&cached->costs.build, seconds, TYPICAL_COSTS.build);
    if (!lays_out) cost_keep_least(&cached->costs.refresh, seconds, TYPICAL_COSTS.refresh);
    if (lays_out) cached->checks_left = MOST_CHECKS;
}

const char *cached_load(struct cached_plan *cached, const struct host_view *view) {
    bool refreshes = cached->plan != NULL;
    double start = clock_seconds();
    cached->fallback_reason = load(cached, view);
    cached_note_load(cached, refreshes, count_overhead(cached->stats, start));
    int64_t bytes_before = cached->bytes;
    if (cached->learner)
        learning_see_refresh(cached);
    else
        cached_hold_bytes(cached, cached->plan ? runtime_open()->plan_bytes(cached->plan) : 0);
    /* A solver's first values are often few and alike, so their plan says little of the later ones.
     */
    if (refreshes && (double)cached->bytes > RELAID_GROWTH * (double)bytes_before)
        cached_forget_speed(cached);
    if (!cached->fallback_reason) return NULL;
    cached_destroy_plan(cached);
    /* A zero pivot may be gone at the next step. Each failure doubles the wait. */
    if (!view->device && view->values == LARTUNE_VALUES_COPY && !cached->facts.lacks_manifest)
        cached->changes_to_retry = INT64_C(1) << cached->failed_loads++;
    return cached->fallback_reason;
}

/* Looks for a manifest by the matrix's size alone. Returns the fallback reason, or NULL. */
static const char *take_forecast(struct cached_plan *cached, const struct host_view *view) {
    double start = clock_seconds();
    const struct shim_support *runtime = runtime_open();
    lartune_options options = cached_options(cached, view);
    struct forecast *forecast = &cached->forecast;
    bool is_expanded = view->symmetric.triangle;
    cached->has_forecast = true;
    lartune_status status =
        runtime ? runtime->forecast(&view->csr, view_whole_nnz(view), &options, forecast)
                : LARTUNE_OK;
    count_overhead(cached->stats, start);
    if (!runtime) return NO_RUNTIME;
    cached->facts.lacks_manifest = status != LARTUNE_OK;
    if (status && view->device && settings()->tunes && !settings()->manifests)
        return stats_note(cached->stats, "a GPU's matrices are not tuned on first use", true);
    if (status)
        return stats_note(cached->stats, runtime->last_error(), status == LARTUNE_NOT_TUNED);
    if (view->device) return forecast->library_won ? view->device->library_won : NULL;
    /* Unless it has duplicates, which is rare, the forecast was for another matrix. */
    if (!forecast->has_the_nnz && !is_expanded) *forecast = (struct forecast){0};
    return forecast->library_won ? GAINLESS : NULL;
}

/* The manifest's times stand in for those that this run has not measured. */
static struct costs expected_costs(const struct cached_plan *cached) {
    struct costs costs = cached->costs;
    if (settings()->repeatable) return costs;
    if (costs.plan == 0) costs.plan = cached->forecast.seconds;
    if (costs.build == 0)
        costs.build = cached->forecast.load_seconds + FETCH_SECONDS +
                      FETCH_SECONDS_PER_ENTRY * (double)cached->nnz;
    return costs;
}

/* A plan is rebuilt, since an update would use the stream it was made on, which may be gone. */
const char *cached_build_on_gpu(struct cached_plan *cached, const struct host_view *view,
                                bool at_once) {
    cached_destroy_plan(cached);
    cached->sampled = false;
    if (!at_once && view->no_late_plan) return view->no_late_plan;
    if (!at_once && cached->calls < FIRST_WAIT) return TOO_FEW;
    if (!cached->has_forecast) cached->fallback_reason = take_forecast(cached, view);
    if (cached->fallback_reason) return cached->fallback_reason;
    struct costs costs = expected_costs(cached);
    if (!at_once && !costs_repay_on_gpu(&costs, calls_expected(cached))) return TOO_FEW;
    return cached_load(cached, view);
}

static bool has_waited(const struct cached_plan *cached) {
    return cached->calls >= FIRST_WAIT && cached_repays(cached, cached->costs.build);
}

/* Where matrices of this size have ended too soon for a plan, this one must first outlast them. */
static bool is_due(const struct cached_plan *cached) {
    const struct forecast *f = &cached->forecast;
    if (f->library_seconds == 0 || cached->loads > 0) return has_waited(cached);
    int64_t too_few = wasted_ages[size_slot(cached)];
    if (f->fewest_calls < f->break_even_calls && f->fewest_calls > too_few)
        too_few = f->fewest_calls;
    return too_few == 0 || (cached->age > too_few && has_waited(cached));
}

static const char *follow_manifests(struct cached_plan *cached, const struct host_view *view,
                                    bool at_once) {
    bool may_hurry = view->nnz >= LEAST_NONZEROS_AT_FIRST_CALL && !wasted_ages[size_slot(cached)];
    if (!cached->has_forecast && (at_once || may_hurry || has_waited(cached)))
        cached->fallback_reason = take_forecast(cached, view);
    if (cached->fallback_reason) return cached->fallback_reason;
    return at_once || is_due(cached) ? cached_load(cached, view) : TOO_FEW;
}

const char *cached_build_on_cpu(struct cached_plan *cached, const struct host_view *view,
                                bool at_once) {
    if (!settings()->tunes) return follow_manifests(cached, view, at_once);
    if (settings()->manifests && !cached->facts.lacks_manifest) {
        const char *reason = follow_manifests(cached, view, at_once);
        if (!cached->facts.lacks_manifest) return reason;
        cached->fallback_reason = NULL;
    }
    return learning_start_plan(cached, view);
}

void cached_note_if_wasted(const struct cached_plan *cached) {
    _Atomic int64_t *wasted = &wasted_ages[size_slot(cached)];
    bool was_brief = cached->age < FIRST_WAIT || cached->age < cached->forecast.break_even_calls;
    if (cached->has_forecast && was_brief && cached->age > *wasted) *wasted = cached->age;
}
