#include "sptrsv/right_side.h"

#include <string.h>

extern const struct kernel kernel_csr;

bool right_side_build(const struct csr *m, int threads, enum isa isa, struct pool *pool,
                      struct right_side *right) {
    SCOPED_POOL(scratch);
    size_t size = value_size(m->type);
    *right = (struct right_side){.length = m->rows, .type = m->type};
    for (int32_t row = 0; row < m->rows; row++) right->count += csr_row_length(m, row) > 1;
    if (right->count == 0) return true;
    int64_t nnz = m->nnz - (m->rows - right->count);
    int64_t *offsets = pool_take_zeroed(&scratch, right->count + 1L, sizeof *offsets);
    int32_t *indices = pool_take(&scratch, nnz, sizeof *indices);
    char *values = pool_take(&scratch, nnz, size);
    right->rows = pool_take(pool, right->count, sizeof *right->rows);
    right->sums = pool_take(pool, right->count, size);
    if (scratch.failed || pool->failed) return false;
    for (int32_t row = 0, i = 0; row < m->rows; row++) {
        int64_t length = csr_row_length(m, row), from = m->offsets[row], to = offsets[i];
        if (length == 1) continue;
        memcpy(indices + to, m->indices + from, length * sizeof *indices);
        memcpy(values + to * size, (const char *)m->values + from * size, length * size);
        right->rows[i] = row;
        offsets[++i] = to + length;
    }
    right->product = kernel_csr.build(
        &(struct csr){right->count, m->cols, nnz, offsets, indices, values, m->type},
        &(struct kernel_setup){.threads = threads, .isa = isa}, pool);
    return right->product != NULL;
}

void right_side_apply(const struct right_side *right, const void *b, void *result) {
    kernel_csr.apply(right->product, &(struct operands){.alpha = 1, .x = b, .y = right->sums});
    if (result != b) memcpy(result, b, right->length * value_size(right->type));
    for (int32_t i = 0; i < right->count; i++)
        value_set(result, right->type, right->rows[i], value_get(right->sums, right->type, i));
}
