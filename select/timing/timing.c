#include "select/timing/timing.h"

#include <math.h>
#include <omp.h>

#include "core/numeric.h"
#include "core/pool.h"
#include "core/progress.h"
#include "core/sort.h"

enum { MAX_ROUNDS = 15, MAX_CALLS = 1 << 20 };
static const double SAMPLE_SECONDS = 1e-3; /* long enough for the clock, and for caches to settle */
static const double COLD_SAMPLE_SECONDS = 1e-4; /* where they are not meant to settle */
static const double FAR_BEHIND = 1.25;          /* its best sample, over another's median */

static bool run_subject(const struct subject *subject, int calls, double *seconds) {
    return subject->time(subject->state, calls, seconds);
}

const struct clock wall_clock = {omp_get_wtime, run_subject};

struct effort {
    const struct clock *clock;
    int qualifying_rounds, least_rounds;
    double seconds_per_subject;
    double cold_seconds; /* a call that takes this long needs no other to warm the caches */
    double sample_seconds;
};

struct samples {
    double seconds[MAX_ROUNDS];
    int rounds, calls;
    double typical;
};

static bool take_sample(const struct subject *subject, const struct effort *effort, int *calls,
                        double *seconds) {
    /* This also warms the caches, which the subject before has taken over. */
    for (;; *calls *= 2) {
        if (!effort->clock->time(subject, *calls, seconds)) return false;
        if (*seconds >= effort->sample_seconds || *calls == MAX_CALLS) break;
    }
    if (*seconds < effort->cold_seconds && !effort->clock->time(subject, *calls, seconds))
        return false;
    *seconds /= *calls;
    return true;
}

static bool add_sample(const struct subject *subject, const struct effort *effort,
                       struct samples *r, struct placement *placement, double *took) {
    do {
        double start = effort->clock->now();
        if (!take_sample(subject, effort, &r->calls, &r->seconds[r->rounds])) return false;
        *took = effort->clock->now() - start;
    } while (placement && placement_spoiled(placement, *took));
    r->rounds++;
    return true;
}

/* The median of its samples, each over its round's pace. */
static void settle(struct samples *r, const double *paces) {
    double levelled[MAX_ROUNDS];
    for (int round = 0; round < r->rounds; round++)
        levelled[round] = r->seconds[round] / paces[round];
    r->typical = median(levelled, r->rounds);
}

/* Median polish. A round's pace is how much slower than usual its subjects ran, so one that dropped
 * out in a slow spell is not blamed for it. `slowness` is scratch, of count. */
static void polish(struct samples *samples, int count, int rounds, double *slowness) {
    double paces[MAX_ROUNDS];
    for (int round = 0; round < MAX_ROUNDS; round++) paces[round] = 1;
    for (int i = 0; i < count; i++) settle(&samples[i], paces);
    for (int round = 0; round < rounds; round++) {
        int present = 0;
        for (const struct samples *r = samples; r < samples + count; r++)
            if (r->rounds == rounds && r->typical > 0)
                slowness[present++] = r->seconds[round] / r->typical;
        if (present >= 3) paces[round] = median(slowness, present);
    }
    for (int i = 0; i < count; i++) settle(&samples[i], paces);
}

static bool is_far_behind(const struct subject *subjects, const struct samples *samples, int count,
                          int own) {
    double best = INFINITY;
    for (int round = 0; round < samples[own].rounds; round++)
        best = fmin(best, samples[own].seconds[round]);
    for (int i = 0; subjects[own].group && i < count; i++)
        if (i != own && subjects[i].group == subjects[own].group &&
            best > FAR_BEHIND * samples[i].typical)
            return true;
    return false;
}

static bool run_rounds(const struct subject *subjects, int count, const struct effort *effort,
                       struct placement *placement) {
    SCOPED_POOL(scratch);
    struct samples *samples = pool_take(&scratch, count, sizeof *samples);
    double *slowness = pool_take(&scratch, count, sizeof *slowness);
    if (scratch.failed) return false;
    for (int i = 0; i < count; i++) samples[i] = (struct samples){.calls = 1};
    double spent = 0; /* of the budget of each subject that is still in */
    for (int rounds = 0; rounds < effort->least_rounds || (rounds < MAX_ROUNDS && spent < 1);) {
        progress_show(
            fmin((double)rounds / effort->least_rounds, fmax(spent, (double)rounds / MAX_ROUNDS)),
            "timing %d candidates", count);
        double took = 0, round_took = 0, present = 0;
        for (int i = 0; i < count; i++) {
            struct samples *r = &samples[i];
            if (r->rounds < rounds ||
                (rounds >= effort->qualifying_rounds && is_far_behind(subjects, samples, count, i)))
                continue;
            if (!add_sample(&subjects[i], effort, r, placement, &took)) return false;
            round_took += took;
            present++;
        }
        spent += ratio(round_took, effort->seconds_per_subject * present);
        polish(samples, count, ++rounds, slowness);
    }
    for (int i = 0; i < count; i++) *subjects[i].seconds = samples[i].typical;
    return true;
}

bool time_subjects(const struct clock *clock, const struct subject *subjects, int count,
                   struct placement *placement) {
    struct effort effort = {clock, 3, 5, 0.3, INFINITY, SAMPLE_SECONDS};
    return run_rounds(subjects, count, &effort, placement);
}

bool time_subjects_briefly(const struct clock *clock, const struct subject *subjects, int count) {
    struct effort effort = {clock, 2, 3, 0.04, 0.01, SAMPLE_SECONDS};
    return run_rounds(subjects, count, &effort, NULL);
}

bool time_subjects_cold(const struct clock *clock, const struct subject *subjects, int count) {
    struct effort effort = {clock, 3, 5, 0.04, 0, COLD_SAMPLE_SECONDS};
    return run_rounds(subjects, count, &effort, NULL);
}
