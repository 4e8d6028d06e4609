#include "sweep/slices.h"

#include "core/error.h"
#include "core/inline.h"
#include "core/numeric.h"
#include "kernel/store.h"

enum { BATCH_ROWS = 512, ROWS_AHEAD = 16 };

struct builder {
    const struct side_job *job;
    struct slices_side laid;
    struct store value_store, column_store;
    /* A batch of rows, from this step of the sweep on. Their columns are renumbered. */
    int32_t first_step, rows;
    int64_t starts[BATCH_ROWS + 1], firsts[BATCH_ROWS]; /* in `columns`, and in the matrix */
    int32_t *columns;
    int64_t room; /* in that */
};

static int32_t row_at(const struct builder *b, int32_t place) {
    return in_sweep_order(b->laid.side, b->first_step + place, b->laid.rows);
}

static int32_t callers_row(const struct builder *b, int32_t place) {
    return b->job->new_index ? b->job->setup->row_order[row_at(b, place)] : row_at(b, place);
}

/* The rows lie anywhere in the matrix. So each loop here is short, and its misses overlap. */
static bool take_batch(struct builder *b, int32_t step, struct pool *scratch) {
    const struct splitting *s = b->job->splitting;
    size_t size = value_size(s->a.type);
    b->first_step = step;
    b->rows = (int32_t)min64(BATCH_ROWS, s->a.rows - step);
    for (int32_t place = 0; place < b->rows; place++) {
        struct half_row h = half_row(s, b->laid.side, callers_row(b, place));
        b->firsts[place] = h.first;
        b->starts[place + 1] = b->starts[place] + h.length;
    }
    if (b->starts[b->rows] >= b->room) {
        b->room = 2 * b->starts[b->rows] + 1;
        if (!(b->columns = pool_take(scratch, b->room, sizeof *b->columns))) return false;
    }
    for (int32_t place = 0; place < b->rows; place++) {
        int64_t first = b->firsts[place], length = b->starts[place + 1] - b->starts[place];
        int64_t later = b->firsts[min64(place + ROWS_AHEAD, b->rows - 1)];
        __builtin_prefetch(s->a.indices + later);
        __builtin_prefetch(s->a.indices + min64(later + length, s->a.nnz));
        __builtin_prefetch((const char *)s->a.values + first * size);
        __builtin_prefetch((const char *)s->a.values + (first + length) * size);
        if (b->laid.has_pivots)
            __builtin_prefetch((const char *)s->pivots + callers_row(b, place) * size);
        for (int64_t k = 0; k < length; k++)
            b->columns[b->starts[place] + k] = s->a.indices[first + k];
    }
    for (int64_t k = 0; b->job->new_index && k < b->starts[b->rows]; k++)
        b->columns[k] = b->job->new_index[b->columns[k]];
    return true;
}

struct extent {
    int32_t least, most, slots;
    int64_t entries;
};

static struct extent extent_of(const struct builder *b, int32_t place, int32_t rows) {
    struct extent e = {INT32_MAX, INT32_MIN, .entries = b->starts[place + rows] - b->starts[place]};
    for (int64_t k = b->starts[place]; k < b->starts[place + rows]; k++) {
        e.least = b->columns[k] < e.least ? b->columns[k] : e.least;
        e.most = b->columns[k] > e.most ? b->columns[k] : e.most;
    }
    for (int32_t i = place; i < place + rows; i++)
        e.slots = (int32_t)max64(e.slots, b->starts[i + 1] - b->starts[i]);
    return e;
}

/* Whether all those columns are solved before the row at this place. */
static bool precedes(const struct builder *b, struct extent e, int32_t place) {
    return b->laid.side == SIDE_LOWER ? e.most < row_at(b, place) : e.least > row_at(b, place);
}

struct slice_room {
    void *values, *columns;
    int64_t origin; /* of narrow columns, or -1 */
};

ALWAYS_INLINE void write_rows(const struct builder *b, int32_t place, int32_t rows, int64_t slots,
                              lartune_value_type type, struct slice_room to) {
    const struct splitting *s = b->job->splitting;
    for (int32_t lane = 0; lane < rows; lane++) {
        int32_t at = place + in_sweep_order(b->laid.side, lane, rows), row = row_at(b, at);
        int64_t length = b->starts[at + 1] - b->starts[at], first = b->firsts[at];
        const int32_t *columns = b->columns + b->starts[at];
        for (int64_t k = 0; k < slots; k++) {
            int32_t column = k < length ? columns[k] : row;
            value_set(to.values, type, k * rows + lane,
                      k < length ? -value_get(s->a.values, type, first + k) : 0);
            if (to.origin < 0)
                ((int32_t *)to.columns)[k * rows + lane] = column;
            else
                ((uint16_t *)to.columns)[k * rows + lane] = (uint16_t)(column - to.origin);
        }
        if (b->laid.has_pivots)
            value_set(to.values, type, slots * rows + lane,
                      value_get(s->pivots, type, callers_row(b, at)));
    }
}

/* Returns the rows that it took, or 0 on failure. */
static int32_t write_slice(struct builder *b, int32_t place) {
    lartune_value_type type = b->job->splitting->a.type;
    int32_t rows = b->rows - place >= LANES ? LANES : 1;
    struct extent e = extent_of(b, place, rows);
    if (!precedes(b, e, place) || (int64_t)e.slots * rows > 2 * (e.entries + 2L * rows))
        e = extent_of(b, place, rows = 1);
    if (!precedes(b, e, place)) return fail("the ordering moves an entry across the diagonal");
    int64_t origin =
        narrow_origin(b->laid.side, min64(row_at(b, place), row_at(b, place + rows - 1)));
    bool is_narrow = rows > 1 && e.least >= origin && e.most <= origin + UINT16_MAX;
    size_t value_bytes = ((size_t)e.slots + b->laid.has_pivots) * rows * value_size(type);
    size_t column_bytes = (size_t)e.slots * rows * (is_narrow ? sizeof(uint16_t) : sizeof(int32_t));
    struct slice_room room = {store_room(&b->value_store, value_bytes),
                              store_room(&b->column_store, column_bytes), is_narrow ? origin : -1};
    if (!room.values || !room.columns) return 0;
    if (type == LARTUNE_F64 && rows == LANES)
        write_rows(b, place, LANES, e.slots, LARTUNE_F64, room);
    else
        write_rows(b, place, rows, e.slots, type, room);
    b->laid.slices[b->laid.count++] = (struct sweep_slice){
        store_keep(&b->value_store, value_bytes), store_keep(&b->column_store, column_bytes),
        e.slots, rows == 1, is_narrow};
    return rows;
}

static bool lay_out(const struct side_job *job, struct laid_side *laid) {
    SCOPED_POOL(scratch);
    const struct csr *a = &job->splitting->a;
    struct builder *b = pool_take_zeroed(&scratch, 1, sizeof *b);
    if (!b) return false;
    struct slices_side *side = &b->laid;
    *side = (struct slices_side){job->side, job->splitting->form.has_pivots[job->side], a->rows,
                                 .slices = pool_take(&scratch, a->rows, sizeof *side->slices)};
    if (!side->slices) return false;
    b->job = job;
    b->value_store.pool = b->column_store.pool = job->pool;
    for (int32_t step = 0, rows = 0; step < a->rows; step += rows) {
        if (min64(step + (int64_t)LANES, a->rows) > b->first_step + b->rows &&
            !take_batch(b, step, &scratch))
            return false;
        if (!(rows = write_slice(b, step - b->first_step))) return false;
        laid->links += rows == 1 ? 1 + side->slices[side->count - 1].slots / LANES : 0;
    }
    laid->pieces = side->count;
    side->slices = pool_copy(job->pool, side->slices, side->count, sizeof *side->slices);
    laid->loop = LOOP_OF_TYPE(pass_loop, slices_pass, a->type, job->setup->isa);
    laid->layout = pool_copy(job->pool, side, 1, sizeof *side);
    return !job->pool->failed;
}

const struct side_format slices_format = {
    .takes = has_plain_pivots, .lay_out = lay_out, .is_reordered = true};
