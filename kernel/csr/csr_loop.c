#include "kernel/csr/csr.h"
#include "kernel/real.h"

enum { PREFETCH_BYTES = 1024 };

ALWAYS_INLINE void multiply_rows(const struct csr_state *s, const struct operands *operands,
                                 int part, bool prefetches) {
    const real alpha = (real)operands->alpha, beta = (real)operands->beta, *x = operands->x;
    real *y = operands->y;
    const int32_t *indices = s->entries.indices, *lengths = s->lengths;
    const real *values = s->entries.values;
    int64_t k = s->first_entry[part];
    for (int32_t i = s->first_row[part], last = s->first_row[part + 1]; i < last; i++) {
        int64_t end = k + lengths[i];
        real sum = 0;
        if (prefetches) prefetch_ahead(values + k, PREFETCH_BYTES);
        if (prefetches) prefetch_ahead(indices + k, PREFETCH_BYTES);
        if (lengths[i] >= CSR_VECTOR_ROW) {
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
    if (s->prefetches)
        multiply_rows(s, operands, part, true);
    else
        multiply_rows(s, operands, part, false);
}
