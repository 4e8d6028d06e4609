/* The check that a product must pass before its time counts. */
#pragma once

#include "matrix/csr.h"

struct reference {
    void *x;                   /* cols, of the matrix's type */
    double *expected, *within; /* rows: A x, and the rounding that the guarantee allows */
};

bool reference_compute(const struct csr *a, struct pool *pool, struct reference *reference);
/* Only x, which is all that reference_fill_x needs. */
bool reference_draw_x(const struct csr *a, struct pool *pool, struct reference *reference);

/* Each column of X is the reference's x times a power of two. Of a large Y, only some
 * rows are read. Row i of a block is the matrix's row old_index[i], or row i if that is NULL. */
struct dense_block {
    void *values; /* with no gaps */
    int64_t rows, columns;
    lartune_layout layout;
};

void reference_fill_x(const struct reference *reference, const struct csr *a, struct dense_block x,
                      const int32_t *old_index);
/* Writes NaN in the rows that will be read. */
void reference_spoil_y(const struct csr *a, struct dense_block y);
bool reference_matches_y(const struct reference *reference, const struct csr *a,
                         struct dense_block y, const int32_t *old_index);
