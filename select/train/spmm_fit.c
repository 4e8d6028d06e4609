#include "select/train/spmm.h"

#include <string.h>

#include "core/numeric.h"
#include "select/train/factors.h"

static void fit_loads(const struct cost_trial *trials, int count, struct cost_model *costs) {
    for (int kernel = 0; kernel < 2; kernel++) {
        double sum = 0, seen = 0;
        for (const struct cost_trial *t = trials; t < trials + count; t++) {
            if (t->load_ns[kernel] > 0) sum += log(t->load_ns[kernel]);
            seen += t->load_ns[kernel] > 0;
        }
        costs->load_ns[kernel] = exp(ratio(sum, seen));
    }
}

static int list_trial(const struct cost_trial *t, int number, struct timed_work *timed) {
    double best = INFINITY;
    for (int i = 0; i < t->count; i++) best = fmin(best, t->seconds[i]);
    for (int i = 0; i < t->count; i++) {
        timed[i] = (struct timed_work){
            .trial = number, .weight = best / t->seconds[i], .seconds = t->seconds[i]};
        memcpy(timed[i].work, t->work[i], sizeof t->work[i]);
    }
    return t->count;
}

bool cost_model_fit(const struct cost_trial *trials, int count, int folds, int held_out,
                    struct cost_model *costs) {
    SCOPED_POOL(scratch);
    struct timed_work *timed = pool_take(&scratch, count, TRIAL_CANDIDATES * sizeof *timed);
    double *errors = pool_take(&scratch, count, TRIAL_CANDIDATES * sizeof *errors);
    if (scratch.failed) return false;
    int listed = 0;
    for (int i = 0; i < count; i++)
        if (trials[i].family % folds != held_out)
            listed += list_trial(&trials[i], i, timed + listed);
    *costs = (struct cost_model){0};
    factors_fit(&(struct factor_fit){spmm_terms, FORGIVEN_DRIFT, 1, &costs->factors}, timed, listed,
                errors);
    fit_loads(trials, count, costs);
    return true;
}
