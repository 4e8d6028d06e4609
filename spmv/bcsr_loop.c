#include <math.h>

#include "spmv/bcsr.h"
#include "spmv/real.h"

enum { PREFETCH_BYTES = 2048 };

/* One column of a block. With a smaller side, the last elements are spare. */
typedef real column __attribute__((vector_size(BCSR_MAX_SIDE * sizeof(real))));

static __attribute__((noinline, cold)) real masked_sum(const int32_t *columns, const real *values,
                                                       int64_t length, int side, const real *x) {
    real sum = 0;
    for (int64_t i = 0; i < length * side; i++) {
        real value = values[i * side];
        if (value != 0 || !signbit(value)) sum += value * x[columns[i / side] + i % side];
    }
    return sum;
}

ALWAYS_INLINE void multiply_rows(const struct bcsr_state *s, const struct operands *operands,
                                 int part, int side) {
    const real alpha = (real)operands->alpha, beta = (real)operands->beta, *x = operands->x;
    const int32_t *columns = s->columns + s->first_block[part];
    const real *values = (const real *)s->values + s->first_block[part] * side * side;
    real *y = operands->y;
    for (int64_t i = s->first_row[part], last = s->first_row[part + 1]; i < last; i++) {
        int64_t length = s->lengths[i];
        column sums[BCSR_MAX_SIDE] = {{0}};
        for (int64_t block = 0; block < length; block++) {
            const real *cells = values + block * side * side, *factors = x + columns[block];
            prefetch_ahead(cells, PREFETCH_BYTES);
            if (sizeof(real) * side * side > 64) prefetch_ahead(cells, PREFETCH_BYTES + 64);
            __builtin_prefetch(x + columns[block + BCSR_AHEAD] + side / 2);
            for (int64_t j = 0; j < side; j++) {
                column loaded;
                memcpy(&loaded, cells + j * side, sizeof loaded);
                sums[j] += loaded * factors[j];
            }
        }
        for (int j = 1; j < side; j++) sums[0] += sums[j];
        for (int r = 0; r < side && i * side + r < s->rows; r++) {
            real sum = sums[0][r];
            if (isnan(sum)) sum = masked_sum(columns, values + r, length, side, x);
            put_row(y + i * side + r, alpha, sum, beta);
        }
        columns += length;
        values += length * side * side;
    }
}

void VARIANT(bcsr_loop)(const void *state, const struct operands *operands, int part, int worker) {
    (void)worker;
    const struct bcsr_state *s = state;
    if (s->side == 2)
        multiply_rows(s, operands, part, 2);
    else if (s->side == 3)
        multiply_rows(s, operands, part, 3);
    else
        multiply_rows(s, operands, part, 4);
}
