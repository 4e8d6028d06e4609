/* The check that a product must pass before its time counts. */
#pragma once

#include "matrix/csr.h"

struct reference {
    void *x;                   /* cols, of the matrix's type */
    double *expected, *within; /* rows: A x, and the rounding that the guarantee allows */
};

bool reference_compute(const struct csr *a, struct pool *pool, struct reference *reference);
/* Row i of y is the matrix's row old_index[i], or row i if that is NULL. */
bool reference_matches(const struct reference *reference, const struct csr *a, const void *y,
                       const int32_t *old_index);
