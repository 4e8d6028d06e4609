/* How relaxation and a pair of factors are tuned. */
#pragma once

#include "select/tune/tuning.h"

extern const struct tuning_method sweep_method;

/* It reads no folder: the estimate has no trained part. */
bool sweep_load_predictor(const char *folder, const struct machine *machine, struct pool *pool,
                          struct predictor *predictor);
/* For any kernel of sweep/. It lays the matrix out, but does not run the kernel. */
bool estimate_sweep(const struct tuning *tuning, struct candidate *candidate);
