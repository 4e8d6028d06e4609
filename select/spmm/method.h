/* Tuning SpMM: a linear cost model ranks each configuration, and hill climbing improves on it. */
#pragma once

#include "select/spmm/cost_model.h"
#include "select/tune/tuning.h"

extern const struct tuning_method spmm_method;

bool spmm_load_predictor(const char *folder, const struct machine *machine, struct pool *pool,
                         struct predictor *predictor);

bool spmm_light_predictor(struct pool *pool, struct predictor *predictor);

/* It borrows the model. */
struct predictor spmm_predictor(struct cost_model *costs);
