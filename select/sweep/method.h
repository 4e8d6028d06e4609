/* How relaxation and a pair of factors are tuned. */
#pragma once

#include "select/model/prices.h"
#include "select/sweep/sample.h"
#include "sweep/pass.h"

/* A candidate's analysis is the sample of the matrix in its order. */
extern const struct tuning_method sweep_method;

/* It reads no folder: the estimate has no trained part. */
bool sweep_load_predictor(const char *folder, const struct machine *machine, struct pool *pool,
                          struct predictor *predictor);
bool sweep_light_predictor(struct pool *pool, struct predictor *predictor);

/* Sets a candidate's predictions and bytes, as for a kernel of this format. It lays the sample out,
 * but does not run it. */
bool estimate_sweep(const struct csr *a, const struct sweep_sample *sample,
                    const struct side_format *format, struct candidate *candidate);

/* The nanoseconds that an entry waits for x, in a sweep or a solve. */
double substitution_wait(const struct prices *prices, const struct reads *reads);
