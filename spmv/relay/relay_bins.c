/* Cuts the relay's tiles into bins, and gives each entry its place in one. */
#include <string.h>

#include "core/numeric.h"
#include "spmv/relay/relay.h"

/* The columns that a bin has been sent, by open addressing. */
struct column_set {
    int32_t *columns; /* -1 when free */
    uint16_t *places;
    int bits;
};

static struct column_set *sets_new(int length, int count, struct pool *pool) {
    int bits = 1;
    while (1 << bits < 3 * (length + TILE_STEPS)) bits++;
    struct column_set *sets = pool_take(pool, count, sizeof *sets);
    for (int i = 0; sets && i < count; i++)
        sets[i] = (struct column_set){pool_take(pool, 1UL << bits, sizeof(int32_t)),
                                      pool_take(pool, 1UL << bits, sizeof(uint16_t)), bits};
    return pool->failed ? NULL : sets;
}

static void set_clear(const struct column_set *set) {
    memset(set->columns, -1, sizeof *set->columns << set->bits);
}

static inline uint32_t set_add(const struct column_set *set, int32_t column, bool *is_new) {
    uint32_t at = (uint32_t)column * 0x9e3779b1U >> (32 - set->bits);
    while (set->columns[at] != column && set->columns[at] >= 0)
        at = (at + 1) & ((1U << set->bits) - 1);
    *is_new = set->columns[at] < 0;
    set->columns[at] = column;
    return at;
}

double relay_sampled_messages(const struct csr *a, int length, int64_t bins) {
    SCOPED_POOL(scratch);
    const struct column_set *set = sets_new(length, 1, &scratch);
    uint8_t *in_block = pool_take(&scratch, a->cols / RELAY_BLOCK_COLS + 1, sizeof *in_block);
    if (scratch.failed) return 1;
    double sum = 0;
    for (int64_t i = 0; i < bins; i++) {
        int64_t first = a->nnz / bins * i, k = first, distinct = 0, groups = 0;
        set_clear(set);
        memset(in_block, 0, a->cols / RELAY_BLOCK_COLS + 1);
        for (int64_t end = min64(first + 16L * length, a->nnz); k < end && distinct < length; k++) {
            bool is_new = false;
            set_add(set, a->indices[k], &is_new);
            distinct += is_new;
            groups += is_new && in_block[a->indices[k] / RELAY_BLOCK_COLS]++ % LANES == 0;
        }
        sum += ratio((double)(groups * LANES), (double)(k - first));
    }
    return sum / (double)bins;
}

struct bin_builder {
    const struct csr *a;
    struct relay_state *s;
    int length;
    struct column_set *sets; /* workers */
    /* Until the bins are counted, each part has room for as many as it could need. */
    int32_t *first_room;  /* parts + 1 */
    int64_t *first_tiles; /* rooms */
    int64_t *counts;      /* rooms x col_blocks; then bins x col_blocks, as messages_lay_out's */
    uint16_t *offsets;    /* bins x col_blocks: each tile's next place in its bin */
};

/* Leaves the part's number of bins in first_bin[part + 1]. */
static void cut_bins(const void *state, const struct operands *unused, int part, int worker) {
    (void)unused;
    const struct bin_builder *l = state;
    const struct merbit_state *m = &l->s->merbit;
    const struct column_set set = l->sets[worker];
    int64_t room = l->first_room[part], end = merbit_first_tile(m, part + 1);
    for (int64_t tile = merbit_first_tile(m, part); tile < end; room++) {
        int64_t *counts = l->counts + room * l->s->messages.col_blocks;
        l->first_tiles[room] = tile;
        set_clear(&set);
        for (int distinct = 0; tile < end && distinct < l->length; tile++) {
            for (int64_t k = m->tiles[tile].first_entry; k < m->tiles[tile + 1].first_entry; k++) {
                bool is_new = false;
                set_add(&set, l->a->indices[k], &is_new);
                counts[l->a->indices[k] / RELAY_BLOCK_COLS] += is_new;
                distinct += is_new;
            }
        }
    }
    l->s->first_bin[part + 1] = (int32_t)(room - l->first_room[part]);
}

static void fill_bins(const void *state, const struct operands *unused, int part, int worker) {
    (void)unused;
    const struct bin_builder *l = state;
    const struct relay_state *s = l->s;
    const struct column_set set = l->sets[worker];
    for (int64_t bin = s->first_bin[part]; bin < s->first_bin[part + 1]; bin++) {
        int64_t *next = l->counts + bin * s->messages.col_blocks;
        uint16_t *offsets = l->offsets + bin * s->messages.col_blocks;
        int64_t end = s->merbit.tiles[s->first_tile[bin + 1]].first_entry;
        set_clear(&set);
        for (int64_t k = s->merbit.tiles[s->first_tile[bin]].first_entry; k < end; k++) {
            bool is_new = false;
            int32_t column = l->a->indices[k];
            uint32_t at = set_add(&set, column, &is_new);
            if (is_new) {
                set.places[at] = offsets[column / RELAY_BLOCK_COLS]++;
                messages_add(&s->messages, next, column);
            }
            s->places[k] = set.places[at];
        }
        messages_pad(&s->messages, next);
    }
}

/* Closes the gaps between the parts' bins. */
static bool number_bins(struct bin_builder *l, struct pool *scratch, struct pool *pool) {
    struct relay_state *s = l->s;
    int64_t blocks = s->messages.col_blocks, parts = s->merbit.split.parts;
    for (int part = 0; part < parts; part++) s->first_bin[part + 1] += s->first_bin[part];
    s->messages.bins = s->first_bin[parts];
    s->first_tile = pool_take(pool, s->messages.bins + 1L, sizeof *s->first_tile);
    l->offsets = pool_take(scratch, s->messages.bins * blocks, sizeof *l->offsets);
    if (!s->first_tile || !l->offsets) return false;
    for (int part = 0; part < parts; part++) {
        int64_t room = l->first_room[part];
        for (int64_t bin = s->first_bin[part]; bin < s->first_bin[part + 1]; bin++, room++) {
            s->first_tile[bin] = l->first_tiles[room];
            for (int64_t c = 0, offset = 0; c < blocks; c++) {
                l->offsets[bin * blocks + c] = (uint16_t)offset;
                offset += whole_groups(l->counts[bin * blocks + c] = l->counts[room * blocks + c]);
            }
        }
    }
    s->first_tile[s->messages.bins] = s->merbit.tile_count;
    return true;
}

bool relay_build_bins(const struct csr *a, int length, struct relay_state *s, struct pool *pool) {
    SCOPED_POOL(scratch);
    struct bin_builder *l = &(struct bin_builder){.a = a, s, length};
    const struct merbit_state *m = &s->merbit;
    l->sets = sets_new(l->length, m->split.workers, &scratch);
    l->first_room = pool_take_zeroed(&scratch, m->split.parts + 1L, sizeof *l->first_room);
    if (scratch.failed) return false;
    for (int part = 0; part < m->split.parts; part++) {
        int64_t tiles = merbit_first_tile(m, part + 1) - merbit_first_tile(m, part);
        int64_t most = divide_up(tiles, divide_up(l->length, TILE_STEPS));
        l->first_room[part + 1] = l->first_room[part] + (int32_t)most;
    }
    size_t rooms = l->first_room[m->split.parts];
    l->first_tiles = pool_take(&scratch, rooms, sizeof *l->first_tiles);
    l->counts = pool_take_zeroed(&scratch, rooms * s->messages.col_blocks, sizeof *l->counts);
    if (scratch.failed) return false;
    run_parts(m->split, cut_bins, l, NULL);
    if (!number_bins(l, &scratch, pool) || !messages_lay_out(&s->messages, l->counts, pool))
        return false;
    run_parts(m->split, fill_bins, l, NULL);
    return true;
}
