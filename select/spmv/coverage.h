/* What lies outside the models' training. */
#pragma once

#include "select/spmv/models.h"

/* NaN for a model that does not record it. */
double coverage_typical(const struct models *models, const char *feature);
/* As in select/model/doubt.h. */
double coverage_doubt(const struct models *models, const struct features *features,
                      const struct machine *machine);
/* A list of sentences, empty if the models, which are trained, have seen the like. */
json_t *coverage_warnings(const struct models *models, const struct features *features,
                          const struct machine *machine);
