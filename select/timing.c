#include "select/timing.h"

#include <math.h>
#include <omp.h>

#include "core/pool.h"
#include "core/sort.h"
#include "select/progress.h"

enum { MIN_ROUNDS = 5, MAX_ROUNDS = 15, MAX_CALLS = 1 << 20 };
static const double SAMPLE_SECONDS = 1e-3; /* long enough for the clock, and for caches to settle */
static const double SECONDS_PER_SUBJECT = 0.3;

static bool take_sample(const struct subject *subject, int *calls, double *seconds) {
    /* This also warms the caches, which the subject before has taken over. */
    for (;; *calls *= 2) {
        if (!subject->time(subject->state, *calls, seconds)) return false;
        if (*seconds >= SAMPLE_SECONDS || *calls == MAX_CALLS) break;
    }
    if (!subject->time(subject->state, *calls, seconds)) return false;
    *seconds /= *calls;
    return true;
}

bool time_subjects(const struct subject *subjects, int count) {
    SCOPED_POOL(scratch);
    double(*samples)[MAX_ROUNDS] = pool_take(&scratch, count, sizeof *samples);
    int *calls = pool_take(&scratch, count, sizeof *calls);
    if (scratch.failed) return false;
    for (int i = 0; i < count; i++) calls[i] = 1;
    double start = omp_get_wtime(), spent = 0;
    int rounds = 0;
    for (; rounds < MIN_ROUNDS || (rounds < MAX_ROUNDS && spent < 1); rounds++) {
        progress_show(fmin((double)rounds / MIN_ROUNDS, fmax(spent, (double)rounds / MAX_ROUNDS)),
                      "timing %d candidates", count);
        for (int i = 0; i < count; i++)
            if (!take_sample(&subjects[i], &calls[i], &samples[i][rounds])) return false;
        spent = (omp_get_wtime() - start) / (SECONDS_PER_SUBJECT * count);
    }
    for (int i = 0; i < count; i++) *subjects[i].seconds = median(samples[i], rounds);
    return true;
}
