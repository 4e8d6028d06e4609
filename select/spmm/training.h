/* Fitting SpMM's rates to this machine. */
#pragma once

#include "select/collect.h"
#include "select/spmm/rates.h"

enum { TRIAL_CANDIDATES = 12 };

/* Some candidates for one matrix, number of columns and layout. */
struct rate_trial {
    int family, count;
    double work[TRIAL_CANDIDATES][WORK_KINDS], seconds[TRIAL_CANDIDATES];
    double load_ns[2]; /* as in the rates; 0 if no such kernel was timed */
};

/* Leaves out the families whose remainder by `folds` is `held_out`, which may be -1. */
void rates_fit(const struct rate_trial *trials, int count, int folds, int held_out,
               struct rates *rates);
/* Times generated matrices, fits the rates and saves them. Returns their origin, or NULL. */
json_t *rates_train(const struct collection *collection, const char *folder, struct rates *rates);
