#include "bench/peers.h"

void plain_solve(const lartune_csr *lower, const real *b, real *x) {
    const int *offsets = lower->offsets, *indices = lower->indices;
    const real *values = lower->values;
    for (int i = 0; i < lower->rows; i++) {
        real sum = b[i];
        for (int k = offsets[i]; k < offsets[i + 1] - 1; k++) sum -= values[k] * x[indices[k]];
        x[i] = sum / values[offsets[i + 1] - 1];
    }
}
