/* The shim's side of `lartune record`. */
#include <stdatomic.h>
#include <stdlib.h>

#include "shim/cached_plan.h"
#include "shim/runtime.h"
#include "shim/settings.h"

/* By size_slot: the matrices that have had calls, but too few to be saved. */
static _Atomic int64_t unsaved[SIZE_SLOTS];
static _Atomic bool was_saved_again[SIZE_SLOTS];

static void store_counts(struct cached_plan *cached) {
    struct recorded_counts *counts = &cached->counts;
    counts->library = cached->stats->library;
    counts->problem = cached->problem;
    counts->type = cached->csr.value_type;
    counts->values = cached->values;
    if (!recorder_open()->add_counts(settings()->record, cached->recording, counts)) {
        cached->stats->reason = stats_note(cached->stats, recorder_open()->last_error(), false);
        cached->stats->recorded = false;
    }
    *counts = (struct recorded_counts){.target = counts->target, .threads = counts->threads};
}

static const char *write_matrix(struct cached_plan *cached, const struct host_view *view,
                                bool replaces, char *name) {
    const struct recorder *recorder = recorder_open();
    if (!recorder) return "liblartune_record.so cannot be opened from the shim's folder";
    lartune_csr csr;
    void *memory = NULL;
    double start = clock_seconds();
    const char *reason = view_whole_matrix(view, true, &csr, &memory);
    if (!reason && !recorder->save_matrix(settings()->record, &csr, &cached->problem, replaces,
                                          settings()->most_bytes, name))
        reason = stats_note(cached->stats, recorder->last_error(), false);
    free(memory);
    count_overhead(cached->stats, start);
    return reason;
}

/* The first Jacobian, at a solver's starting guess, may have few distinct values, and mislead the
 * tuner. So a matrix that keeps changing is saved once more. If that fails, the first values stay.
 */
static void save_later_values(struct cached_plan *cached, const struct host_view *view) {
    const struct recorded_counts *counts = &cached->counts;
    if (counts->value_changes - counts->brief_changes >= 2 && !view->device &&
        !atomic_exchange(&was_saved_again[size_slot(cached)], true))
        write_matrix(cached, view, true, (char[RECORDING_NAME_LENGTH]){""});
}

static const char *save(struct cached_plan *cached, const struct host_view *view) {
    const char *reason = write_matrix(cached, view, false, cached->recording);
    if (reason) return reason;
    cached->counts.target = view->device ? LARTUNE_TARGET_CUDA : LARTUNE_TARGET_CPU;
    cached->counts.threads = cached->threads;
    cached->counts.loads = 1;
    cached->sampled = cached_sample(cached, view, &cached->sample);
    cached->stale = false;
    cached->stats->recorded = true;
    store_counts(cached); /* so that a program which is killed leaves something to tune */
    return NULL;
}

const char *cached_record(struct cached_plan *cached, const struct host_view *view) {
    cached->counts.calls++;
    if (*cached->recording) return save_later_values(cached, view), "it is being recorded";
    if (view->nnz < settings()->least_nonzeros) return "it has fewer nonzeros than --min-nonzeros";
    if (cached->counts.calls == 1) unsaved[size_slot(cached)]++;
    if (cached->counts.calls < settings()->least_calls)
        return "it had fewer calls than --min-calls";
    unsaved[size_slot(cached)]--;
    cached->fallback_reason = save(cached, view);
    return cached->fallback_reason ? cached->fallback_reason : "it is being recorded";
}

/* A matrix that was not saved may have the same pattern, and so would be given the same plan. */
void cached_store_counts(struct cached_plan *cached) {
    if (!*cached->recording) return;
    bool may_have_brief_twin = unsaved[size_slot(cached)] > 0 && cached->age >= FIRST_WAIT;
    cached->counts.fewest_calls = may_have_brief_twin ? FIRST_WAIT - 1 : cached->age;
    store_counts(cached);
}
