#include "shim/learning.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/clock.h"
#include "shim/loading.h"
#include "shim/runtime.h"

/* The cache is asked once a matrix's calls have taken so long, or surely will. The second is for
 * when liblartune has still to be loaded. */
static const double WORTH_ASKING_SECONDS = 1e-3, WORTH_LOADING_SECONDS = 0.02;
/* About twenty calls' time for an entry, on a fast core. */
static const double SURE_ENTRY_SECONDS = 1e-8;
/* After so many matrices have ended after a call or two, nothing more is counted in advance. */
enum { MOST_DISAPPOINTMENTS = 8 };

static _Atomic int64_t disappointments;

static const struct learner_support *learner(void) {
    return &runtime_open()->learner;
}

/* Returns whether the learner has built a plan since it was last followed. */
static bool follow(struct cached_plan *cached) {
    struct learner_state state = learner()->state(cached->learner);
    bool has_built = state.builds != cached->learners_builds;
    cached->plan = state.plan;
    cached->learners_builds = state.builds;
    cached->forecast.library_seconds = state.library_seconds;
    if (state.bytes != cached->bytes && state.description) { /* a plan has come or gone */
        snprintf(cached->stats->plan, NOTE_LENGTH, "%s", state.description);
        cached->stats->kernel_length = state.kernel_length;
    }
    cached_hold_bytes(cached, state.bytes);
    return has_built;
}

static const char *open_learner(struct cached_plan *cached, const struct host_view *view) {
    double cost = cached->counts.seconds;
    if (disappointments < MOST_DISAPPOINTMENTS) cost += SURE_ENTRY_SECONDS * (double)view->nnz;
    if (cost < (runtime_is_open() ? WORTH_ASKING_SECONDS : WORTH_LOADING_SECONDS))
        return "its calls have taken too little time to be tuned";
    double start = clock_seconds();
    if (!runtime_open()) return cached->fallback_reason = NO_RUNTIME;
    struct sample sample;
    view_sample(view, &sample);
    int side = view_unassembled_side(view);
    lartune_options options = cached_options(cached, view);
    struct first_use use = {.sample = &sample,
                            .library = cached->stats->library,
                            .is_assembled =
                                side == 1 && (view->stored.storage || view->symmetric.triangle),
                            .calls = cached->counts.passes > 0 ? cached->age - 1 : 0,
                            .passes = cached->counts.passes,
                            .seconds = cached->counts.seconds};
    cached->learner = learner()->open(&view->csr, view_whole_nnz(view), side, &options, &use);
    count_overhead(cached->stats, start);
    if (cached->learner) return NULL;
    return cached->fallback_reason = stats_note(cached->stats, runtime_open()->last_error(), false);
}

/* Returns why the matrix is left to its library for good, or NULL. */
static const char *advance(struct cached_plan *cached, const struct host_view *view) {
    int64_t start = clock_nanoseconds(CLOCK_MONOTONIC);
    bool is_first = !cached->plan;
    lartune_csr csr;
    void *memory = NULL;
    const char *reason = view_for_plan(view, &csr, &memory);
    if (!reason) learner()->advance(cached->learner, &csr, start);
    free(memory);
    bool has_built = follow(cached);
    if (has_built) reason = cached_bind_to_view(cached, view);
    double seconds = seconds_since(start);
    stats_count_overhead(cached->stats, seconds);
    if (has_built) {
        if (is_first) cached_forget_speed(cached);
        cached->costs.build = cached->costs.refresh = 0;
        cached_note_load(cached, false, seconds);
    }
    if (reason) cached_hand_back(cached, reason);
    return reason;
}

const char *learning_start_plan(struct cached_plan *cached, const struct host_view *view) {
    const char *reason = cached->learner ? NULL : open_learner(cached, view);
    if (!reason && learner()->is_due(cached->learner)) reason = advance(cached, view);
    if (reason || cached->plan) return reason;
    bool is_lasting = false;
    reason = learner()->reason(cached->learner, &is_lasting);
    return is_lasting ? reason : stats_note(cached->stats, reason, false);
}

/* A duel of two plans must end before the next race with the library. */
const char *learning_challenge(struct cached_plan *cached, const struct host_view *view) {
    bool is_free =
        cached->learner && !cached->checks_left && cached->race.calls_to_rematch > DUEL_MOST_CALLS;
    return is_free && learner()->is_due(cached->learner) ? advance(cached, view) : NULL;
}

void learning_record(struct cached_plan *cached, enum racer racer, const struct operands *operands,
                     double seconds) {
    if (!cached->learner || cached->other_count_calls) return;
    if (learner()->record(cached->learner, racer == RACER_LIBRARY, operands, seconds)) {
        double start = clock_seconds();
        learner()->settle(cached->learner);
        count_overhead(cached->stats, start);
    }
    follow(cached);
}

void learning_see_change(struct cached_plan *cached) {
    if (!cached->learner) return;
    learner()->see_change(cached->learner);
    follow(cached);
}

void learning_see_refresh(struct cached_plan *cached) {
    if (!cached->learner) return;
    learner()->count_bytes(cached->learner);
    follow(cached);
}

void learning_drop(struct cached_plan *cached, double lost_share) {
    if (!cached->learner) return;
    double start = clock_seconds();
    learner()->drop(cached->learner, lost_share);
    follow(cached);
    count_overhead(cached->stats, start);
}

void learning_end(struct cached_plan *cached) {
    if (!cached->learner) return;
    double start = clock_seconds();
    disappointments += cached->loads == 0 && cached->age < FIRST_WAIT;
    learner()->close(cached->learner);
    cached->learner = NULL;
    cached->plan = NULL;
    cached_hold_bytes(cached, 0);
    count_overhead(cached->stats, start);
}

void learning_save(struct cached_plan *cached) {
    if (cached->learner) learner()->finish(cached->learner);
}
