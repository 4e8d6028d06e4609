#include "kernel/csr/csr.h"
#include "kernel/real.h"

enum { PREFETCH_BYTES = 1024 };

/* A short row is a few instructions, so it takes the straight path, and beta may be constant. */
ALWAYS_INLINE void multiply_rows(const struct csr_state *s, const struct operands *operands,
                                 int part, bool prefetches, real beta) {
    const real alpha = (real)operands->alpha, *x = operands->x;
    real *y = operands->y;
    const int32_t *indices = s->entries.indices, *lengths = s->lengths;
    const real *values = s->entries.values;
    int64_t k = s->first_entry[part];
    for (int32_t i = s->first_row[part], last = s->first_row[part + 1]; i < last; i++) {
        int64_t end = k + lengths[i];
        real sum = 0;
        if (prefetches) prefetch_ahead(values + k, PREFETCH_BYTES);
        if (prefetches) prefetch_ahead(indices + k, PREFETCH_BYTES);
        if (__builtin_expect(lengths[i] >= CSR_VECTOR_ROW, 0)) {
            lanes sums = lanes_broadcast(0);
            for (; k + LANES <= end; k += LANES) {
                if (prefetches) prefetch_ahead(values + k, PREFETCH_BYTES);
                if (prefetches) prefetch_ahead(indices + k, PREFETCH_BYTES);
                sums = lanes_fma(lanes_load(values + k), lanes_gather32(x, indices + k), sums);
            }
            sum = lanes_sum(sums);
        }
        for (; k < end; k++) sum += values[k] * x[indices[k]];
        put_row(y + i, alpha, sum, beta);
    }
}

void VARIANT(csr_loop)(const void *state, const struct operands *operands, int part, int worker) {
    (void)worker;
    const struct csr_state *s = state;
    const real beta = (real)operands->beta;
    if (beta != 0)
        multiply_rows(s, operands, part, s->prefetches, beta);
    else if (s->prefetches)
        multiply_rows(s, operands, part, true, 0);
    else
        multiply_rows(s, operands, part, false, 0);
}
