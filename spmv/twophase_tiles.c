/* Lays out the two-phase kernel's tiles. */
#include <omp.h>

#include "core/numeric.h"
#include "core/sort.h"
#include "spmv/twophase.h"

/* An entry's key is its column, its row within the block, and its place within that row. */
enum { ROW_SHIFT = 18, COLUMN_SHIFT = 33 };

void twophase_count_tiles(const struct csr *a, const struct twophase_state *s, int64_t block,
                          uint64_t *seen, struct tile_count *tiles) {
    int shift = __builtin_ctz(s->tile_cols);
    int32_t first = (int32_t)(block * s->tile_rows), last = twophase_block_end(s, block);
    for (int32_t i = first; i < last; i++) {
        if (twophase_is_long(s, csr_row_length(a, i))) continue;
        for (int64_t k = a->offsets[i]; k < a->offsets[i + 1]; k++) {
            int32_t column = a->indices[k];
            tiles[column >> shift].entries++;
            tiles[column >> shift].messages += (int64_t)(~seen[column / 64] >> column % 64 & 1);
            seen[column / 64] |= UINT64_C(1) << column % 64;
        }
    }
    for (int64_t k = a->offsets[first]; k < a->offsets[last]; k++) seen[a->indices[k] / 64] = 0;
}

struct layout {
    const struct csr *a;
    const struct codec *codec;
    struct twophase_state *s;
    bool shares;
    /* row_blocks x col_blocks. The counts become each tile's next place in entry_rows and columns.
     */
    struct tile_count *grid;
    int64_t largest_bin;
};

static int64_t padded(int64_t count) {
    return divide_up(count, LANES) * LANES;
}

static bool count(struct layout *l) {
    SCOPED_POOL(scratch);
    const struct twophase_state *s = l->s;
    size_t words = s->cols / 64 + 1;
    uint64_t *seen = pool_take_zeroed(&scratch, words * s->workers, sizeof *seen);
    if (!seen) return false;
#pragma omp parallel for schedule(dynamic) num_threads(s->workers)
    for (int64_t r = 0; r < s->row_blocks; r++)
        twophase_count_tiles(l->a, s, r, seen + words * omp_get_thread_num(),
                             l->grid + r * s->col_blocks);
    struct tile_count total = {0}, *end = l->grid + (int64_t)s->row_blocks * s->col_blocks;
    for (const struct tile_count *tile = l->grid; tile < end; tile++)
        total = (struct tile_count){total.entries + tile->entries, total.messages + tile->messages};
    l->shares = twophase_shares(total);
    for (struct tile_count *tile = l->grid; !l->shares && tile < end; tile++)
        tile->messages = tile->entries;
    return true;
}

/* Each padding message is taken by a padding entry. `next_message` is row_blocks long. */
static void place(struct layout *l, int64_t *next_message) {
    struct twophase_state *s = l->s;
    int64_t entries = 0, messages = 0, tiles = 0;
    for (int64_t r = 0; r < s->row_blocks; r++) {
        s->first_entry[r] = entries;
        s->first_message[r] = next_message[r] = messages;
        for (struct tile_count *t = l->grid + r * s->col_blocks, *end = t + s->col_blocks; t < end;
             t++) {
            int64_t own = t->entries + padded(t->messages) - t->messages;
            t->entries = entries;
            entries += own;
            messages += padded(t->messages);
        }
        entries = padded(entries);
        l->largest_bin = max64(l->largest_bin, entries - s->first_entry[r]);
    }
    s->first_entry[s->row_blocks] = entries;
    s->first_message[s->row_blocks] = messages;
    messages = 0;
    for (int64_t c = 0; c <= s->col_blocks; c++) {
        s->first_tile[c] = tiles;
        s->first_column[c] = messages;
        for (int64_t r = 0; c < s->col_blocks && r < s->row_blocks; r++) {
            int64_t own = padded(l->grid[r * s->col_blocks + c].messages);
            if (own > 0)
                s->tiles[tiles++] = (struct twophase_tile){next_message[r] / LANES, own / LANES};
            l->grid[r * s->col_blocks + c].messages = messages;
            next_message[r] += own;
            messages += own;
        }
    }
}

/* A negative k is padding. */
static inline void put_entry(const struct layout *l, int64_t at, int row, int64_t k) {
    const struct twophase_state *s = l->s;
    s->entry_rows[at] = (uint16_t)row;
    if (s->dictionary)
        codec_write(l->codec, s->values, at, k < 0 ? -0.0 : codec_value(l->codec, k));
    else if (s->values)
        value_set(s->values, l->a->type, at, k < 0 ? 0 : csr_value(l->a, k));
}

static inline void put_in_tile(const struct layout *l, struct tile_count *tiles, int row, int64_t k,
                               int32_t column, bool sends) {
    struct tile_count *tile = &tiles[column >> __builtin_ctz(l->s->tile_cols)];
    if (sends) l->s->columns[tile->messages++] = (uint16_t)(column & (l->s->tile_cols - 1));
    if (sends && l->shares) l->s->advances[tile->entries / LANES] |= 1 << tile->entries % LANES;
    put_entry(l, tile->entries++, row, k);
}

/* `keys` has room for twice the largest bin, if messages are shared. */
static void fill_bin(const struct layout *l, int64_t block, uint64_t *keys) {
    const struct twophase_state *s = l->s;
    const struct csr *a = l->a;
    struct tile_count *tiles = l->grid + block * s->col_blocks;
    const int64_t *offsets = a->offsets + block * s->tile_rows;
    int64_t count = 0, rows = twophase_block_end(s, block) - block * s->tile_rows;
    for (int i = 0; i < rows; i++) {
        if (twophase_is_long(s, offsets[i + 1] - offsets[i])) continue;
        for (int64_t k = offsets[i]; k < offsets[i + 1]; k++) {
            if (l->shares)
                keys[count++] = (uint64_t)a->indices[k] << COLUMN_SHIFT | (uint64_t)i << ROW_SHIFT |
                                (k - offsets[i]);
            else
                put_in_tile(l, tiles, i, k, a->indices[k], true);
        }
    }
    keys = sort_by_field(keys, keys + count, count, COLUMN_SHIFT, s->cols);
    for (int64_t i = 0; i < count; i++) {
        int row = (int)(keys[i] >> ROW_SHIFT) & ((1 << (COLUMN_SHIFT - ROW_SHIFT)) - 1);
        put_in_tile(l, tiles, row, offsets[row] + (int64_t)(keys[i] & ((1 << ROW_SHIFT) - 1)),
                    (int32_t)(keys[i] >> COLUMN_SHIFT),
                    i == 0 || (keys[i] ^ keys[i - 1]) >> COLUMN_SHIFT);
    }
    int64_t end = s->first_entry[block];
    for (int c = 0; c < s->col_blocks; end = tiles[c++].entries)
        while (tiles[c].messages % LANES)
            put_in_tile(l, tiles, s->tile_rows, -1, c * s->tile_cols, true);
    while (end < s->first_entry[block + 1]) put_entry(l, end++, s->tile_rows, -1);
}

bool twophase_build_tiles(const struct csr *a, const struct codec *codec, struct twophase_state *s,
                          struct pool *pool) {
    SCOPED_POOL(scratch);
    size_t size = value_size(a->type), tiles = (size_t)s->row_blocks * s->col_blocks;
    struct layout l = {a, codec, s, false, pool_take_zeroed(&scratch, tiles, sizeof *l.grid), 0};
    int64_t *next_message = pool_take(&scratch, s->row_blocks, sizeof *next_message);
    s->first_tile = pool_take(pool, s->col_blocks + 1L, sizeof *s->first_tile);
    s->first_column = pool_take(pool, s->col_blocks + 1L, sizeof *s->first_column);
    s->tiles = pool_take(pool, tiles, sizeof *s->tiles);
    s->first_entry = pool_take(pool, s->row_blocks + 1L, sizeof *s->first_entry);
    s->first_message = pool_take(pool, s->row_blocks + 1L, sizeof *s->first_message);
    if (scratch.failed || pool->failed || !count(&l)) return false;
    place(&l, next_message);

    int64_t entries = s->first_entry[s->row_blocks], messages = s->first_message[s->row_blocks];
    int threads = (int)max64(1, min64(s->workers, s->row_blocks));
    size_t room = l.shares ? 2 * l.largest_bin : 0;
    uint64_t *keys = pool_take(&scratch, room * threads, sizeof *keys);
    if (codec) s->dictionary = codec_dictionary(codec, pool);
    if (codec) s->values = pool_take(pool, entries, s->dictionary ? 1 : size);
    s->entry_rows = pool_take(pool, entries, sizeof *s->entry_rows);
    s->columns = pool_take(pool, messages, sizeof *s->columns);
    s->messages = pool_take(pool, messages, size);
    if (l.shares) s->advances = pool_take_zeroed(pool, entries / LANES, 1);
    if (!keys || pool->failed) return false;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (int r = 0; r < s->row_blocks; r++) fill_bin(&l, r, keys + room * omp_get_thread_num());
    return true;
}
