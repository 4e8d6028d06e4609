/* Transposing a matrix whose columns are scattered, where each write would miss the cache. */
#pragma once

#include "matrix/csr.h"

/* Room for the result. */
struct transposed_arrays {
    int64_t *offsets; /* cols + 2, zeroed */
    int32_t *indices; /* nnz */
    void *values;     /* nnz, or NULL for only the pattern */
};

/* The matrix must have entries. The result does not depend on the number of threads. */
bool transpose_by_bins(const struct csr *a, struct transposed_arrays to);
