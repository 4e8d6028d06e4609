/* A permutation is an array old_index, in which element i is the old index of new row i. */
#pragma once

#include "matrix/csr.h"

/* The new index of each old row. Fails unless old_index is a bijection on [0, n). */
int32_t *permutation_invert(const int32_t *old_index, int32_t n, struct pool *pool);

/* P A P^T of a square matrix. Each row keeps the order of its entries. */
bool csr_permute(const struct csr *a, const int32_t *old_index, struct pool *pool,
                 struct csr *permuted);
