#include <omp.h>

#include "bench/peers.h"

enum { WIDE = 32, NARROW = 8, SIDE_BY_SIDE = 4 };

/* The elements from one row of a block to the next, and from one column to the next. */
struct steps {
    int64_t row, column;
};

/* `width` is a constant at each call, so that the sums stay in registers. */
__attribute__((always_inline)) static inline void multiply_row(const lartune_csr *a, int64_t row,
                                                               int width, const real *x,
                                                               struct steps in_x, real *y,
                                                               struct steps in_y) {
    const int *offsets = a->offsets, *indices = a->indices;
    const real *values = a->values;
    real sums[WIDE];
    for (int j = 0; j < width; j++) sums[j] = 0;
    for (int k = offsets[row]; k < offsets[row + 1]; k++) {
        const real *from = x + indices[k] * in_x.row;
#pragma omp simd
        for (int j = 0; j < width; j++) sums[j] += values[k] * from[j * in_x.column];
    }
    for (int j = 0; j < width; j++) y[row * in_y.row + j * in_y.column] = sums[j];
}

static void multiply_row_major(const lartune_csr *a, int64_t first, int64_t end, int columns,
                               const real *x, real *y) {
    const struct steps steps = {columns, 1}, vector = {1, 1};
    if (columns == 1) {
        for (int64_t i = first; i < end; i++) multiply_row(a, i, 1, x, vector, y, vector);
        return;
    }
    for (int64_t i = first; i < end; i++) {
        int j = 0;
        for (; j + WIDE <= columns; j += WIDE) multiply_row(a, i, WIDE, x + j, steps, y + j, steps);
        for (; j + NARROW <= columns; j += NARROW)
            multiply_row(a, i, NARROW, x + j, steps, y + j, steps);
        for (; j < columns; j++) multiply_row(a, i, 1, x + j, steps, y + j, steps);
    }
}

static void multiply_column_major(const lartune_csr *a, int64_t first, int64_t end, int columns,
                                  const real *x, real *y) {
    const struct steps in_x = {1, a->cols}, in_y = {1, a->rows};
    int j = 0;
    for (; j + SIDE_BY_SIDE <= columns; j += SIDE_BY_SIDE)
        for (int64_t i = first; i < end; i++)
            multiply_row(a, i, SIDE_BY_SIDE, x + j * a->cols, in_x, y + j * a->rows, in_y);
    for (; j < columns; j++)
        for (int64_t i = first; i < end; i++)
            multiply_row(a, i, 1, x + j * a->cols, in_x, y + j * a->rows, in_y);
}

/* A row costs as much as an entry. */
static int64_t first_row_of(const lartune_csr *a, int thread, int threads) {
    const int *offsets = a->offsets;
    int64_t cost_before = (offsets[a->rows] + a->rows) * thread / threads, row = 0;
    for (int64_t stride = INT64_C(1) << 30; stride > 0; stride /= 2)
        if (row + stride <= a->rows && offsets[row + stride] + row + stride <= cost_before)
            row += stride;
    return row;
}

void plain_spmm(const lartune_csr *a, int columns, lartune_layout layout, const real *x, real *y) {
#pragma omp parallel
    {
        int thread = omp_get_thread_num(), threads = omp_get_num_threads();
        (layout == LARTUNE_ROW_MAJOR ? multiply_row_major : multiply_column_major)(
            a, first_row_of(a, thread, threads), first_row_of(a, thread + 1, threads), columns, x,
            y);
    }
}
