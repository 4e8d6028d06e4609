#include "sweep/splitting.h"

#include <string.h>

#include "core/error.h"
#include "core/numeric.h"
#include "matrix/triplets.h"
#include "sweep/pivots.h"

bool have_same_columns(const struct csr *a, int32_t row, int32_t other) {
    int32_t length = csr_row_length(a, row);
    return length == csr_row_length(a, other) &&
           (length == 0 || memcmp(a->indices + a->offsets[row], a->indices + a->offsets[other],
                                  length * sizeof *a->indices) == 0);
}

/* Splits the rows from `first` to `end` around their own columns, and says if they are sorted. */
static inline bool split_block(struct splitting *s, int32_t first, int32_t end, int32_t row) {
    const int32_t *columns = s->a.indices + s->a.offsets[row];
    int32_t length = csr_row_length(&s->a, row), before = 0, after = 0, previous = INT32_MIN;
    bool is_sorted = true;
    for (int32_t k = 0; k < length; previous = columns[k++]) {
        before += columns[k] < first;
        after += columns[k] >= end;
        is_sorted &= columns[k] > previous;
    }
    s->lengths[SIDE_LOWER][row] = before;
    s->lengths[SIDE_UPPER][row] = after;
    return is_sorted;
}

static bool split_rows_alone(struct splitting *s) {
    s->blocks = s->a.rows;
    for (int32_t row = 0; row < s->a.rows; row++)
        if (!split_block(s, row, row + 1, row)) return false;
    return true;
}

static bool split_blocks(struct splitting *s) {
    s->blocks = 0;
    s->is_ragged = false;
    for (int32_t first = 0, end = 0; first < s->a.rows; first = end) {
        int32_t alike = first + 1;
        end = (int32_t)min64((int64_t)first + s->form.block_size, s->a.rows);
        while (alike < end && have_same_columns(&s->a, first, alike)) alike++;
        if (s->form.by_inodes) end = alike;
        s->is_ragged |= alike < end;
        s->starts[s->blocks++] = first;
        if (!split_block(s, first, end, first)) return false;
        for (int32_t row = first + 1; row < alike; row++)
            for (int side = 0; side < SIDES; side++)
                s->lengths[side][row] = s->lengths[side][first];
        for (int32_t row = alike; row < end; row++)
            if (!split_block(s, first, end, row)) return false;
    }
    s->starts[s->blocks] = s->a.rows;
    return true;
}

/* False if some row is not sorted, or repeats a column. */
static bool split(struct splitting *s) {
    return s->starts ? split_blocks(s) : split_rows_alone(s);
}

static bool sort_rows(struct csr *a, struct pool *pool) {
    SCOPED_POOL(scratch);
    struct triplets t = triplets_new(a->rows, a->cols, a->nnz, &scratch);
    lartune_value_type type = a->type;
    if (!t.entries) return false;
    for (int32_t row = 0; row < a->rows; row++)
        for (int64_t k = a->offsets[row]; k < a->offsets[row + 1]; k++)
            triplets_add(&t, row, a->indices[k], csr_value(a, k));
    return csr_from_triplets(&t, pool, a) && csr_set_type(a, type, pool);
}

bool splitting_allows(const struct csr *a, struct sweep_form form) {
    if (a->rows != a->cols)
        return fail("a sweep needs a square matrix, and this one is %d x %d", a->rows, a->cols);
    if (form.block_size < 1 || form.block_size > MAX_BLOCK_SIZE)
        return fail("a block has from 1 to %d rows, and not %d", MAX_BLOCK_SIZE, form.block_size);
    return true;
}

bool splitting_take(const struct csr *a, struct sweep_form form, struct pool *pool,
                    struct splitting *s) {
    if (!splitting_allows(a, form)) return false;
    *s = (struct splitting){.a = *a, .form = form};
    for (int side = 0; side < SIDES; side++)
        s->lengths[side] = pool_take(pool, a->rows, sizeof(int32_t));
    if (form.block_size > 1) s->starts = pool_take(pool, a->rows + 1L, sizeof *s->starts);
    if (pool->failed || (!split(s) && !(sort_rows(&s->a, pool) && split(s)))) return false;
    if (s->blocks == a->rows) s->starts = NULL;
    return !(form.has_pivots[SIDE_LOWER] || form.has_pivots[SIDE_UPPER]) || pivots_invert(s, pool);
}
