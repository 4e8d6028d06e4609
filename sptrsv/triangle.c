#include "sptrsv/triangle.h"

#include <float.h>
#include <math.h>

#include "core/error.h"
#include "core/numeric.h"
#include "sweep/pivots.h"

enum { PARALLEL_ENTRIES = 100000 };

/* Duplicates add up, in the matrix's own precision. Returns whether there is any. */
static bool find_diagonal(const struct csr *a, int32_t row, double *sum) {
    bool found = false;
    *sum = 0;
    for (int64_t k = a->offsets[row]; k < a->offsets[row + 1]; k++) {
        if (a->indices[k] != row) continue;
        *sum = in_precision(a->type, *sum + csr_value(a, k));
        found = true;
    }
    return found;
}

bool triangle_check(const struct csr *a, struct solve_form form, bool live) {
    if (a->rows != a->cols)
        return fail("a solve needs a square matrix, and this one is %d x %d", a->rows, a->cols);
    if (form.unit_diagonal) return true;
    int32_t first = a->rows;
#pragma omp parallel for reduction(min : first) if (a->nnz > PARALLEL_ENTRIES)
    for (int32_t row = 0; row < a->rows; row++) {
        double diagonal = 0;
        if (row < first && (!find_diagonal(a, row, &diagonal) || (diagonal == 0 && !live)))
            first = row;
    }
    return first == a->rows ||
           fail_on_diagonal(first, find_diagonal(a, first, &(double){0}) ? "zero" : "missing");
}

/* Returns the row's length. With no indices it only counts. */
static int64_t take_row(const struct csr *a, const struct triangle *t, int32_t row,
                        int32_t *indices, void *values, int64_t at) {
    int32_t stored = callers_index(t, row), length = csr_row_length(a, stored);
    int64_t first = at;
    for (int32_t i = 0; i < length; i++) {
        int64_t k = a->offsets[stored] + (t->is_mirrored ? length - 1 - i : i);
        int32_t column = callers_index(t, a->indices[k]);
        if (indices && column < row) {
            indices[at] = column;
            value_set(values, a->type, at, csr_value(a, k));
        }
        at += column < row;
    }
    return at - first;
}

bool triangle_take(const struct csr *a, struct solve_form form, struct pool *pool,
                   struct triangle *t) {
    int64_t *offsets = pool_take(pool, a->rows + 1L, sizeof *offsets);
    void *diagonal = pool_take(pool, a->rows, value_size(a->type));
    *t = (struct triangle){*a, diagonal, form.triangle == LARTUNE_TRIANGLE_UPPER};
    if (!offsets || !diagonal) return false;
#pragma omp parallel for if (a->nnz > PARALLEL_ENTRIES)
    for (int32_t row = 0; row < a->rows; row++)
        offsets[row + 1] = take_row(a, t, row, NULL, NULL, 0);
    accumulate_counts(offsets, a->rows);
    int32_t *indices = pool_take(pool, offsets[a->rows], sizeof *indices);
    void *values = pool_take(pool, offsets[a->rows], value_size(a->type));
    if (!indices || !values) return false;
#pragma omp parallel for if (a->nnz > PARALLEL_ENTRIES)
    for (int32_t row = 0; row < a->rows; row++) {
        double value = 1;
        if (!form.unit_diagonal) find_diagonal(a, callers_index(t, row), &value);
        value_set(diagonal, a->type, row, value);
        take_row(a, t, row, indices, values, offsets[row]);
    }
    t->below = (struct csr){a->rows, a->rows, offsets[a->rows], offsets, indices, values, a->type};
    return true;
}

bool triangle_must_divide(const struct triangle *t) {
    double least = t->below.type == LARTUNE_F32 ? FLT_MIN : DBL_MIN;
    for (int32_t row = 0; row < t->below.rows; row++)
        if (!(fabs(triangle_diagonal(t, row)) >= least &&
              fabs(triangle_diagonal(t, row)) <= 1 / least))
            return true;
    return false;
}
