#include "spmv/relay.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/numeric.h"

enum { BIN_LENGTH };
enum { DEFAULT_BIN = 16384, MIN_BIN = 8, MAX_BIN = 32768, BLOCK_COLS = 32768, SAMPLED_BINS = 16 };
/* A bin ends with the tile that fills it. With each block's padding, it stays below 2^16. */
enum { MAX_BLOCKS = (UINT16_MAX - MAX_BIN - TILE_STEPS) / (LANES - 1) };

static int bin_length(const struct kernel_setup *setup) {
    return setup->parameters[BIN_LENGTH] ? setup->parameters[BIN_LENGTH] : DEFAULT_BIN;
}

/* One bin is read while the next is fetched, so each takes a quarter of L2. */
static void suggest(const struct machine *machine, lartune_value_type type, int *parameters) {
    int64_t length = machine->l2_bytes / 4 / (int64_t)value_size(type);
    parameters[BIN_LENGTH] = (int)max64(4096, min64(length, MAX_BIN));
}

static bool accepts(const struct csr *a, const struct kernel_setup *setup) {
    if (bin_length(setup) < MIN_BIN || bin_length(setup) > MAX_BIN)
        return fail("a bin's length must be from %d to %d", MIN_BIN, MAX_BIN);
    int64_t blocks = divide_up(a->cols, BLOCK_COLS);
    if (blocks > min64(MAX_BLOCKS, max64(bin_length(setup) / 2, 8)))
        return fail("the matrix has too many columns");
    return a->nnz <= UINT32_MAX || fail("the matrix has too many nonzeros");
}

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

static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    SCOPED_POOL(scratch);
    int length = (int)min64(bin_length(setup), MAX_BIN);
    const struct column_set *set = sets_new(length, 1, &scratch);
    double entries = 0, messages = 0, size = (double)value_size(a->type);
    int64_t stretch = a->nnz / SAMPLED_BINS;
    for (int64_t i = 0; set && i < SAMPLED_BINS; i++) {
        int64_t k = i * stretch, end = min64(k + 16L * length, a->nnz), distinct = 0;
        uint8_t last_group[MAX_BLOCKS] = {0};
        int64_t groups = 0;
        set_clear(set);
        for (bool is_new = false; k < end && distinct < length; k++, distinct += is_new) {
            set_add(set, a->indices[k], &is_new);
            groups += is_new && last_group[a->indices[k] / BLOCK_COLS % MAX_BLOCKS]++ % LANES == 0;
        }
        messages += ratio((double)(groups * LANES), (double)(k - i * stretch));
        entries++;
    }
    messages = ratio(messages, entries) * (double)a->nnz;
    double own = merbit_tile_bytes(a) + 2 * (double)a->nnz + messages * (2 + size);
    double values = (double)a->nnz * size;
    return (struct kernel_estimate){.stored_bytes = own + (setup->live ? 0 : values),
                                    .moved_bytes =
                                        own + values + messages * size + vector_bytes(a)};
}

struct layout {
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
    const struct layout *l = state;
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
                counts[l->a->indices[k] / BLOCK_COLS] += is_new;
                distinct += is_new;
            }
        }
    }
    l->s->first_bin[part + 1] = (int32_t)(room - l->first_room[part]);
}

static void fill_bins(const void *state, const struct operands *unused, int part, int worker) {
    (void)unused;
    const struct layout *l = state;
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
                set.places[at] = offsets[column / BLOCK_COLS]++;
                messages_add(&s->messages, next, column);
            }
            s->places[k] = set.places[at];
        }
        messages_pad(&s->messages, next);
    }
}

/* Closes the gaps between the parts' bins. */
static bool number_bins(struct layout *l, struct pool *scratch, struct pool *pool) {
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

static bool build_bins(struct layout *l, struct pool *pool) {
    SCOPED_POOL(scratch);
    struct relay_state *s = l->s;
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

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    struct relay_state s = {
        .messages = {a->cols, BLOCK_COLS, (int)divide_up(a->cols, BLOCK_COLS)},
        .send = LOOP_FOR(relay_send, a->type, setup->isa),
        .places = pool_take(pool, a->nnz, sizeof *s.places),
    };
    if (!merbit_describe(a, setup, pool, &s.merbit)) return NULL;
    s.merbit.loop = LOOP_FOR(relay_loop, a->type, setup->isa);
    s.merbit.entries.values = values_hold(a, setup->live, s.merbit.split, pool);
    s.first_bin = pool_take_zeroed(pool, s.merbit.split.parts + 1L, sizeof *s.first_bin);
    if (pool->failed || !build_bins(&(struct layout){.a = a, &s, bin_length(setup)}, pool))
        return NULL;
    s.messages.values =
        pool_take(pool, s.messages.first_in_bin[s.messages.bins], value_size(a->type));
    return pool->failed ? NULL : pool_copy(pool, &s, 1, sizeof s);
}

static void apply(const void *state, const struct operands *operands) {
    const struct relay_state *s = state;
    run_parts((struct split){s->messages.col_blocks, s->merbit.split.workers}, s->send, s,
              operands);
    merbit_apply(&s->merbit, operands);
}

const struct kernel kernel_relay = {
    .name = "relay",
    .can_be_live = true,
    .only_unordered = true,
    .parameter_names = {"bin_length"},
    .suggest = suggest,
    .accepts = accepts,
    .estimate = estimate,
    .build = build,
    .apply = apply,
};
