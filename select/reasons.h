/* Why the models chose as they did, and how far to trust them. docs/manifest.md has the fields. */
#pragma once

#include "select/candidate.h"

/* What sets one candidate's predicted time apart from another kernel's, on the same ordering. NULL
 * on failure, and JSON's null if either kernel has no trees. */
json_t *reasons_for_kernel(const struct models *models, const struct candidate *winner,
                           const struct candidate *rival);
/* What moves the gate's prediction towards the side of 1 that it is on. */
json_t *reasons_for_gate(const struct models *models, lartune_vectors vectors,
                         const struct features *features);
