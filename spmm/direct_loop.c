#include "kernel/real.h"
#include "spmm/direct.h"

ALWAYS_INLINE void multiply_columns(const struct csr_state *s, const struct operands *o, int part,
                                    int64_t first, int count) {
    const real alpha = (real)o->alpha, beta = (real)o->beta, *values = s->entries.values;
    const real *x = (const real *)o->x + first * o->x_stride;
    const int32_t *indices = s->entries.indices, *lengths = s->lengths;
    const int64_t x_stride = o->x_stride, y_stride = o->y_stride, end_row = s->first_row[part + 1];
    const bool scales = alpha != 1 || beta != 0;
    real *y = (real *)o->y + first * y_stride;
    for (int64_t row = s->first_row[part], k = s->first_entry[part]; row < end_row; row++) {
        real sums[DIRECT_COLUMNS] = {0};
        for (const int64_t end = k + lengths[row]; k < end; k++) {
#pragma GCC unroll 4
            for (int c = 0; c < count; c++) sums[c] += values[k] * x[c * x_stride + indices[k]];
        }
        if (scales) {
#pragma GCC unroll 4
            for (int c = 0; c < count; c++) put_row(y + c * y_stride + row, alpha, sums[c], beta);
        } else {
#pragma GCC unroll 4
            for (int c = 0; c < count; c++) y[c * y_stride + row] = sums[c];
        }
    }
}

void VARIANT(direct_loop)(const void *state, const struct operands *operands, int part,
                          int worker) {
    (void)worker;
    int64_t first = 0;
    for (; first + DIRECT_COLUMNS <= operands->columns; first += DIRECT_COLUMNS)
        multiply_columns(state, operands, part, first, DIRECT_COLUMNS);
    for (; first + 2 <= operands->columns; first += 2)
        multiply_columns(state, operands, part, first, 2);
    if (first < operands->columns) multiply_columns(state, operands, part, first, 1);
}
