#include <stdlib.h>

#include "core/error.h"
#include "core/numeric.h"
#include "matrix/transpose_binned.h"

enum { PREFETCH_AHEAD = 16 };

/* Whether the columns that nearby rows write to are too many for the cache. On a grid, each entry
 * lies beside one of the row before. */
static bool is_scattered(const struct csr *a) {
    enum { SAMPLES = 64, CACHED_COLUMNS = 1 << 14, LEAST_ENTRIES = 1 << 17 };
    int far = 0;
    if (a->cols <= CACHED_COLUMNS || a->nnz < LEAST_ENTRIES) return false;
    for (int i = 0; i < SAMPLES; i++) {
        int64_t k = a->nnz / SAMPLES * i;
        int64_t before = max64(k - csr_row_length(a, csr_row_of_entry(a, k)), 0);
        far += abs(a->indices[k] - a->indices[before]) > CACHED_COLUMNS / 4;
    }
    return 2 * far > SAMPLES;
}

static void transpose_directly(const struct csr *a, struct transposed_arrays to) {
    /* Column j's cursor is offsets[j + 1], which filling advances to its final value. */
    int64_t *cursor = to.offsets + 1;
    for (int64_t k = 0; k < a->nnz; k++) (cursor + 1)[a->indices[k]]++;
    accumulate_counts(cursor, a->cols);
    for (int32_t i = 0; i < a->rows; i++) {
        for (int64_t k = a->offsets[i]; k < a->offsets[i + 1]; k++) {
            if (k + PREFETCH_AHEAD < a->nnz)
                __builtin_prefetch(&to.indices[cursor[a->indices[k + PREFETCH_AHEAD]]], 1);
            int64_t at = cursor[a->indices[k]]++;
            to.indices[at] = i;
            if (to.values) value_set(to.values, a->type, at, csr_value(a, k));
        }
    }
}

/* `values` has room for nnz values, or is NULL to transpose only the pattern. */
static bool transpose_into(const struct csr *a, void *values, struct pool *pool,
                           struct csr *transpose) {
    struct transposed_arrays to = {pool_take_zeroed(pool, (size_t)a->cols + 2, sizeof *to.offsets),
                                   pool_take(pool, a->nnz, sizeof *to.indices), values};
    if (!to.offsets || !to.indices) return false;
    if (!is_scattered(a))
        transpose_directly(a, to);
    else if (!transpose_by_bins(a, to))
        return false;
    *transpose = (struct csr){a->cols, a->rows, a->nnz, to.offsets, to.indices, values, a->type};
    return true;
}

bool csr_transpose_pattern(const struct csr *a, struct pool *pool, struct csr *transpose) {
    return transpose_into(a, NULL, pool, transpose);
}

bool csr_transpose(const struct csr *a, struct pool *pool, struct csr *transpose) {
    void *values = pool_take(pool, a->nnz, value_size(a->type));
    if (!values || !transpose_into(a, values, pool, transpose)) return false;
    for (int32_t j = 0; j < transpose->rows; j++)
        if (transpose->offsets[j + 1] - transpose->offsets[j] > INT32_MAX)
            return fail("column %d has more than 2^31 - 1 entries", j);
    return true;
}
