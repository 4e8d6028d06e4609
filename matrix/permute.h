/* A permutation is an array old_index, in which element i is the old index of new row i. It orders
 * a square matrix's columns too. For another matrix, the columns' own order follows the rows'. */
#pragma once

#include "matrix/csr.h"

static inline int64_t permutation_length(int64_t rows, int64_t cols) {
    return rows == cols ? rows : rows + cols;
}

static inline const int32_t *column_order(const struct csr *a, const int32_t *old_index) {
    return old_index && a->rows != a->cols ? old_index + a->rows : old_index;
}

/* Whether both order the matrix, and alike. */
bool permutations_match(const struct csr *a, const int32_t *one, const int32_t *other);

/* The new index of each old one. Fails unless old_index is a bijection on [0, n). */
int32_t *permutation_invert(const int32_t *old_index, int32_t n, struct pool *pool);

/* P A Q^T. Each row keeps the order of its entries. */
bool csr_permute(const struct csr *a, const int32_t *old_index, struct pool *pool,
                 struct csr *permuted);
