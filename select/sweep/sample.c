#include "select/sweep/sample.h"

#include "matrix/permute.h"
#include "select/model/physical.h"

enum { STRETCHES = JUMP_STRETCHES, THOROUGH_STEPS = 1 << 21 };
enum { BRIEF_SAMPLES = 3 }; /* a sweep takes about so many products' time */

struct sampler {
    const struct csr *a;
    const int32_t *old_index, *new_index; /* NULL for the matrix's own order */
    int32_t firsts[STRETCHES], ends[STRETCHES];
    int64_t *offsets, *keys;
    int32_t *indices;
    void *values;
};

static int32_t callers_row(const struct sampler *s, int32_t row) {
    return s->old_index ? s->old_index[row] : row;
}

/* The first row from this one on that starts a diagonal block. */
static int32_t block_start(const struct csr *a, struct sweep_form form, int64_t row) {
    if (row >= a->rows) return a->rows;
    int32_t start = (int32_t)row, origin = form.by_inodes ? start : 0; /* of the equal blocks */
    while (origin > 0 && have_same_columns(a, origin - 1, origin)) origin--;
    while (start < a->rows && (start - origin) % form.block_size &&
           (!form.by_inodes || have_same_columns(a, origin, start)))
        start++;
    return start;
}

/* Returns the entries in them. */
static int64_t place_stretches(struct sampler *s, struct sweep_form form, int64_t steps) {
    const struct csr *a = s->a;
    int64_t rows = divide_up(steps, STRETCHES * steps_in_rows(a, 1)), entries = 0;
    for (int i = 0, end = 0; i < STRETCHES; end = s->ends[i++]) {
        int64_t first = a->rows * (2L * i + 1) / (2L * STRETCHES) - rows / 2;
        bool is_whole = steps >= csr_steps(a);
        s->firsts[i] = is_whole || first <= end ? end : block_start(a, form, first);
        s->ends[i] = is_whole ? a->rows : block_start(a, form, s->firsts[i] + rows);
        for (int32_t row = s->firsts[i]; row < s->ends[i]; row++)
            entries += csr_row_length(a, callers_row(s, row));
    }
    return entries;
}

/* Sorts the row, and sums its duplicates. */
static void copy_row(const struct sampler *s, int32_t row, int32_t place) {
    const struct csr *a = s->a;
    int64_t first = a->offsets[callers_row(s, row)], at = s->offsets[place];
    int32_t length = csr_row_length(a, callers_row(s, row));
    bool is_sorted = true;
    for (int32_t k = 0; k < length; k++) {
        int32_t column = a->indices[first + k];
        s->keys[k] = (int64_t)(s->new_index ? s->new_index[column] : column) << 32 | k;
        is_sorted &= k == 0 || s->keys[k] > s->keys[k - 1];
    }
    if (!is_sorted) sort_int64(s->keys, length);
    for (int32_t k = 0; k < length; k++) {
        double value = csr_value(a, first + (s->keys[k] & INT32_MAX));
        if (k > 0 && s->keys[k] >> 32 == s->keys[k - 1] >> 32)
            value += value_get(s->values, a->type, --at);
        s->indices[at] = (int32_t)(s->keys[k] >> 32) - (row - place);
        value_set(s->values, a->type, at++, value);
    }
    s->offsets[place + 1] = at;
}

static bool copy_stretches(struct sampler *s, int64_t entries, struct pool *pool,
                           struct csr *copy) {
    SCOPED_POOL(scratch);
    int32_t rows = 0;
    for (int i = 0; i < STRETCHES; i++) rows += s->ends[i] - s->firsts[i];
    s->keys = pool_take(&scratch, entries, sizeof *s->keys);
    s->offsets = pool_take(pool, rows + 1L, sizeof *s->offsets);
    s->indices = pool_take(pool, entries, sizeof *s->indices);
    s->values = pool_take(pool, entries, value_size(s->a->type));
    if (!s->keys || !s->offsets || !s->indices || !s->values ||
        (s->old_index && !(s->new_index = permutation_invert(s->old_index, s->a->rows, &scratch))))
        return false;
    s->offsets[0] = 0;
    for (int32_t i = 0, place = 0; i < STRETCHES; i++)
        for (int32_t row = s->firsts[i]; row < s->ends[i]; row++) copy_row(s, row, place++);
    *copy =
        (struct csr){rows, rows, s->offsets[rows], s->offsets, s->indices, s->values, s->a->type};
    return true;
}

struct sweep_sample *sweep_sample_take(const struct tuning *t, const int32_t *old_index,
                                       struct sweep_form form, struct pool *pool) {
    const struct csr *a = t->a;
    struct sweep_sample *sample = pool_take(pool, 1, sizeof *sample);
    struct sampler s = {.a = a, .old_index = old_index};
    struct csr copy;
    int64_t steps = t->request->is_brief ? BRIEF_SAMPLES * brief_sample_steps(a) : THOROUGH_STEPS;
    if (!sample || !splitting_allows(a, form) ||
        !copy_stretches(&s, a->rows ? place_stretches(&s, form, steps) : 0, pool, &copy))
        return NULL;
    if (!splitting_take(&copy, form, pool, &sample->splitting)) {
        if (error_status() == LARTUNE_INVALID_INPUT) /* its row would be the sample's */
            error_set(LARTUNE_INVALID_INPUT, "a diagonal block is missing or singular");
        return NULL;
    }
    sample->scale = ratio((double)csr_steps(a), (double)csr_steps(&copy));
    copy.cols = a->cols;
    sample->reads = reads_from_jumps(&copy, copy.nnz);
    return sample;
}
