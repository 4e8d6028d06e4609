#include <stdio.h>
#include <string.h>

#include "shim/cached_plan.h"
#include "shim/learning.h"
#include "shim/loading.h"
#include "shim/runtime.h"
#include "shim/settings.h"

/* A stale copy is freed once its matrix has had this many calls without it. */
enum { STALE_CALLS = 64 };

static const char *const TOO_OFTEN = "the values change too often for refreshing to pay";

bool same_arrays(const lartune_csr *a, const lartune_csr *b) {
    return a->rows == b->rows && a->cols == b->cols && a->base == b->base &&
           a->offset_type == b->offset_type && a->index_type == b->index_type &&
           a->value_type == b->value_type && a->offsets == b->offsets && a->indices == b->indices;
}

/* On a CPU the spot check, at every call, finds a changed count. */
bool cached_has_arrays_of(const struct cached_plan *cached, const struct host_view *view) {
    return same_arrays(&cached->csr, &view->csr) && (!view->device || cached->nnz == view->nnz);
}

bool cached_sample(struct cached_plan *cached, const struct host_view *view,
                   struct sample *sample) {
    if (!view->device) return view_sample(view, sample), true;
    return runtime_open() && runtime_open()->sample(&view->csr, view->nnz, view->stream,
                                                    &cached->sample_scratch, sample);
}

void cached_end(struct cached_plan *cached) {
    cached_store_counts(cached);
    cached_note_if_wasted(cached);
    learning_end(cached);
    cached_destroy_plan(cached);
    stats_end_class(cached->stats, cached->plan_class);
    stopwatch_release(&cached->stopwatch);
    if (cached->sample_scratch) runtime_open()->release_scratch(cached->sample_scratch);
    cached->costs.refresh = 0;
    *cached = (struct cached_plan){.problem = cached->problem,
                                   .plan_class = cached->plan_class,
                                   .stats = cached->stats,
                                   .calls_before = cached->calls,
                                   .costs = cached->costs};
}

void cached_hand_back(struct cached_plan *cached, const char *reason) {
    cached_destroy_plan(cached);
    stopwatch_release(&cached->stopwatch);
    cached->stats->reason = cached->fallback_reason = reason;
}

bool cached_wants_library_lap(const struct cached_plan *cached) {
    return !cached->plan && !cached->fallback_reason && cached->calls >= FIRST_WAIT &&
           cached->library_laps < LIBRARY_LAPS && !settings()->record;
}

void cached_record_time(struct cached_plan *cached, enum racer racer, double seconds,
                        bool is_raced) {
    if (racer == RACER_PLAN)
        cost_keep_least(&cached->costs.plan, seconds, TYPICAL_COSTS.plan);
    else
        cost_keep_least(&cached->costs.library, seconds, TYPICAL_COSTS.library);
    double recorded = cached->forecast.library_seconds, seen = cached->costs.library;
    cached->race.time_to_beat = recorded < seen ? recorded : seen;
    if (!is_raced || !cached->plan || race_record(&cached->race, racer, seconds) != RACE_LOST)
        return;
    if (cached->learner) { /* which may have other plans to try */
        learning_drop(cached, cached->race.ratio);
        cached->race = (struct race){0};
        return;
    }
    char reason[NOTE_LENGTH];
    snprintf(reason, sizeof reason, "the plan was handed back: it took %d%% of the library's time",
             (int)(100 * (cached->race.ratio < 1e6 ? cached->race.ratio : 1e6) + 0.5));
    cached_hand_back(cached, stats_note(cached->stats, reason, false));
}

static void take_announced_changes(struct cached_plan *cached, const struct host_view *view) {
    bool restructured = !cached->is_reused && view->structure_stamp != cached->structure_stamp;
    bool edited = !cached->is_reused && view->values_stamp != cached->values_stamp &&
                  (view->values == LARTUNE_VALUES_COPY || view->edits_may_restructure);
    bool moved = view->csr.values != cached->csr.values;
    if (restructured || view->values != cached->values || !cached_has_arrays_of(cached, view) ||
        (moved && view_needs_hashing(view))) {
        cached_end(cached);
    } else if (edited || moved) {
        learning_see_change(cached);
        cached->stale = true;
        cached->calls_before = cached->calls;
        cached->calls = 0;
        if (cached->changes_to_retry > 0 && --cached->changes_to_retry == 0)
            cached->fallback_reason = NULL;
        bool is_copy = view->values == LARTUNE_VALUES_COPY;
        cached->counts.value_changes += is_copy;
        cached->counts.brief_changes += is_copy && cached->calls_before < FIRST_WAIT;
    }
    cached->csr = view->csr;
    cached->nnz = view->nnz;
    cached->values = view->values;
    cached->structure_stamp = view->structure_stamp;
    cached->values_stamp = view->values_stamp;
}

static void withdraw_promise(void) {
    _Atomic bool *promised = &settings()->assume_constant;
    if (*promised)
        fputs("lartune: warning: a matrix has changed in place, so --assume-constant is false and "
              "no longer applies. Earlier products may have been wrong.\n",
              stderr);
    *promised = false;
}

/* Reading a GPU's memory stalls its stream, so there the checks thin out, and none is made in the
 * library's turn. A plan that was retired is always checked, since allocators reuse addresses. */
static bool is_time_to_check(struct cached_plan *cached, const struct host_view *view) {
    if (!view->device) return true;
    cached->owes_spot_check |= cached->may_be_another ||
                               (cached->calls & (cached->calls - 1)) == 0 ||
                               cached->calls % 1024 == 0;
    enum gpu_turn_kind turn = cached->checks_left ? TURN_PLAN : gpu_race_turn(cached);
    return cached->owes_spot_check && (turn == TURN_PLAN || turn == TURN_PLAN_RACED);
}

/* Returns what it found changed, having ended the cached plan, or NULL. */
static const char *spot_check(struct cached_plan *cached, const struct host_view *view,
                              _Atomic bool *exposed) {
    struct sample now;
    cached->may_be_another |= cached->is_reused && cached->sampled;
    cached->is_reused = false;
    if (!cached->sampled || !is_time_to_check(cached, view)) return NULL;
    if (!cached_sample(cached, view, &now)) return GPU_UNREADABLE;
    bool is_reused = cached->may_be_another;
    cached->owes_spot_check = cached->may_be_another = false;
    bool restructured = memcmp(now.structure, cached->sample.structure, sizeof now.structure) != 0;
    if (!restructured && (cached->stale || cached->values == LARTUNE_VALUES_LIVE ||
                          memcmp(now.values, cached->sample.values, sizeof now.values) == 0))
        return NULL;
    cached_end(cached);
    if (restructured && is_reused) return "a new matrix has taken an old one's memory";
    withdraw_promise();
    *exposed = true;
    if (!restructured) return "the values were changed in place";
    take_announced_changes(cached, view);
    return cached->fallback_reason = "the structure was changed in place";
}

static int threads_of(const struct host_view *view) {
    return view->threads ? view->threads(view->library) : view->device ? 1 : settings()->threads;
}

/* Ends the plan, but not the counts that say when another would pay. */
static void restart(struct cached_plan *cached, const struct host_view *view) {
    int64_t calls = cached->calls, calls_before = cached->calls_before;
    cached_end(cached);
    take_announced_changes(cached, view);
    cached->calls = calls;
    cached->calls_before = calls_before;
    cached->age = 1; /* this call */
    cached->threads = threads_of(view);
}

/* A live plan outlasts an announced edit that has left the structure as it was. */
static void compare_structure(struct cached_plan *cached, const struct host_view *view) {
    double start = clock_seconds();
    cached->stale = view_hash_structure(view) != cached->structure_hash;
    cost_keep_least(&cached->costs.refresh, count_overhead(cached->stats, start),
                    TYPICAL_COSTS.refresh);
    if (cached->stale) restart(cached, view);
}

/* The program may set its library's thread count at any time, and in a parallel region it is 1.
 * Calls at another count are forwarded, until so many come in a row that a new plan would pay. */
static bool has_its_threads(struct cached_plan *cached, const struct host_view *view) {
    int threads = threads_of(view);
    if (!cached->plan && !cached->learner && !*cached->recording) cached->threads = threads;
    cached->other_count_calls = threads == cached->threads ? 0 : cached->other_count_calls + 1;
    if (cached->other_count_calls >= FIRST_WAIT &&
        costs_repay(&cached->costs, cached->other_count_calls, cached->costs.build))
        restart(cached, view);
    return cached->other_count_calls == 0;
}

/* If such a plan is wanted again after all, the next is kept four times as long. */
static void pass_over_stale(struct cached_plan *cached) {
    if (cached->values != LARTUNE_VALUES_COPY ||
        ++cached->stale_calls < (int64_t)STALE_CALLS << 2 * cached->times_freed)
        return;
    cached_destroy_plan(cached);
    cached->sampled = false;
    cached->times_freed++;
}

void cached_see_other_call(struct cached_plan *cached, const struct host_view *view) {
    if (cached->plan && !view->device && !cached->is_reused &&
        (cached->stale || view->values_stamp != cached->values_stamp))
        pass_over_stale(cached);
}

static const char *refresh_on_cpu(struct cached_plan *cached, const struct host_view *view,
                                  bool at_once) {
    const struct costs *costs = &cached->costs; /* a refresh that outlasted a build was held up */
    if (!at_once &&
        !cached_repays(cached, costs->refresh < costs->build ? costs->refresh : costs->build))
        return pass_over_stale(cached), TOO_OFTEN;
    if (view_needs_hashing(view)) compare_structure(cached, view);
    if (!cached->plan) return cached_build_on_cpu(cached, view, at_once);
    return cached->stale ? cached_load(cached, view) : NULL;
}

const char *cached_prepare(struct cached_plan *cached, const struct host_view *view, bool at_once,
                           _Atomic bool *exposed) {
    take_announced_changes(cached, view);
    cached->calls += !at_once;
    cached->age += !at_once;
    if (cached->fallback_reason) return cached->fallback_reason;
    const char *change = spot_check(cached, view, exposed);
    if (change) return change;
    bool has_threads = has_its_threads(cached, view);
    if (settings()->record) return at_once ? "" : cached_record(cached, view);
    if (!has_threads) return "the library's thread count differed from the plan's";
    if (cached->plan && !cached->stale) {
        cached->stale_calls = 0;
        return learning_challenge(cached, view);
    }
    if (view->device) return cached_build_on_gpu(cached, view, at_once);
    if (cached->plan) return refresh_on_cpu(cached, view, at_once);
    const char *reason = cached_build_on_cpu(cached, view, at_once);
    return reason && cached->times_freed && !cached->fallback_reason ? TOO_OFTEN : reason;
}
