#include "matrix/csr.h"

#include <math.h>

#include "core/numeric.h"

/* The last row i of 0..high with offsets[i] + slope i <= position. */
static inline int32_t row_at(const struct csr *a, int32_t high, int64_t position, int64_t slope) {
    int32_t low = 0;
    while (low < high) {
        int32_t middle = high - (high - low) / 2;
        if (a->offsets[middle] + slope * middle <= position)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

int32_t csr_row_at_step(const struct csr *a, int64_t steps) {
    return row_at(a, a->rows, steps, 1);
}

int32_t csr_row_of_entry(const struct csr *a, int64_t k) {
    return row_at(a, a->rows - 1, k, 0);
}

int64_t csr_find_mirror(const struct csr *a, int32_t row, int64_t k) {
    enum { LONGEST_SEARCH = 512 };
    int32_t length = csr_row_length(a, a->indices[k]), found = 0;
    int64_t first = a->offsets[a->indices[k]];
    if (length > LONGEST_SEARCH) return -1;
    for (int32_t i = 0; i < length; i++) { /* with no exit, so that it vectorises */
        int32_t place = a->indices[first + i] == row ? i + 1 : 0;
        found = place > found ? place : found;
    }
    return found && csr_value(a, first + found - 1) == csr_value(a, k) ? first + found - 1 : -1;
}

int32_t csr_longest_row(const struct csr *a) {
    int64_t longest = 0;
    for (int32_t i = 0; i < a->rows; i++) longest = max64(longest, csr_row_length(a, i));
    return (int32_t)longest;
}

bool csr_set_type(struct csr *a, lartune_value_type type, struct pool *pool) {
    if (a->type == type) return true;
    void *values = pool_take(pool, a->nnz, value_size(type));
    if (!values) return false;
    for (int64_t k = 0; k < a->nnz; k++) value_set(values, type, k, csr_value(a, k));
    a->values = values;
    a->type = type;
    return true;
}

/* Whether the entries have their columns' values, which the first to come sets. */
static bool agree_by_column(const struct csr *a, int64_t first, int64_t last, double *values) {
    enum { PREFETCH_AHEAD = 32 };
    for (int64_t k = first; k < last; k++) {
        double value = csr_value(a, k), known = NAN, *place = &values[a->indices[k]];
        __builtin_prefetch(&values[a->indices[min64(k + PREFETCH_AHEAD, last - 1)]]);
        __atomic_load(place, &known, __ATOMIC_RELAXED);
        if (isnan(known) && __atomic_compare_exchange(place, &known, &value, false,
                                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            known = value;
        if (known != value || !signbit(known) != !signbit(value)) return false;
    }
    return true;
}

bool csr_column_values(const struct csr *a, bool guess, struct pool *pool, const double **found) {
    enum { STRETCH = 1 << 16 };
    *found = NULL;
    int64_t ones = 0, limit = guess ? min64(a->nnz, a->cols + 100000L) : a->nnz;
    while (ones < limit && csr_value(a, ones) == 1) ones++;
    if (ones == limit) return true;
    double *values = pool_take(pool, a->cols, sizeof *values);
    if (!values) return false;
    for (int32_t j = 0; j < a->cols; j++) values[j] = NAN;
    bool agree = true;
#pragma omp parallel for schedule(static) reduction(&& : agree) if (limit > 2L * STRETCH)
    for (int64_t k = 0; k < limit; k += STRETCH)
        agree = agree && agree_by_column(a, k, min64(k + STRETCH, limit), values);
    *found = agree ? values : NULL;
    return agree;
}
