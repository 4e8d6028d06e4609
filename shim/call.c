#include "shim/call.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

#include "shim/cached_plan.h"
#include "shim/learning.h"
#include "shim/operations.h"
#include "shim/runtime.h"
#include "shim/settings.h"

/* What a learner is told that a plan took, if it disagreed with the library. */
static const double DISAGREEING_SHARE = 1e6;

static _Thread_local bool nested;

bool call_is_nested(void) {
    return nested;
}

static struct cached_plan *cached_plan_for(struct tracked *entry, const struct host_view *view) {
    if (entry->plan_count == 0 && view->is_borrowed && settings()->assume_constant)
        tracked_reuse_retired(entry, view);
    entry->may_outlive_handle = view->is_borrowed;
    int wanted = view_class(view);
    for (int i = 0; i < entry->plan_count; i++)
        if (entry->plans[i].plan_class == wanted) return &entry->plans[i];
    if (entry->plan_count == MAX_CACHED_PLANS) return NULL;
    entry->plans[entry->plan_count] =
        (struct cached_plan){view->problem, wanted, .stats = &entry->stats};
    return &entry->plans[entry->plan_count++];
}

/* The rules that hold for every library. Returns the fallback reason, or NULL. */
static const char *settle(const struct tracked *entry, struct host_view *view) {
    if (view->fallback_reason) return view->fallback_reason;
    if (tracked_was_forked()) return "the process was forked after its first sparse call";
    if (entry->exposed) view->values = LARTUNE_VALUES_LIVE;
    if (settings()->assume_constant) view->values = LARTUNE_VALUES_COPY;
    view->structure_stamp += entry->structure_edits;
    view->values_stamp += entry->value_edits;
    if (view->values == LARTUNE_VALUES_LIVE &&
        (view->problem.transposed || view->symmetric.triangle))
        return "the values may change, and a transposed or symmetric plan is a copy; see "
               "--assume-constant";
    return NULL;
}

static const char *open_operands(struct call *call) {
    const char *reason = call->open_operands ? call->open_operands(call) : NULL;
    if (reason) return reason;
    return call->operands.device_alpha || call->operands.alpha != 0 ? NULL : "alpha is 0";
}

static void close_operands(struct call *call) {
    if (call->close_operands) call->close_operands(call);
}

/* A GPU's calls return before they are done, so the host's clock cannot time them. */
static bool is_timed_by_events(const struct call *call) {
    return call->view.device && !settings()->repeatable;
}

/* Returns why the plan refused the call, or NULL. */
static const char *run_plan(const struct call *call) {
    if (runtime_open()->apply(call->cached->plan, &call->operands, call->view.stream)) return NULL;
    if (call->operands.device_alpha) return "the plan refused x, y, alpha or beta";
    return shim_operations[call->view.problem.operation].refusal;
}

/* Leaves the plan's result in the guard, and y as it was, for the library. */
static const char *apply_for_check(struct call *call) {
    double start = clock_seconds();
    const char *reason = guard_save(&call->guard, &call->view, &call->operands);
    if (!reason) reason = run_plan(call);
    if (!reason) reason = guard_rewind(&call->guard);
    count_overhead(&call->entry->stats, start);
    call->is_checked = !reason;
    if (reason) guard_release(&call->guard);
    return reason ? reason : "the library failed at a call that the plan took";
}

static const char *apply(struct call *call) {
    const char *reason = open_operands(call);
    if (!reason) reason = call->cached->checks_left ? apply_for_check(call) : run_plan(call);
    close_operands(call);
    return reason;
}

/* Returns the call's seconds. */
static double count_tuned_call(const struct call *call, double start) {
    double seconds = clock_seconds() - start;
    stats_count_call(&call->entry->stats, call->view.problem.operation, seconds);
    call->entry->stats.tuned_calls++;
    return seconds;
}

/* Under the entry's lock. */
static void record_time(const struct call *call, enum racer racer, double seconds, bool is_raced) {
    struct cached_plan *cached = call->cached;
    double passes = passes_of(&call->operands);
    if (!call->view.device)
        stats_time_class(cached->stats, cached->plan_class, &call->operands, racer == RACER_PLAN,
                         seconds);
    if (!settings()->repeatable) cached->costs.passes = passes;
    learning_record(cached, racer, &call->operands, seconds);
    cached_record_time(cached, racer, seconds / passes, is_raced);
}

static const char *const LIBRARYS_TURN = "the library was being timed against the plan";

static const char *attempt_by_clock(struct call *call, struct cached_plan *cached) {
    struct tracked *entry = call->entry;
    bool was_ready = cached->plan && !cached->stale, may_race = !settings()->repeatable;
    int64_t loads = cached->loads;
    double start = was_ready ? clock_seconds() : 0; /* so that the plan pays for the spot check */
    const char *reason = cached_prepare(cached, &call->view, false, &entry->exposed);
    if (reason) return reason;
    call->is_raced = may_race && !cached->checks_left && race_turn(&cached->race) == RACER_LIBRARY;
    if (call->is_raced) return LIBRARYS_TURN;
    if (!was_ready || cached->loads != loads) start = clock_seconds();
    reason = apply(call);
    if (reason) return reason;
    record_time(call, RACER_PLAN, count_tuned_call(call, start), may_race);
    return NULL;
}

static const char *attempt_by_events(struct call *call, struct cached_plan *cached) {
    struct tracked *entry = call->entry;
    const struct device *device = call->view.device;
    void *stream = call->view.stream;
    gpu_race_read(cached);
    enum gpu_turn_kind turn =
        cached->plan && !cached->stale && !cached->checks_left ? gpu_race_turn(cached) : TURN_PLAN;
    /* Here too the plan pays for the spot check. */
    bool is_untimeable =
        turn == TURN_PLAN_RACED && !stopwatch_start(&cached->stopwatch, device, stream);
    const char *reason = cached_prepare(cached, &call->view, false, &entry->exposed);
    call->is_raced = !reason && turn == TURN_LIBRARY_RACED;
    if (call->is_raced || (reason && cached_wants_library_lap(cached)))
        call->has_lap = stopwatch_start(&cached->stopwatch, device, stream);
    if (reason) return reason;
    if (is_untimeable || (call->is_raced && !call->has_lap)) {
        cached_hand_back(cached, "the plan cannot be timed against the library");
        return cached->fallback_reason;
    }
    if (turn == TURN_LIBRARY_RACED || turn == TURN_LIBRARY) return LIBRARYS_TURN;
    double start = clock_seconds();
    reason = apply(call);
    if (reason) return reason;
    if (turn == TURN_PLAN_RACED)
        stopwatch_stop(&cached->stopwatch, RACER_PLAN, true, stream);
    else
        gpu_race_pass(cached);
    count_tuned_call(call, start);
    return NULL;
}

/* Under the entry's lock. Returns why the library is called, or NULL once the product is done. */
static const char *attempt(struct call *call) {
    struct cached_plan *cached = call->cached = cached_plan_for(call->entry, &call->view);
    if (!cached) return "the matrix is used in too many forms";
    for (int i = 0; i < call->entry->plan_count; i++)
        if (&call->entry->plans[i] != cached)
            cached_see_other_call(&call->entry->plans[i], &call->view);
    return is_timed_by_events(call) ? attempt_by_events(call, cached)
                                    : attempt_by_clock(call, cached);
}

static bool keeps_lock(const struct call *call) {
    return call->is_checked || call->has_lap;
}

bool call_tuned(struct call *call) {
    struct tracked *entry = call->entry;
    if (!entry) return false;
    if (call->view.csr.rows > 0) {
        atomic_store_explicit(&entry->stats.rows, call->view.csr.rows, memory_order_relaxed);
        atomic_store_explicit(&entry->stats.cols, call->view.csr.cols, memory_order_relaxed);
    }
    if (call->view.device) entry->stats.is_on_gpu = true;
    const char *reason = settle(entry, &call->view);
    /* Products on one plan take turns, where the library's could run together. */
    if (!reason && pthread_mutex_trylock(&entry->lock))
        reason = "another thread was using the plan";
    if (!reason) {
        nested = true;
        reason = attempt(call);
        nested = false;
        call->is_left = reason && call->cached && call->cached->fallback_reason &&
                        !call->cached->changes_to_retry && !settings()->record;
        if (call->is_left) entry->stats.reason = reason;
        if (!keeps_lock(call)) pthread_mutex_unlock(&entry->lock);
    }
    if (!reason) return true;
    call->reason = reason;
    call->start = clock_seconds();
    return false;
}

void call_declined(struct call *call) {
    call->reason = call->entry->stats.reason;
    call->start = clock_seconds();
}

static void warn_of_disagreement(const struct call_stats *stats) {
    fprintf(stderr,
            "lartune: warning: a plan and %s disagree on a %" PRId64 " x %" PRId64
            " matrix, which is left to %s from now on.\n",
            stats->library, stats->rows, stats->cols, stats->library);
}

/* Under the entry's lock. Returns why the call counts as the library's, or NULL. */
static const char *finish_check(struct call *call) {
    struct cached_plan *cached = call->cached;
    double start = clock_seconds();
    enum verdict verdict = open_operands(call) ? VERDICT_UNPROVEN : guard_judge(&call->guard);
    close_operands(call);
    count_overhead(cached->stats, start);
    cached->checks_left = verdict == VERDICT_UNPROVEN ? cached->checks_left - 1 : 0;
    if (verdict != VERDICT_DISAGREE) return NULL;
    warn_of_disagreement(&call->entry->stats);
    learning_drop(cached, DISAGREEING_SHARE);
    cached_hand_back(cached, "the plan's result disagreed with the library's");
    return cached->fallback_reason;
}

int call_forwarded(struct call *call, int status) {
    if (!call->entry) return status;
    struct call_stats *stats = &call->entry->stats;
    double seconds = clock_seconds() - call->start;
    stats_count_call(stats, call->view.problem.operation, seconds);
    const char *reason = call->is_checked && status == 0 ? finish_check(call) : call->reason;
    if (reason) stats->reason = reason;
    ++*(reason ? &stats->forwarded_calls : &stats->tuned_calls);
    if (call->is_checked) guard_release(&call->guard);
    if (!keeps_lock(call) && (!call->cached || pthread_mutex_trylock(&call->entry->lock)))
        return status;
    call->cached->counts.seconds += seconds;
    call->cached->counts.passes += passes_of(&call->operands);
    if (!is_timed_by_events(call)) record_time(call, RACER_LIBRARY, seconds, call->is_raced);
    if (call->has_lap && status == 0) {
        stopwatch_stop(&call->cached->stopwatch, RACER_LIBRARY, call->is_raced, call->view.stream);
        call->cached->library_laps += !call->is_raced;
    }
    pthread_mutex_unlock(&call->entry->lock);
    return status;
}

void plan_at_once(struct tracked *entry, struct host_view *view) {
    struct cached_plan *cached = settle(entry, view) ? NULL : cached_plan_for(entry, view);
    if (cached) cached_prepare(cached, view, true, &entry->exposed);
}
