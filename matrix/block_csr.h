/* A matrix that its caller holds in square blocks. Expanding it can take longer than building a
 * kernel, so it may stay as it is until its entries are needed. Its struct csr then has the right
 * sizes and type, but no arrays, and serves only matrix_identify and the functions here. */
#pragma once

#include "matrix/csr.h"

struct block_csr {
    struct csr blocks; /* an entry for each, but side^2 values, by columns */
    int32_t side;
};

/* NULL for a matrix that has its entries. */
static inline const struct block_csr *csr_blocks(const struct csr *a) {
    return a->offsets ? NULL : a->values;
}

/* As csr_from_view, for a view whose offsets and indices count blocks of a side above 1. */
bool block_csr_from_view(const lartune_csr *view, int64_t side, struct pool *pool, struct csr *a);
/* Gives the matrix its entries, unless it has them. */
bool csr_expand(struct csr *a, struct pool *pool);
/* Writes the columns of the rows in one row of blocks, and returns how many. */
int32_t block_csr_columns(const struct block_csr *a, int32_t block_row, int32_t *columns);
