/* Lays out the two-phase kernel's tiles. */
#include <string.h>

#include "core/numeric.h"
#include "core/sort.h"
#include "spmv/twophase/twophase.h"

/* An entry's key is its column, its row within the block, and its place within that row. */
enum { ROW_SHIFT = 18, COLUMN_SHIFT = 33 };

void twophase_count_tiles(const struct csr *a, const struct twophase_state *s, int64_t block,
                          uint64_t *seen, int64_t *entries, int64_t *messages) {
    int shift = __builtin_ctz(s->messages.block_cols);
    int32_t first = (int32_t)(block * s->tile_rows), last = twophase_block_end(s, block);
    for (int32_t i = first; i < last; i++) {
        if (twophase_is_long(s, csr_row_length(a, i))) continue;
        for (int64_t k = a->offsets[i]; k < a->offsets[i + 1]; k++) {
            int32_t column = a->indices[k];
            entries[column >> shift]++;
            messages[column >> shift] += (int64_t)(~seen[column / 64] >> column % 64 & 1);
            seen[column / 64] |= UINT64_C(1) << column % 64;
        }
    }
    for (int64_t k = a->offsets[first]; k < a->offsets[last]; k++) seen[a->indices[k] / 64] = 0;
}

double twophase_message_share(const int64_t *entries, const int64_t *messages, int64_t tiles) {
    double all_entries = 0, all_messages = 0;
    for (int64_t t = 0; t < tiles; t++) {
        all_entries += (double)entries[t];
        all_messages += (double)messages[t];
    }
    return all_messages < 0.9 * all_entries ? all_messages / all_entries : 1;
}

struct tile_builder {
    const struct csr *a;
    const struct codec *codec;
    struct twophase_state *s;
    bool shares;
    /* bins x col_blocks. The counts become each tile's next place in entry_rows and in columns. */
    int64_t *entries, *messages;
    uint64_t *scratch; /* workers x room */
    size_t room;
};

static void count_bin(const void *state, const struct operands *unused, int bin, int worker) {
    (void)unused;
    const struct tile_builder *l = state;
    int64_t first = (int64_t)bin * l->s->messages.col_blocks;
    twophase_count_tiles(l->a, l->s, bin, l->scratch + l->room * worker, l->entries + first,
                         l->messages + first);
}

static bool count(struct tile_builder *l, struct split split) {
    SCOPED_POOL(scratch);
    int64_t tiles = (int64_t)l->s->messages.bins * l->s->messages.col_blocks;
    l->room = l->a->cols / 64 + 1;
    l->scratch = pool_take_zeroed(&scratch, l->room * split.workers, sizeof *l->scratch);
    if (!l->scratch) return false;
    run_parts(split, count_bin, l, NULL);
    l->shares = twophase_message_share(l->entries, l->messages, tiles) < 1;
    if (!l->shares) memcpy(l->messages, l->entries, tiles * sizeof *l->entries);
    return true;
}

/* The entries that pad a bin take its last message again. So that one is made padding too. */
static void end_bins_with_padding(const struct tile_builder *l) {
    const struct messages *m = &l->s->messages;
    for (int64_t bin = 1; bin <= m->bins; bin++) {
        l->entries[bin * m->col_blocks - 1]++;
        l->messages[bin * m->col_blocks - 1]++;
    }
}

/* Each padding message is taken by a padding entry. Returns the entries of the largest bin. */
static int64_t place_entries(const struct tile_builder *l) {
    const struct twophase_state *s = l->s;
    int64_t entries = 0, largest = 0;
    for (int64_t bin = 0, t = 0; bin < s->messages.bins; bin++) {
        s->first_entry[bin] = entries;
        for (int c = 0; c < s->messages.col_blocks; c++, t++) {
            int64_t own = l->entries[t] + whole_groups(l->messages[t]) - l->messages[t];
            l->entries[t] = entries;
            entries += own;
        }
        entries = whole_groups(entries);
        largest = max64(largest, entries - s->first_entry[bin]);
    }
    s->first_entry[s->messages.bins] = entries;
    return largest;
}

/* A negative k is padding. */
static inline void put_entry(const struct tile_builder *l, int64_t at, int row, int64_t k) {
    l->s->entry_rows[at] = (uint16_t)row;
    weights_write(&l->s->weights, l->codec, at, k);
}

static inline void put_in_tile(const struct tile_builder *l, int64_t first_tile, int row, int64_t k,
                               int32_t column, bool sends) {
    int64_t at = l->entries[first_tile + messages_block_of(&l->s->messages, column)]++;
    if (sends) messages_add(&l->s->messages, l->messages + first_tile, column);
    if (sends && l->shares) l->s->advances[at / LANES] |= 1 << at % LANES;
    put_entry(l, at, row, k);
}

static void pad_tile(const struct tile_builder *l, int64_t tile) {
    const struct twophase_state *s = l->s;
    int64_t at = l->entries[tile]++;
    s->messages.columns[l->messages[tile]++] = (uint16_t)s->messages.block_cols;
    if (l->shares) s->advances[at / LANES] |= 1 << at % LANES;
    put_entry(l, at, s->tile_rows, -1);
}

/* The worker's scratch has room for twice the largest bin, if messages are shared. */
static void fill_bin(const void *state, const struct operands *unused, int bin, int worker) {
    (void)unused;
    const struct tile_builder *l = state;
    const struct twophase_state *s = l->s;
    const struct csr *a = l->a;
    uint64_t *keys = l->scratch + l->room * worker;
    int64_t block = bin, tiles = block * s->messages.col_blocks;
    if (l->shares)
        memset(s->advances + s->first_entry[bin] / LANES, 0,
               (s->first_entry[bin + 1] - s->first_entry[bin]) / LANES);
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
    keys = sort_by_field(keys, keys + count, count, COLUMN_SHIFT, s->messages.cols);
    for (int64_t i = 0; i < count; i++) {
        int row = (int)(keys[i] >> ROW_SHIFT) & ((1 << (COLUMN_SHIFT - ROW_SHIFT)) - 1);
        put_in_tile(l, tiles, row, offsets[row] + (int64_t)(keys[i] & ((1 << ROW_SHIFT) - 1)),
                    (int32_t)(keys[i] >> COLUMN_SHIFT),
                    i == 0 || (keys[i] ^ keys[i - 1]) >> COLUMN_SHIFT);
    }
    int64_t end = s->first_entry[block];
    if (l->shares) pad_tile(l, tiles + s->messages.col_blocks - 1);
    for (int c = 0; c < s->messages.col_blocks; end = l->entries[tiles + c++])
        while (l->messages[tiles + c] % LANES) pad_tile(l, tiles + c);
    while (end < s->first_entry[block + 1]) put_entry(l, end++, s->tile_rows, -1);
}

bool twophase_build_tiles(const struct codec *codec, const struct kernel_setup *setup,
                          struct twophase_state *s, struct pool *pool) {
    SCOPED_POOL(scratch);
    const struct csr *a = codec->a;
    size_t size = value_size(a->type), tiles = (size_t)s->messages.bins * s->messages.col_blocks;
    struct split split = {s->messages.bins, (int)max64(1, min64(s->workers, s->messages.bins))};
    struct tile_builder l = {.a = a,
                             codec,
                             s,
                             .entries = pool_take_zeroed(&scratch, tiles, sizeof *l.entries),
                             .messages = pool_take_zeroed(&scratch, tiles, sizeof *l.messages)};
    s->first_entry = pool_take(pool, s->messages.bins + 1L, sizeof *s->first_entry);
    if (scratch.failed || pool->failed || !count(&l, split)) return false;
    if (l.shares) end_bins_with_padding(&l);
    int64_t largest_bin = place_entries(&l), entries = s->first_entry[s->messages.bins];
    if (!messages_lay_out(&s->messages, l.messages, pool)) return false;

    l.room = l.shares ? 2 * largest_bin : 0;
    l.scratch = pool_take(&scratch, l.room * split.workers, sizeof *l.scratch);
    weights_take(a, setup, entries, &s->weights, pool);
    s->entry_rows = pool_take(pool, entries, sizeof *s->entry_rows);
    s->messages.values = pool_take(pool, s->messages.first_in_bin[s->messages.bins], size);
    if (l.shares) s->advances = pool_take(pool, entries / LANES, 1);
    if (scratch.failed || pool->failed) return false;
    run_parts(split, fill_bin, &l, NULL);
    return true;
}
