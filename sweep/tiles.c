#include "sweep/tiles.h"

#include <stdlib.h>
#include <string.h>

#include "core/numeric.h"

enum { TILE_ROWS = 32768, LONGEST_SORTED = 255 };
/* A row's key is its depth, whether it is wide, its length, and its place. */
enum { LENGTH_SHIFT = 16, WIDE_SHIFT = 24, DEPTH_SHIFT = 25 };

struct builder {
    const struct side_job *job;
    bool has_pivots;
    int32_t lowest, rows; /* of the tile in hand */
    int64_t narrow_entries, wide_entries;
    int32_t depths[TILE_ROWS]; /* in the sweep's order */
    uint64_t keys[TILE_ROWS], spare_keys[TILE_ROWS];
    struct row_group groups[TILE_ROWS];
    /* The side's arrays, from the next tile on. */
    uint16_t *next_place;
    char *next_value;
};

/* A key ends in its row's step. */
static int32_t row_of(const struct builder *b, uint64_t key) {
    return b->lowest + in_sweep_order(b->job->side, (uint16_t)key, b->rows);
}

/* Returns the greatest depth. */
static int32_t make_keys(struct builder *b) {
    int32_t deepest = 0;
    b->narrow_entries = b->wide_entries = 0;
    for (int32_t step = 0; step < b->rows; step++) {
        int32_t row = row_of(b, step), depth = 0, farthest = 0;
        struct half_row h = half_row(b->job->splitting, b->job->side, row);
        b->depths[step] = 0; /* which stands for the rows before the tile */
        for (int32_t k = 0; k < h.length; k++) {
            int32_t distance = abs(row - h.columns[k]);
            int32_t needed = b->depths[distance <= step ? step - distance : step];
            depth = needed > depth ? needed : depth;
            farthest = distance > farthest ? distance : farthest;
        }
        b->depths[step] = depth + 1;
        deepest = depth > deepest ? depth : deepest;
        *(farthest > NARROW_REACH ? &b->wide_entries : &b->narrow_entries) += h.length;
        b->keys[step] = (uint64_t)depth << DEPTH_SHIFT |
                        (uint64_t)(farthest > NARROW_REACH) << WIDE_SHIFT |
                        (uint64_t)min64(h.length, LONGEST_SORTED) << LENGTH_SHIFT | (uint64_t)step;
    }
    return deepest;
}

static int32_t find_groups(struct builder *b, const uint64_t *keys) {
    int32_t count = 0;
    for (int32_t i = 0; i < b->rows; i++) {
        int32_t length = b->job->splitting->lengths[b->job->side][row_of(b, keys[i])];
        if (i == 0 || keys[i] >> LENGTH_SHIFT != keys[i - 1] >> LENGTH_SHIFT ||
            length != b->groups[count - 1].length)
            b->groups[count++] = (struct row_group){length, 0, keys[i] >> WIDE_SHIFT & 1};
        b->groups[count - 1].rows++;
    }
    return count;
}

/* Writes at the tile's pointers, and moves them on. */
static void write_bundle(const struct builder *b, struct row_group group, const uint64_t *keys,
                         int64_t count, struct tile *t) {
    const struct splitting *s = b->job->splitting;
    lartune_value_type type = s->a.type;
    int64_t entries = group.length * count;
    for (int64_t i = 0; i < count; i++) {
        int32_t row = row_of(b, keys[i]),
                origin = row - (b->job->side == SIDE_LOWER ? NARROW_REACH : 0);
        struct half_row h = half_row(s, b->job->side, row);
        *t->places++ = (uint16_t)(row - b->lowest);
        for (int32_t k = 0; k < group.length; k++) {
            value_set(t->values, type, k * count + i, -value_get(s->a.values, type, h.first + k));
            if (group.is_wide)
                t->wide[k * count + i] = h.columns[k];
            else
                t->narrow[k * count + i] = (uint16_t)(h.columns[k] - origin);
        }
        if (b->has_pivots) value_set(t->values, type, entries + i, value_get(s->pivots, type, row));
    }
    t->wide += group.is_wide ? entries : 0;
    t->narrow += group.is_wide ? 0 : entries;
    t->values = (char *)t->values + (entries + b->has_pivots * count) * value_size(type);
}

static bool write_tile(struct builder *b, struct tile *tile) {
    struct pool *pool = b->job->pool;
    const uint64_t *keys = sort_by_field(b->keys, b->spare_keys, b->rows, LENGTH_SHIFT,
                                         (make_keys(b) + 1L) << (DEPTH_SHIFT - LENGTH_SHIFT));
    int32_t groups = find_groups(b, keys);
    *tile = (struct tile){b->lowest,
                          groups,
                          pool_copy(pool, b->groups, groups, sizeof *b->groups),
                          b->next_place,
                          pool_take(pool, b->narrow_entries, sizeof *tile->narrow),
                          pool_take(pool, b->wide_entries + WIDE_AHEAD, sizeof *tile->wide),
                          b->next_value};
    if (pool->failed) return false;
    memset(tile->wide + b->wide_entries, 0, WIDE_AHEAD * sizeof *tile->wide);
    struct tile cursor = *tile;
    for (int32_t g = 0; g < groups; g++)
        for (int left = b->groups[g].rows, count = 0; left > 0; left -= count, keys += count) {
            count = left >= BUNDLE ? BUNDLE : 1;
            write_bundle(b, b->groups[g], keys, count, &cursor);
        }
    b->next_place = cursor.places;
    b->next_value = cursor.values;
    return true;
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
    b->next_place = pool_take(job->pool, a->rows, sizeof *b->next_place);
    b->next_value =
        pool_take(job->pool, laid->entries + (t.has_pivots ? a->rows : 0), value_size(a->type));
    if (job->pool->failed) return false;
    for (int32_t i = 0; i < t.count; i++) {
        b->lowest = in_sweep_order(job->side, i, t.count) * TILE_ROWS;
        b->rows = (int32_t)min64(TILE_ROWS, a->rows - b->lowest);
        if (!write_tile(b, &t.tiles[i])) return false;
        laid->pieces += t.tiles[i].groups;
    }
    laid->loop = LOOP_OF_TYPE(pass_loop, tiles_pass, a->type, job->setup->isa);
    return (laid->layout = pool_copy(job->pool, &t, 1, sizeof t)) != NULL;
}

const struct side_format tiles_format = {.takes = has_plain_pivots, .lay_out = lay_out};
