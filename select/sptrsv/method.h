/* Tuning a triangular solve: its schedule predicts each solver, with and without rewriting. */
#pragma once

#include "select/tune/tuning.h"

extern const struct tuning_method sptrsv_method;

bool sptrsv_load_predictor(const char *folder, const struct machine *machine, struct pool *pool,
                           struct predictor *predictor);

bool sptrsv_light_predictor(struct pool *pool, struct predictor *predictor);

/* A tuning_method's `enumerate`. It checks the triangle, and runs the strategies that are asked for
 * or worth trying. A candidate's analysis is its struct system, and the original order's is the
 * system without rewrites. The predictor's model is the policy. A brief request has no system, and
 * a candidate's analysis is then a sweep's sample. */
bool sptrsv_enumerate(struct tuning *tuning, struct candidates *all);

/* A predictor's `predict`, from the solver's schedule. It also sets the candidate's bytes. */
bool estimate_solve(const struct tuning *tuning, struct candidate *candidate);
