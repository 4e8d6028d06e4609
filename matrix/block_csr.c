#include "matrix/block_csr.h"

#include <inttypes.h>
#include <string.h>

#include "core/error.h"

bool block_csr_from_view(const lartune_csr *view, int64_t side, struct pool *pool, struct csr *a) {
    int64_t nnz = 0;
    if (!view_check_description(view)) return false;
    if (side > INT32_MAX || view->rows % side || view->cols % side)
        return fail("the matrix is %" PRId64 " x %" PRId64 ", but a block's side is %" PRId64,
                    view->rows, view->cols, side);
    lartune_csr of_blocks = *view;
    of_blocks.rows /= side;
    of_blocks.cols /= side;
    struct block_csr *held = pool_take(pool, 1, sizeof *held);
    if (!held || !view_take_offsets(&of_blocks, pool, &held->blocks) ||
        !view_take_indices(&of_blocks, pool, &held->blocks))
        return false;
    if (csr_longest_row(&held->blocks) * side > INT32_MAX ||
        __builtin_mul_overflow(held->blocks.nnz, side * side, &nnz))
        return fail("a row has more than 2^31 - 1 entries");
    held->side = (int32_t)side;
    *a = (struct csr){.rows = (int32_t)view->rows,
                      .cols = (int32_t)view->cols,
                      .nnz = nnz,
                      .values = held,
                      .type = view->value_type};
    return true;
}

int32_t block_csr_columns(const struct block_csr *a, int32_t block_row, int32_t *columns) {
    const int32_t side = a->side, *indices = a->blocks.indices + a->blocks.offsets[block_row];
    int32_t length = csr_row_length(&a->blocks, block_row);
    for (int32_t c = 0; c < side; c++)
        for (int32_t b = 0; b < length; b++) columns[b * side + c] = indices[b] * side + c;
    return length * side;
}

bool csr_expand(struct csr *a, struct pool *pool) {
    const struct block_csr *held = csr_blocks(a);
    if (!held) return true;
    const struct csr blocks = held->blocks;
    const int64_t side = held->side;
    int64_t *offsets = pool_take(pool, a->rows + 1L, sizeof *offsets);
    int32_t *indices = pool_take(pool, a->nnz, sizeof *indices);
    void *values = pool_take(pool, a->nnz, value_size(a->type));
    if (!offsets || !indices || !values) return false;
#pragma omp parallel for schedule(static) if (a->nnz > 100000)
    for (int32_t i = 0; i < blocks.rows; i++) {
        int64_t first = blocks.offsets[i] * side * side;
        int64_t length = block_csr_columns(held, i, indices + first);
        for (int64_t r = 0; r < side; r++) {
            int64_t start = offsets[i * side + r] = first + r * length;
            if (r > 0) memcpy(indices + start, indices + first, length * sizeof *indices);
            for (int64_t k = 0; k < length; k++)
                value_set(values, blocks.type, start + k, csr_value(&blocks, first + k * side + r));
        }
    }
    offsets[a->rows] = a->nnz;
    *a = (struct csr){a->rows, a->cols, a->nnz, offsets, indices, values, a->type};
    return true;
}
