/* Products with many vectors. Their kernels are a `struct kernel` too, with `columns` in the setup
 * and in the operands. They visit the rows in any order, and so need no permuting of X or Y. */
#pragma once

#include "kernel/operation.h"

enum { MAX_PANEL = 128, MOST_PREFETCH_LINES = 1024, SPMM_TILED_INDEX = 1, SPMM_DIRECT_INDEX = 2 };

/* The places of the parameters, in every kernel that has them. 0 turns each off. */
enum spmm_parameter {
    SPMM_PANEL,    /* the columns of X that are copied together, to be read from there */
    SPMM_PREFETCH, /* how many cache lines of X to ask for ahead */
    SPMM_STREAM,   /* with beta = 0, write Y past the cache */
    SPMM_DENSITY,  /* in percent: a tile that is this full costs the same in either engine */
    SPMM_BLOCK,    /* the rows of X that a band finishes with before it takes more */
};

/* Each registry starts with `csr` and `tiled`. Only the CPU's has `direct`, and after it some of
 * SpMV's kernels, with their own parameters. Those take a column-major X a column at a time. */
extern const struct operation operation_spmm;

bool spmm_is_columnwise(const struct kernel *kernel);
bool spmm_accepts(const struct csr *a, const struct kernel_setup *setup);
/* The most columns in one pass over the matrix. */
int spmm_width(const struct kernel_setup *setup);

static inline bool spmm_copies_x(const struct kernel_setup *setup) {
    return setup->parameters[SPMM_PANEL] || setup->problem.layout == LARTUNE_COLUMN_MAJOR;
}

static inline int32_t row_in_order(const int32_t *row_order, int64_t place) {
    return row_order ? row_order[place] : (int32_t)place;
}
