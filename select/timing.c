#include "select/timing.h"

#include <math.h>
#include <omp.h>

#include "core/sort.h"
#include "select/progress.h"

enum { MIN_ROUNDS = 5, MAX_ROUNDS = 15 };
static const double SAMPLE_SECONDS = 1e-3; /* long enough for the clock, and for caches to settle */
static const double SECONDS_PER_SUBJECT = 0.3;

static double time_calls(const struct subject *subject, const struct operands *operands,
                         int calls) {
    double start = omp_get_wtime();
    for (int call = 0; call < calls; call++) subject->apply(subject->state, operands);
    return omp_get_wtime() - start;
}

bool time_subjects(const struct subject *subjects, int count, const struct operands *operands) {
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
        for (int i = 0; i < count; i++) {
            /* This also warms the caches, which the subject before has taken over. */
            while (time_calls(&subjects[i], operands, calls[i]) < SAMPLE_SECONDS) calls[i] *= 2;
            samples[i][rounds] = time_calls(&subjects[i], operands, calls[i]) / calls[i];
        }
        spent = (omp_get_wtime() - start) / (SECONDS_PER_SUBJECT * count);
    }
    for (int i = 0; i < count; i++) *subjects[i].seconds = median(samples[i], rounds);
    return true;
}
