#include "select/timing.h"

#include <math.h>
#include <omp.h>

#include "core/numeric.h"
#include "core/pool.h"
#include "core/sort.h"
#include "select/progress.h"

enum { MAX_ROUNDS = 15, MAX_CALLS = 1 << 20 };
static const double SAMPLE_SECONDS = 1e-3; /* long enough for the clock, and for caches to settle */
static const double FAR_BEHIND = 1.25;     /* its best sample, over another's median */

struct effort {
    int qualifying_rounds, least_rounds;
    double seconds_per_subject;
    double cold_seconds; /* a call that takes this long needs no other to warm the caches */
};

struct runner {
    double samples[MAX_ROUNDS];
    int rounds, calls;
    double typical;
};

static bool take_sample(const struct subject *subject, const struct effort *effort, int *calls,
                        double *seconds) {
    /* This also warms the caches, which the subject before has taken over. */
    for (;; *calls *= 2) {
        if (!subject->time(subject->state, *calls, seconds)) return false;
        if (*seconds >= SAMPLE_SECONDS || *calls == MAX_CALLS) break;
    }
    if (*seconds < effort->cold_seconds && !subject->time(subject->state, *calls, seconds))
        return false;
    *seconds /= *calls;
    return true;
}

static bool add_sample(const struct subject *subject, const struct effort *effort, struct runner *r,
                       struct placement *placement, double *took) {
    do {
        double start = omp_get_wtime();
        if (!take_sample(subject, effort, &r->calls, &r->samples[r->rounds])) return false;
        *took = omp_get_wtime() - start;
    } while (placement && placement_spoiled(placement, *took));
    r->rounds++;
    return true;
}

/* The median of its samples, each over its round's pace. */
static void settle(struct runner *r, const double *paces) {
    double levelled[MAX_ROUNDS];
    for (int round = 0; round < r->rounds; round++)
        levelled[round] = r->samples[round] / paces[round];
    r->typical = median(levelled, r->rounds);
}

/* Median polish. A round's pace is how much slower than usual its subjects ran, so one that dropped
 * out in a slow spell is not blamed for it. `slowness` is scratch, of count. */
static void polish(struct runner *runners, int count, int rounds, double *slowness) {
    double paces[MAX_ROUNDS];
    for (int round = 0; round < MAX_ROUNDS; round++) paces[round] = 1;
    for (int i = 0; i < count; i++) settle(&runners[i], paces);
    for (int round = 0; round < rounds; round++) {
        int present = 0;
        for (const struct runner *r = runners; r < runners + count; r++)
            if (r->rounds == rounds && r->typical > 0)
                slowness[present++] = r->samples[round] / r->typical;
        if (present >= 3) paces[round] = median(slowness, present);
    }
    for (int i = 0; i < count; i++) settle(&runners[i], paces);
}

static bool is_far_behind(const struct subject *subjects, const struct runner *runners, int count,
                          int own) {
    double best = INFINITY;
    for (int round = 0; round < runners[own].rounds; round++)
        best = fmin(best, runners[own].samples[round]);
    for (int i = 0; subjects[own].league && i < count; i++)
        if (i != own && subjects[i].league == subjects[own].league &&
            best > FAR_BEHIND * runners[i].typical)
            return true;
    return false;
}

static bool run_rounds(const struct subject *subjects, int count, const struct effort *effort,
                       struct placement *placement) {
    SCOPED_POOL(scratch);
    struct runner *runners = pool_take(&scratch, count, sizeof *runners);
    double *slowness = pool_take(&scratch, count, sizeof *slowness);
    if (scratch.failed) return false;
    for (int i = 0; i < count; i++) runners[i] = (struct runner){.calls = 1};
    double spent = 0; /* of the budget of each subject that is still in */
    for (int rounds = 0; rounds < effort->least_rounds || (rounds < MAX_ROUNDS && spent < 1);) {
        progress_show(
            fmin((double)rounds / effort->least_rounds, fmax(spent, (double)rounds / MAX_ROUNDS)),
            "timing %d candidates", count);
        double took = 0, round_took = 0, present = 0;
        for (int i = 0; i < count; i++) {
            struct runner *r = &runners[i];
            if (r->rounds < rounds ||
                (rounds >= effort->qualifying_rounds && is_far_behind(subjects, runners, count, i)))
                continue;
            if (!add_sample(&subjects[i], effort, r, placement, &took)) return false;
            round_took += took;
            present++;
        }
        spent += ratio(round_took, effort->seconds_per_subject * present);
        polish(runners, count, ++rounds, slowness);
    }
    for (int i = 0; i < count; i++) *subjects[i].seconds = runners[i].typical;
    return true;
}

bool time_subjects(const struct subject *subjects, int count, struct placement *placement) {
    return run_rounds(subjects, count, &(struct effort){3, 5, 0.3, INFINITY}, placement);
}

bool time_subjects_briefly(const struct subject *subjects, int count) {
    return run_rounds(subjects, count, &(struct effort){2, 3, 0.04, 0.01}, NULL);
}
