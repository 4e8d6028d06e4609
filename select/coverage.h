/* What a model was fitted to, and how a matrix or a machine lies outside that. */
#pragma once

#include "select/timings.h"

/* An object that gives each feature's least, median and greatest value. NULL on failure. */
json_t *coverage_measure(const struct timed_matrix *matrices, int count);
/* NaN for a model that does not record it. */
double coverage_typical(const struct models *models, const char *feature);
/* A list of sentences, empty if the models, which are trained, have seen the like. */
json_t *coverage_warnings(const struct models *models, const struct features *features,
                          const struct machine *machine, lartune_value_type type);
/* Those of them that compare the machine that was timed, if it has threads, with another. */
json_t *machine_warnings(const struct machine *then, const struct machine *now);
