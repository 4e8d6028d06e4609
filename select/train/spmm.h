/* Fitting SpMM's cost model to this machine. */
#pragma once

#include "select/spmm/cost_model.h"
#include "select/train/collect.h"

enum { TRIAL_CANDIDATES = 12 };

/* Some candidates for one matrix, number of columns and layout. */
struct cost_trial {
    int family, count;
    double work[TRIAL_CANDIDATES][WORK_KINDS], seconds[TRIAL_CANDIDATES];
    double load_ns[2]; /* as in the model; 0 if no such kernel was timed */
};

/* Leaves out the families whose remainder by `folds` is `held_out`, which may be -1. */
bool cost_model_fit(const struct cost_trial *trials, int count, int folds, int held_out,
                    struct cost_model *costs);
/* Times generated matrices, fits the model and saves it. Returns its origin, or NULL. */
json_t *cost_model_train(const struct collection *collection, const char *folder,
                         struct cost_model *costs);
