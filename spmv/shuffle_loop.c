#include "spmv/real.h"
#include "spmv/shuffle.h"

void VARIANT(shuffle_loop)(const void *state, const struct operands *operands, int part,
                           int worker) {
    (void)worker;
    const struct direct_shuffle *s = state;
    const real alpha = (real)operands->alpha, beta = (real)operands->beta, *x = operands->x;
    real *y = operands->y;
    const int32_t *source = s->source;
    int64_t i = s->n * part / s->split.parts, end = s->n * (part + 1) / s->split.parts;
    for (; i + LANES <= end; i += LANES)
        put_lanes(y + i, alpha, lanes_gather32(x, source + i), beta);
    for (; i < end; i++) put_row(y + i, alpha, x[source[i]], beta);
}
