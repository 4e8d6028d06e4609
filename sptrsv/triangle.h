/* A triangle in the one form that analysis and rewriting know. An upper one is numbered backwards,
 * so a row always depends on earlier rows. */
#pragma once

#include "kernel/problem.h"
#include "matrix/csr.h"

struct triangle {
    struct csr below;     /* the entries off the diagonal; a sorted row has its nearest last */
    const void *diagonal; /* rows, of below's type */
    bool is_mirrored;
};

/* The transpose of a stored triangle is the other triangle of the transpose. */
static inline struct solve_form form_applied(const struct problem *problem) {
    struct solve_form form = problem->form;
    if (problem->transposed)
        form.triangle = LARTUNE_TRIANGLE_LOWER + LARTUNE_TRIANGLE_UPPER - form.triangle;
    return form;
}

/* From the triangle's numbering to the caller's, and back. */
static inline int32_t callers_index(const struct triangle *t, int32_t index) {
    return t->is_mirrored ? t->below.rows - 1 - index : index;
}

static inline double triangle_diagonal(const struct triangle *t, int32_t row) {
    return value_get(t->diagonal, t->below.type, row);
}

/* Fails unless the matrix is square and its diagonal has no gap. It names the first such row. With
 * `live` a zero passes, since the values may not have been filled in yet. */
bool triangle_check(const struct csr *a, struct solve_form form, bool live);
/* The matrix must have passed triangle_check. Entries in the other triangle are left out. */
bool triangle_take(const struct csr *a, struct solve_form form, struct pool *pool,
                   struct triangle *t);
/* Whether a reciprocal of the diagonal is subnormal or infinite, and so would lose more than
 * rounding. */
bool triangle_must_divide(const struct triangle *t);
