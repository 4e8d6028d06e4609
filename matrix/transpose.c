#include "core/numeric.h"
#include "matrix/csr.h"

enum { PREFETCH_AHEAD = 16 };

bool csr_transpose_pattern(const struct csr *a, struct pool *pool, struct csr *transpose) {
    /* Column j's cursor is offsets[j + 1], which filling advances to its final value. */
    int64_t *offsets = pool_take_zeroed(pool, (size_t)a->cols + 2, sizeof *offsets);
    int32_t *indices = pool_take(pool, a->nnz, sizeof *indices);
    if (!offsets || !indices) return false;
    int64_t *cursor = offsets + 1;
    for (int64_t k = 0; k < a->nnz; k++) (cursor + 1)[a->indices[k]]++;
    accumulate_counts(cursor, a->cols);
    for (int32_t i = 0; i < a->rows; i++) {
        for (int64_t k = a->offsets[i]; k < a->offsets[i + 1]; k++) {
            if (k + PREFETCH_AHEAD < a->nnz)
                __builtin_prefetch(&indices[cursor[a->indices[k + PREFETCH_AHEAD]]], 1);
            indices[cursor[a->indices[k]]++] = i;
        }
    }
    *transpose = (struct csr){a->cols, a->rows, a->nnz, offsets, indices, NULL, a->type};
    return true;
}
