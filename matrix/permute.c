#include "matrix/permute.h"

#include <string.h>

#include "core/error.h"
#include "core/numeric.h"

enum { PREFETCH_AHEAD = 8 };

int32_t *permutation_invert(const int32_t *old_index, int32_t n, struct pool *pool) {
    int32_t *new_index = pool_take(pool, n, sizeof *new_index);
    if (!new_index) return NULL;
    memset(new_index, -1, n * sizeof *new_index);
    for (int32_t i = 0; i < n; i++) {
        int32_t old = old_index[i];
        if (old < 0 || old >= n || new_index[old] >= 0) {
            error_set(LARTUNE_INVALID_INPUT,
                      "not a permutation: element %d is %d, which is repeated or out of range", i,
                      old);
            return NULL;
        }
        new_index[old] = i;
    }
    return new_index;
}

bool csr_permute(const struct csr *a, const int32_t *old_index, struct pool *pool,
                 struct csr *permuted) {
    SCOPED_POOL(scratch);
    size_t size = value_size(a->type);
    const int32_t *new_index = permutation_invert(column_order(a, old_index), a->cols, &scratch);
    if (!new_index) return false;
    int64_t *offsets = pool_take(pool, (size_t)a->rows + 1, sizeof *offsets);
    int32_t *indices = pool_take(pool, a->nnz, sizeof *indices);
    char *values = pool_take(pool, a->nnz, size);
    if (!offsets || !indices || !values) return false;
    const char *old_values = a->values;

    for (int32_t i = 0; i < a->rows; i++) offsets[i + 1] = csr_row_length(a, old_index[i]);
    accumulate_counts(offsets, a->rows);
#pragma omp parallel if (a->nnz > 100000)
    {
#pragma omp for schedule(dynamic, 4096)
        for (int32_t i = 0; i < a->rows; i++) {
            int64_t ahead = a->offsets[old_index[min64((int64_t)i + PREFETCH_AHEAD, a->rows - 1)]];
            __builtin_prefetch(a->indices + ahead);
            __builtin_prefetch(old_values + ahead * size);
            int64_t from = a->offsets[old_index[i]], length = offsets[i + 1] - offsets[i];
            memcpy(indices + offsets[i], a->indices + from, length * sizeof *indices);
            memcpy(values + offsets[i] * size, old_values + from * size, length * size);
        }
        /* A loop of its own keeps many of these scattered reads in flight. */
#pragma omp for
        for (int64_t k = 0; k < a->nnz; k++) indices[k] = new_index[indices[k]];
    }
    *permuted = (struct csr){a->rows, a->cols, a->nnz, offsets, indices, values, a->type};
    return true;
}

bool permutations_match(const struct csr *a, const int32_t *one, const int32_t *other) {
    return one && other &&
           memcmp(one, other, permutation_length(a->rows, a->cols) * sizeof *one) == 0;
}
