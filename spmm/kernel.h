/* Products with many vectors. Their kernels are a `struct kernel` too, with `columns` in the setup
 * and in the operands. They visit the rows in any order, and so need no permuting of X or Y. */
#pragma once

#include "spmv/product.h"

enum { MAX_PANEL = 128, SPMM_TILED_INDEX = 1 };

/* The places of the parameters, in every kernel that has them. 0 turns each off. */
enum spmm_parameter {
    SPMM_PANEL,    /* the columns of X that are copied together, to be read from there */
    SPMM_PREFETCH, /* how many cache lines of X to ask for ahead */
    SPMM_STREAM,   /* with beta = 0, write Y past the cache */
    SPMM_DENSITY,  /* in percent: a tile that is this full costs the same in either engine */
    SPMM_BLOCK,    /* the rows of X that a band finishes with before it takes more */
};

/* With `columns` of 0, that of SpMV. Both start with `csr`; SpMM's goes on with `tiled`. */
const struct registry *registry_for(lartune_target target, int64_t columns);

/* As product_build, which it is if the setup has no columns. */
bool any_product_build(struct product *product, const struct csr *a, const struct kernel *kernel,
                       const struct kernel_setup *setup, const int32_t *old_index,
                       lartune_vectors vectors);

bool spmm_accepts(const struct csr *a, const struct kernel_setup *setup);
/* The most columns in one pass over the matrix. */
int spmm_width(const struct kernel_setup *setup);

static inline bool spmm_copies_x(const struct kernel_setup *setup) {
    return setup->parameters[SPMM_PANEL] || setup->layout == LARTUNE_COLUMN_MAJOR;
}

static inline int32_t row_in_order(const int32_t *row_order, int64_t place) {
    return row_order ? row_order[place] : (int32_t)place;
}
