/* A few stretches of a matrix's rows, as a small matrix that the sweep kernels can lay out. Each
 * entry keeps its distance from the diagonal, so its column may lie outside the small matrix. */
#pragma once

#include "features/rd/jumps.h"
#include "select/tune/tuning.h"
#include "sweep/splitting.h"

struct sweep_sample {
    struct splitting splitting;
    double scale; /* the whole matrix's steps over the sample's */
    struct reads reads;
};

/* Of the matrix under an order, which may be NULL. It is small if the request is brief. NULL on
 * failure. */
struct sweep_sample *sweep_sample_take(const struct tuning *tuning, const int32_t *old_index,
                                       struct sweep_form form, struct pool *pool);
