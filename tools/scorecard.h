/* The scores that `train` keeps in the models' origin, and prints. */
#pragma once

#include "select/train/timings.h"

struct validation {
    int64_t folds; /* 0 for none */
    bool ablation;
    const char *kinds_path;
};

/* `origin` has an empty object "cross_validation" already. */
bool scorecard_fill(const struct timings *timings, struct validation v, json_t *origin);
void scorecard_print(json_t *origin);
