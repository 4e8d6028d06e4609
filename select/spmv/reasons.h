/* Why the models chose as they did. docs/manifest.md has the fields. */
#pragma once

#include "select/spmv/forecast.h"
#include "select/tune/candidate.h"

/* What sets one candidate's predicted time apart from another kernel's, on the same ordering. NULL
 * on failure, and JSON's null if the models can say nothing of one. */
json_t *reasons_for_kernel(const struct forecast *forecast, const struct candidate *winner,
                           const struct candidate *rival);
/* What sets the gate's prediction apart from its mean. */
json_t *reasons_for_gate(const struct models *models, lartune_vectors vectors,
                         const struct features *features);
