#include "select/reference.h"

#include <float.h>
#include <math.h>

#include "core/random.h"

bool reference_compute(const struct csr *a, struct pool *pool, struct reference *r) {
    *r = (struct reference){pool_take(pool, a->cols, value_size(a->type)),
                            pool_take(pool, a->rows, sizeof *r->expected),
                            pool_take(pool, a->rows, sizeof *r->within)};
    if (pool->failed) return false;
    uint64_t seed = 1;
    for (int32_t j = 0; j < a->cols; j++) value_set(r->x, a->type, j, random_unit(&seed) - 0.5);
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

bool reference_matches(const struct reference *r, const struct csr *a, const void *y,
                       const int32_t *old_index) {
    for (int32_t i = 0; i < a->rows; i++) {
        int32_t row = old_index ? old_index[i] : i;
        double error = fabs(value_get(y, a->type, i) - r->expected[row]);
        if (isfinite(r->within[row]) && !(error <= r->within[row])) return false;
    }
    return true;
}
