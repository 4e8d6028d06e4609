/* Does to the caches what a solver's other work does between two calls on one matrix. */
#pragma once

#include "core/machine.h"
#include "core/pool.h"

struct disturbance {
    const char *other_data;
    size_t bytes, line_bytes;
    int threads;
};

/* For a matrix that takes `matrix_bytes` as CSR. */
bool disturbance_prepare(struct disturbance *disturbance, const struct machine *machine,
                         double matrix_bytes, struct pool *pool);
/* Reads the other data, and then x, which a solver has only just computed. */
void disturb(const struct disturbance *disturbance, const void *x, size_t x_bytes);
