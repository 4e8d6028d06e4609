#include "select/timing/reference.h"

#include <float.h>
#include <math.h>

#include "core/numeric.h"
#include "core/random.h"

bool reference_draw_x(const struct csr *a, struct pool *pool, struct reference *r) {
    *r = (struct reference){.x = pool_take(pool, a->cols, value_size(a->type))};
    uint64_t seed = 1;
    for (int32_t j = 0; r->x && j < a->cols; j++)
        value_set(r->x, a->type, j, random_unit(&seed) - 0.5);
    return r->x != NULL;
}

bool reference_compute(const struct csr *a, struct pool *pool, struct reference *r) {
    if (!reference_draw_x(a, pool, r)) return false;
    r->expected = pool_take(pool, a->rows, sizeof *r->expected);
    r->within = pool_take(pool, a->rows, sizeof *r->within);
    if (pool->failed) return false;
    bool narrow = a->type == LARTUNE_F32;
    double epsilon = narrow ? FLT_EPSILON : DBL_EPSILON, tiny = narrow ? FLT_MIN : DBL_MIN;
    double huge = (narrow ? FLT_MAX : DBL_MAX) / 2;
#pragma omp parallel for schedule(dynamic, 4096)
    for (int32_t i = 0; i < a->rows; i++) {
        long double sum = 0, size = 0;
        for (int64_t k = a->offsets[i]; k < a->offsets[i + 1]; k++) {
            long double term =
                (long double)csr_value(a, k) * value_get(r->x, a->type, a->indices[k]);
            sum += term;
            size += fabsl(term);
        }
        r->expected[i] = (double)sum;
        /* The guarantee does not cover a row that may overflow. */
        r->within[i] =
            size < huge ? (csr_row_length(a, i) + 4.0) * (epsilon * (double)size + tiny) : INFINITY;
    }
    return true;
}

enum { CHECKED_ELEMENTS = 1 << 20 };

/* Nearby columns differ, as do those that are a whole number of vectors apart. */
static double column_scale(int64_t column) {
    return (column % 2 ? -1.0 : 1.0) / (1 << column % 7);
}

static int64_t place_in(struct dense_block block, int64_t row, int64_t column) {
    return block.layout == LARTUNE_COLUMN_MAJOR ? column * block.rows + row
                                                : row * block.columns + column;
}

/* It is odd, so that it meets every place in a tile. */
static int64_t checked_step(struct dense_block y) {
    return y.columns == 1 ? 1 : y.rows * y.columns / CHECKED_ELEMENTS | 1;
}

void reference_fill_x(const struct reference *r, const struct csr *a, struct dense_block x,
                      const int32_t *old_index) {
    enum { ROWS_TOGETHER = 256 };
#pragma omp parallel for if (x.rows * x.columns > CHECKED_ELEMENTS)
    for (int64_t first = 0; first < x.rows; first += ROWS_TOGETHER)
        for (int64_t c = 0; c < x.columns; c += 8)
            for (int64_t j = first; j < min64(first + ROWS_TOGETHER, x.rows); j++)
                for (int64_t at = c; at < min64(c + 8, x.columns); at++)
                    value_set(x.values, a->type, place_in(x, j, at),
                              column_scale(at) *
                                  value_get(r->x, a->type, old_index ? old_index[j] : j));
}

void reference_spoil_y(const struct csr *a, struct dense_block y) {
    for (int64_t i = 0; i < y.rows; i += checked_step(y))
        for (int64_t c = 0; c < y.columns; c++)
            value_set(y.values, a->type, place_in(y, i, c), NAN);
}

bool reference_matches_y(const struct reference *r, const struct csr *a, struct dense_block y,
                         const int32_t *old_index) {
    for (int64_t i = 0; i < y.rows; i += checked_step(y)) {
        int64_t row = old_index ? old_index[i] : i;
        for (int64_t c = 0; c < y.columns && isfinite(r->within[row]); c++) {
            double found = value_get(y.values, a->type, place_in(y, i, c)) / column_scale(c);
            if (!(fabs(found - r->expected[row]) <= r->within[row])) return false;
        }
    }
    return true;
}
