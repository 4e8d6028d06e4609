/* A kernel built for one matrix and ordering. The runtime applies it, and the tuner times it. */
#pragma once

#include "kernel/shuffle/shuffle.h"

struct product {
    const struct kernel *kernel;
    const void *state;
    struct shuffle to_plan, from_plan; /* for x and for y, if permuted at each call */
    void *x, *y;                       /* scratch in the plan's order, likewise */
    int64_t columnwise_size; /* or 0: of a value, if the kernel takes X a column at a time */
    struct pool pool;
};

/* Whether a reordered product moves x itself. Callers are given only the order of the rows, so
 * with a rectangular matrix they keep x in their own. */
static inline bool permutes_x(const struct csr *a, lartune_vectors vectors) {
    return vectors == LARTUNE_VECTORS_ORIGINAL || a->rows != a->cols;
}

/* old_index may be NULL, for the matrix's own order. A failure leaves nothing to release. */
typedef bool product_builder(struct product *product, const struct csr *a,
                             const struct kernel *kernel, const struct kernel_setup *setup,
                             const int32_t *old_index, lartune_vectors vectors);
product_builder product_build;
/* One call at a time: the scratch space is shared. */
void product_apply(const struct product *product, const struct operands *operands);
void product_release(struct product *product);
