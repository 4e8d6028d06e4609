#include "sweep/tiles.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/numeric.h"

enum { TILE_ROWS = 32768, LONGEST_SORTED = 255, ROWS_AHEAD = 12 };
/* A row's key is its depth, whether it is wide, its length, and its place. */
enum { LENGTH_SHIFT = 16, WIDE_SHIFT = 24, DEPTH_SHIFT = 25 };

struct builder {
    const struct side_job *job;
    bool has_pivots;
    /* These have a tile's rows in the sweep's order, renumbered. */
    int64_t starts[TILE_ROWS + 1];
    int32_t depths[TILE_ROWS];
    double pivots[TILE_ROWS];
    uint64_t keys[TILE_ROWS], spare_keys[TILE_ROWS];
    int32_t *columns;
    double *values;
    int64_t wide_entries;
    struct row_group groups[TILE_ROWS];
    /* The side's arrays, from the next tile on. */
    uint16_t *next_place;
    char *next_value;
};

static int32_t callers_row(const struct side_job *job, int32_t row) {
    return job->new_index ? job->setup->row_order[row] : row;
}

/* It is inlined, since a compiler drops a call that only prefetches. */
static inline __attribute__((always_inline)) void
fetch_ahead(const struct side_job *job, int32_t lowest, int32_t rows, int32_t step) {
    const struct splitting *s = job->splitting;
    size_t size = value_size(s->a.type);
    if (!job->new_index || step + 2 * ROWS_AHEAD >= rows) return;
    int32_t later =
        callers_row(job, lowest + in_sweep_order(job->side, step + 2 * ROWS_AHEAD, rows));
    __builtin_prefetch(&s->a.offsets[later]);
    __builtin_prefetch(&s->lengths[job->side][later]);
    if (s->pivots) __builtin_prefetch((const char *)s->pivots + later * size);
    struct half_row h =
        half_row(s, job->side,
                 callers_row(job, lowest + in_sweep_order(job->side, step + ROWS_AHEAD, rows)));
    __builtin_prefetch(h.columns);
    __builtin_prefetch(h.columns + h.length);
    __builtin_prefetch((const char *)s->a.values + h.first * size);
    __builtin_prefetch((const char *)s->a.values + (h.first + h.length) * size);
}

/* The columns are renumbered in a loop of their own, whose misses overlap. */
static void gather_rows(struct builder *b, int32_t lowest, int32_t rows) {
    const struct side_job *job = b->job;
    const struct splitting *s = job->splitting;
    int64_t at = 0;
    for (int32_t step = 0; step < rows; step++) {
        fetch_ahead(job, lowest, rows, step);
        int32_t row = callers_row(job, lowest + in_sweep_order(job->side, step, rows));
        struct half_row h = half_row(s, job->side, row);
        for (int32_t k = 0; k < h.length; k++, at++) {
            b->columns[at] = h.columns[k];
            b->values[at] = -csr_value(&s->a, h.first + k);
        }
        b->starts[step + 1] = at;
        if (b->has_pivots) b->pivots[step] = value_get(s->pivots, s->a.type, row);
    }
    for (int64_t k = 0; job->new_index && k < at; k++)
        b->columns[k] = job->new_index[b->columns[k]];
}

/* Returns the greatest depth, or -1 if a row needs one that comes after it. */
static int32_t make_keys(struct builder *b, int32_t lowest, int32_t rows) {
    enum side side = b->job->side;
    int32_t deepest = 0, sign = side == SIDE_LOWER ? 1 : -1;
    b->wide_entries = 0;
    for (int32_t step = 0; step < rows; step++) {
        int32_t row = lowest + in_sweep_order(side, step, rows), depth = 0, farthest = 0;
        int64_t length = b->starts[step + 1] - b->starts[step];
        b->depths[step] = 0; /* which stands for the rows before the tile */
        for (int64_t k = b->starts[step]; k < b->starts[step + 1]; k++) {
            int32_t distance = sign * (row - b->columns[k]);
            if (distance <= 0) return -1;
            int32_t needed = b->depths[distance <= step ? step - distance : step];
            depth = needed > depth ? needed : depth;
            farthest = distance > farthest ? distance : farthest;
        }
        b->depths[step] = depth + 1;
        deepest = depth > deepest ? depth : deepest;
        b->wide_entries += farthest > NARROW_REACH ? length : 0;
        b->keys[step] = (uint64_t)depth << DEPTH_SHIFT |
                        (uint64_t)(farthest > NARROW_REACH) << WIDE_SHIFT |
                        (uint64_t)min64(length, LONGEST_SORTED) << LENGTH_SHIFT | (uint64_t)step;
    }
    return deepest;
}

static int32_t length_of(const struct builder *b, uint64_t key) {
    return (int32_t)(b->starts[(uint16_t)key + 1] - b->starts[(uint16_t)key]);
}

static int32_t find_groups(struct builder *b, const uint64_t *keys, int32_t rows) {
    int32_t count = 0;
    for (int32_t i = 0; i < rows; i++) {
        int32_t length = length_of(b, keys[i]);
        if (i == 0 || keys[i] >> LENGTH_SHIFT != keys[i - 1] >> LENGTH_SHIFT ||
            length != b->groups[count - 1].length)
            b->groups[count++] = (struct row_group){length, 0, keys[i] >> WIDE_SHIFT & 1};
        b->groups[count - 1].rows++;
    }
    return count;
}

/* Writes at the tile's pointers, and moves them on. */
static void write_bundle(const struct builder *b, struct row_group group, const uint64_t *keys,
                         int64_t count, int32_t rows, struct tile *t) {
    enum side side = b->job->side;
    lartune_value_type type = b->job->splitting->a.type;
    int64_t entries = group.length * count;
    for (int64_t i = 0; i < count; i++) {
        int32_t step = (uint16_t)keys[i], place = in_sweep_order(side, step, rows);
        int32_t origin = t->lowest + place - (side == SIDE_LOWER ? NARROW_REACH : 0);
        const int32_t *columns = b->columns + b->starts[step];
        const double *values = b->values + b->starts[step];
        *t->places++ = (uint16_t)place;
        for (int32_t k = 0; k < group.length; k++) {
            value_set(t->values, type, k * count + i, values[k]);
            if (group.is_wide)
                t->wide[k * count + i] = columns[k];
            else
                t->narrow[k * count + i] = (uint16_t)(columns[k] - origin);
        }
        if (b->has_pivots) value_set(t->values, type, entries + i, b->pivots[step]);
    }
    t->wide += group.is_wide ? entries : 0;
    t->narrow += group.is_wide ? 0 : entries;
    t->values = (char *)t->values + (entries + b->has_pivots * count) * value_size(type);
}

static bool write_tile(struct builder *b, int32_t lowest, int32_t rows, struct tile *tile) {
    struct pool *pool = b->job->pool;
    gather_rows(b, lowest, rows);
    int32_t deepest = make_keys(b, lowest, rows);
    if (deepest < 0) return fail("the ordering moves an entry across the diagonal");
    const uint64_t *keys = sort_by_field(b->keys, b->spare_keys, rows, LENGTH_SHIFT,
                                         (deepest + 1L) << (DEPTH_SHIFT - LENGTH_SHIFT));
    int32_t groups = find_groups(b, keys, rows);
    *tile = (struct tile){lowest,
                          groups,
                          pool_copy(pool, b->groups, groups, sizeof *b->groups),
                          b->next_place,
                          pool_take(pool, b->starts[rows] - b->wide_entries, sizeof *tile->narrow),
                          pool_take(pool, b->wide_entries + WIDE_AHEAD, sizeof *tile->wide),
                          b->next_value};
    if (pool->failed) return false;
    memset(tile->wide + b->wide_entries, 0, WIDE_AHEAD * sizeof *tile->wide);
    struct tile cursor = *tile;
    for (int32_t g = 0; g < groups; g++)
        for (int left = b->groups[g].rows, count = 0; left > 0; left -= count, keys += count) {
            count = left >= BUNDLE ? BUNDLE : 1;
            write_bundle(b, b->groups[g], keys, count, rows, &cursor);
        }
    b->next_place = cursor.places;
    b->next_value = cursor.values;
    return true;
}

static bool make_room(struct builder *b, struct pool *scratch) {
    const struct side_job *job = b->job;
    const struct csr *a = &job->splitting->a;
    int64_t entries = 0, in_tile = 0, most = 0;
    for (int32_t row = 0; row < a->rows; row++) {
        int32_t length = job->splitting->lengths[job->side][callers_row(job, row)];
        in_tile = (row % TILE_ROWS ? in_tile : 0) + length;
        most = max64(most, in_tile);
        entries += length;
    }
    b->starts[0] = 0;
    b->columns = pool_take(scratch, most, sizeof *b->columns);
    b->values = pool_take(scratch, most, sizeof *b->values);
    b->next_place = pool_take(job->pool, a->rows, sizeof *b->next_place);
    b->next_value =
        pool_take(job->pool, entries + (b->has_pivots ? a->rows : 0), value_size(a->type));
    return !scratch->failed && !job->pool->failed;
}

static bool lay_out(const struct side_job *job, struct laid_side *laid) {
    SCOPED_POOL(scratch);
    const struct csr *a = &job->splitting->a;
    struct builder *b = pool_take(&scratch, 1, sizeof *b);
    struct tiles_side t = {job->side, job->splitting->form.has_pivots[job->side],
                           (int32_t)divide_up(a->rows, TILE_ROWS), NULL};
    if (!b || !(t.tiles = pool_take(job->pool, t.count, sizeof *t.tiles))) return false;
    b->job = job;
    b->has_pivots = t.has_pivots;
    if (!make_room(b, &scratch)) return false;
    for (int32_t i = 0; i < t.count; i++) {
        int32_t lowest = in_sweep_order(job->side, i, t.count) * TILE_ROWS;
        if (!write_tile(b, lowest, (int32_t)min64(TILE_ROWS, a->rows - lowest), &t.tiles[i]))
            return false;
        laid->pieces += t.tiles[i].groups;
    }
    laid->loop = LOOP_OF_TYPE(pass_loop, tiles_pass, a->type, job->setup->isa);
    return (laid->layout = pool_copy(job->pool, &t, 1, sizeof t)) != NULL;
}

static bool takes(const struct splitting *s) {
    return !s->starts && !s->must_divide;
}

const struct side_format tiles_format = {
    .takes = takes, .lay_out = lay_out, .can_be_reordered = true};
