#include "tests/support/trials.h"

#include <float.h>
#include <math.h>

#include "tests/support/support.h"

void work_out(const struct csr *a, struct trial *t, struct pool *pool) {
    t->expected = take(pool, a->rows, sizeof *t->expected);
    t->within = take(pool, a->rows, sizeof *t->within);
    for (int32_t i = 0; i < a->rows; i++) {
        long double sum = 0, size = 0;
        for (int64_t k = a->offsets[i]; k < a->offsets[i + 1]; k++) {
            long double term =
                (long double)csr_value(a, k) * value_get(t->x, a->type, a->indices[k]);
            sum += term;
            size += fabsl(term);
        }
        long double kept = t->beta == 0 ? 0 : t->beta * value_get(t->y, a->type, i);
        t->expected[i] = t->alpha * sum + kept;
        t->within[i] = (csr_row_length(a, i) + 4.0L) *
                       (a->type == LARTUNE_F64 ? DBL_EPSILON : FLT_EPSILON) *
                       (fabs(t->alpha) * size + fabsl(kept));
    }
}

struct trial new_trial(const struct csr *a, double alpha, double beta, bool poisoned,
                       struct pool *pool) {
    static const double poisons[] = {INFINITY, -INFINITY, NAN};
    uint64_t seed = 3;
    struct trial t = {.alpha = alpha,
                      .beta = beta,
                      .x = take(pool, a->cols, value_size(a->type)),
                      .y = take(pool, a->rows, value_size(a->type))};
    for (int32_t j = 0; j < a->cols; j++) {
        bool poison = poisoned && (j % 64 == 0 || random_below(&seed, 50) == 0);
        value_set(t.x, a->type, j, poison ? poisons[j % 3] : random_unit(&seed) - 0.5);
    }
    for (int32_t i = 0; i < a->rows; i++)
        value_set(t.y, a->type, i, beta == 0 ? NAN : random_unit(&seed));
    work_out(a, &t, pool);
    return t;
}

bool row_is_right(double actual, long double expected, long double within) {
    if (isnan(expected)) return isnan(actual);
    return isinf(expected) ? actual == expected : fabsl(actual - expected) <= within;
}

void *in_order(const void *vector, int32_t n, const int32_t *order, lartune_value_type type,
               struct pool *pool) {
    void *copy = pool_copy(pool, vector, n, value_size(type));
    REQUIRE(copy);
    for (int32_t i = 0; order && i < n; i++)
        value_set(copy, type, i, value_get(vector, type, order[i]));
    return copy;
}

void assert_rows_right(const struct csr *a, const struct trial *t, const void *y,
                       const int32_t *order, const char *label) {
    for (int32_t i = 0; i < a->rows; i++) {
        int32_t row = order ? order[i] : i;
        if (!row_is_right(value_get(y, a->type, i), t->expected[row], t->within[row]))
            fail_msg("%s: row %d is %.17g, not %.17Lg", label, row, value_get(y, a->type, i),
                     t->expected[row]);
    }
}
