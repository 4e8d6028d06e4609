#include "sweep/pivots.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/inline.h"

bool fail_on_diagonal(int32_t row, const char *fault) {
    return fail("the diagonal is %s in row %d, counting from 0", fault, row);
}

static int64_t diagonal_entry(const struct splitting *s, int32_t row) {
    return s->a.offsets[row] + s->lengths[SIDE_LOWER][row];
}

static int64_t after_diagonal(const struct splitting *s, int32_t row) {
    return s->a.offsets[row + 1] - s->lengths[SIDE_UPPER][row];
}

static bool invert_rows(struct splitting *s) {
    const struct csr *a = &s->a;
    for (int32_t row = 0; row < a->rows; row++) {
        int64_t k = diagonal_entry(s, row);
        if (k == after_diagonal(s, row)) return fail_on_diagonal(row, "missing");
        double pivot = csr_value(a, k);
        if (pivot == 0) return fail_on_diagonal(row, "zero");
        if (!s->form.inverted_pivots) {
            pivot = 1 / pivot;
            s->must_divide |= a->type == LARTUNE_F64 ? !isnormal(pivot) : !isnormal((float)pivot);
        }
        value_set(s->pivots, a->type, row, pivot);
    }
    for (int32_t row = 0; s->must_divide && row < a->rows; row++)
        value_set(s->pivots, a->type, row, csr_value(a, diagonal_entry(s, row)));
    return true;
}

static inline void swap(double *a, double *b) {
    double kept = *a;
    *a = *b;
    *b = kept;
}

/* Gauss-Jordan elimination in place, with partial pivoting. m is by rows. */
ALWAYS_INLINE bool invert(double *m, int64_t n) {
    int64_t swapped[MAX_BLOCK_SIZE];
    for (int64_t k = 0; k < n; k++) {
        int64_t best = k;
        for (int64_t i = k + 1; i < n; i++)
            if (fabs(m[i * n + k]) > fabs(m[best * n + k])) best = i;
        if (m[best * n + k] == 0) return false;
        swapped[k] = best;
        for (int64_t j = 0; best != k && j < n; j++) swap(&m[k * n + j], &m[best * n + j]);
        double reciprocal = 1 / m[k * n + k];
        m[k * n + k] = 1;
        for (int64_t j = 0; j < n; j++) m[k * n + j] *= reciprocal;
        for (int64_t i = 0; i < n; i++) {
            if (i == k) continue;
            double multiplier = m[i * n + k];
            m[i * n + k] = 0;
            for (int64_t j = 0; j < n; j++) m[i * n + j] -= multiplier * m[k * n + j];
        }
    }
    for (int64_t k = n - 1; k >= 0; k--)
        for (int64_t i = 0; swapped[k] != k && i < n; i++)
            swap(&m[i * n + k], &m[i * n + swapped[k]]);
    return true;
}

/* The usual sizes are unrolled, since a Newton step inverts every block again. */
static bool invert_any(double *m, int64_t n) {
    return n == 3 ? invert(m, 3) : n == 4 ? invert(m, 4) : invert(m, n);
}

static bool invert_block(const struct splitting *s, int32_t block, double *m) {
    const struct csr *a = &s->a;
    int32_t first = s->starts[block];
    int64_t n = s->starts[block + 1] - first;
    memset(m, 0, n * n * sizeof *m);
    for (int32_t i = 0; i < n; i++)
        for (int64_t k = diagonal_entry(s, first + i); k < after_diagonal(s, first + i); k++)
            m[i * n + a->indices[k] - first] = csr_value(a, k);
    if (!s->form.inverted_pivots && !invert_any(m, n))
        return fail("the diagonal block of rows %d to %d is singular, counting from 0", first,
                    s->starts[block + 1] - 1);
    for (int64_t j = 0, at = s->pivot_starts[block]; j < n; j++)
        for (int64_t i = 0; i < n; i++) value_set(s->pivots, a->type, at++, m[i * n + j]);
    return true;
}

bool pivots_invert(struct splitting *s, struct pool *pool) {
    SCOPED_POOL(scratch);
    size_t size = value_size(s->a.type), widest = s->form.block_size;
    if (!s->starts) return (s->pivots = pool_take(pool, s->a.rows, size)) && invert_rows(s);
    double *m = pool_take(&scratch, widest * widest, sizeof *m);
    s->pivot_starts = pool_take(pool, s->blocks + 1L, sizeof *s->pivot_starts);
    if (!m || !s->pivot_starts) return false;
    s->pivot_starts[0] = 0;
    for (int32_t block = 0; block < s->blocks; block++) {
        int64_t n = s->starts[block + 1] - s->starts[block];
        s->pivot_starts[block + 1] = s->pivot_starts[block] + n * n;
    }
    if (!(s->pivots = pool_take(pool, s->pivot_starts[s->blocks], size))) return false;
    for (int32_t block = 0; block < s->blocks; block++)
        if (!invert_block(s, block, m)) return false;
    return true;
}
