/* For *_loop.c files: the reading of kernel/weights.h. A loop passes its weighting as a constant.
 */
#pragma once

#include "kernel/real.h"
#include "kernel/weights.h"

enum { WEIGHTS_AHEAD = 256 };

ALWAYS_INLINE void prefetch_weights(struct entry_weights w, enum weighting weighting, int64_t k) {
    if (weighting == FULL)
        prefetch_ahead((const real *)w.values + k, WEIGHTS_AHEAD * sizeof(double));
    if (weighting == LISTED) prefetch_ahead((const uint8_t *)w.values + k, 2L * WEIGHTS_AHEAD);
}

ALWAYS_INLINE real weighted(struct entry_weights w, enum weighting weighting, int64_t k,
                            real factor) {
    if (weighting == UNWEIGHTED) return factor;
    if (weighting == FULL) return ((const real *)w.values)[k] * factor;
    return ((const real *)w.dictionary)[((const uint8_t *)w.values)[k]] * factor;
}

/* Scales `count` elements of x, from its `first`, by their columns' values. */
ALWAYS_INLINE void scale_columns(const struct entry_weights *w, const real *x, int64_t first,
                                 int64_t count, real *scaled) {
    const real *scale = w->column_values;
    for (int64_t j = 0; j < count; j++) scaled[j] = scale[first + j] * x[first + j];
}
