#include "select/timing/disturbance.h"

#include <math.h>

/* A preconditioner and the Krylov vectors take about twice the matrix's memory. More than twice the
 * caches would evict nothing further. */
bool disturbance_prepare(struct disturbance *d, const struct machine *machine, double matrix_bytes,
                         struct pool *pool) {
    double caches = (double)machine->l3_bytes + (double)machine->l2_bytes * machine->threads;
    size_t bytes = (size_t)(2 * fmin(matrix_bytes, caches));
    *d = (struct disturbance){pool_take_zeroed(pool, bytes, 1), bytes, machine->line_bytes,
                              machine->threads};
    return d->other_data != NULL;
}

static void read_lines(const struct disturbance *d, const volatile char *data, size_t bytes) {
#pragma omp parallel for schedule(static) num_threads(d->threads)
    for (size_t at = 0; at < bytes; at += d->line_bytes) (void)data[at];
}

void disturb(const struct disturbance *d, const void *x, size_t x_bytes) {
    read_lines(d, d->other_data, d->bytes);
    if (x_bytes < d->bytes) read_lines(d, x, x_bytes);
}
