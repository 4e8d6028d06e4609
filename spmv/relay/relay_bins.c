/* Cuts the relay's windows into bins, and gives each entry its place in one. */
#include <string.h>

#include "core/numeric.h"
#include "spmv/relay/relay.h"

/* The columns that a bin has been sent, by open addressing. */
struct column_set {
    int32_t *columns; /* -1 when free */
    uint16_t *places;
    int bits;
};

/* What one worker needs to lay out a bin. */
struct bin_tools {
    struct column_set set;
    struct relay_cutter *cutter;
};

static struct bin_tools tools_new(const struct relay_state *s, int length, struct pool *pool) {
    int bits = 1;
    while (1 << bits < 2 * (length + s->window_steps)) bits++;
    return (struct bin_tools){{pool_take(pool, 1UL << bits, sizeof(int32_t)),
                               pool_take(pool, 1UL << bits, sizeof(uint16_t)), bits},
                              relay_cutter_new(s->window_steps, s->live, pool)};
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

/* Finds the window's span, and counts the columns that are new to its bin, in all and by block. */
static const struct relay_pieces *add_window(const struct csr *a, const struct relay_state *s,
                                             struct bin_tools tools, struct relay_window *w,
                                             int *distinct, int64_t *counts) {
    const struct relay_pieces *pieces = relay_cut(tools.cutter, a, w);
    relay_find_span(a, s->near_cols, w);
    if (relay_is_near(w)) return pieces;
    const int32_t *indices = a->indices + w->first_entry;
    int added = 0;
    for (int i = 0; i < pieces->place_count; i++) {
        bool is_new = false;
        int32_t column = indices[pieces->entries[i]];
        set_add(&tools.set, column, &is_new);
        counts[messages_block_of(&s->messages, column)] += is_new;
        added += is_new;
    }
    *distinct += added;
    return pieces;
}

struct relay_sample relay_sample(const struct csr *a, const struct relay_state *s, int length,
                                 int64_t bins) {
    SCOPED_POOL(scratch);
    struct bin_tools tools = tools_new(s, length, &scratch);
    int64_t *counts = pool_take(&scratch, s->messages.col_blocks, sizeof *counts);
    if (scratch.failed) return (struct relay_sample){1, 0, 1};
    struct relay_sample mean = {0};
    for (int64_t i = 0; i < bins; i++) {
        int64_t step = csr_steps(a) / bins * i, end = min64(step + 16L * length, csr_steps(a));
        struct relay_window w[2] = {relay_window_at(a, step)};
        int64_t first = w->first_entry, messages = 0, words = 0, places = 0;
        set_clear(&tools.set);
        memset(counts, 0, s->messages.col_blocks * sizeof *counts);
        for (int distinct = 0; step < end && distinct < length; w[0] = w[1]) {
            w[1] = relay_window_at(a, step += s->window_steps);
            const struct relay_pieces *pieces = add_window(a, s, tools, w, &distinct, counts);
            words += pieces->word_count;
            places += pieces->place_count;
            if (distinct == 0 && places >= length) end = step; /* near windows are much alike */
        }
        for (int c = 0; c < s->messages.col_blocks; c++) messages += whole_groups(counts[c]);
        double entries = (double)((w->first_entry - first) * bins);
        mean.messages += ratio((double)messages, entries);
        mean.words += ratio((double)words, entries);
        mean.places += ratio((double)places, entries);
    }
    return mean;
}

struct bin_builder {
    const struct csr *a;
    struct relay_state *s;
    int length;
    struct bin_tools *tools; /* workers */
    void *values;            /* NULL if live */
    /* Until the bins are counted, each part has room for as many as it could need. */
    int32_t *first_room;    /* parts + 1 */
    int64_t *first_windows; /* rooms */
    int64_t *counts;        /* rooms x col_blocks; then bins x col_blocks, as messages_lay_out's */
    uint16_t *offsets;      /* bins x col_blocks: each tile's next place in its bin */
};

/* Leaves the part's number of bins in first_bin[part + 1], and each window's numbers of places and
 * words in its first_place and first_word. */
static void cut_bins(const void *state, const struct operands *unused, int part, int worker) {
    (void)unused;
    const struct bin_builder *l = state;
    const struct relay_state *s = l->s;
    int64_t room = l->first_room[part], end = relay_first_window(s, part + 1);
    for (int64_t at = relay_first_window(s, part); at < end; room++) {
        int64_t *counts = l->counts + room * s->messages.col_blocks;
        l->first_windows[room] = at;
        set_clear(&l->tools[worker].set);
        for (int distinct = 0; at < end && distinct < l->length; at++) {
            struct relay_window *w = s->windows + at;
            const struct relay_pieces *pieces =
                add_window(l->a, s, l->tools[worker], w, &distinct, counts);
            w->slices = (uint16_t)pieces->slices;
            w->runs = (uint16_t)pieces->runs;
            w->first_place = pieces->place_count;
            w->first_word = pieces->word_count;
        }
    }
    s->first_bin[part + 1] = (int32_t)(room - l->first_room[part]);
}

static void accumulate_windows(const struct relay_state *s) {
    for (int64_t at = 0, places = 0, words = 0; at <= s->window_count; at++) {
        struct relay_window counted = s->windows[at];
        s->windows[at].first_place = places;
        s->windows[at].first_word = words;
        places += counted.first_place;
        words += counted.first_word;
    }
}

/* Places go in the order of first use, so a bin is read as one stream for each block of columns. */
static void place_in_bin(const struct bin_builder *l, int64_t bin, struct column_set set,
                         const struct relay_window *w, const struct relay_pieces *pieces) {
    const struct messages *m = &l->s->messages;
    int64_t *next = l->counts + bin * m->col_blocks;
    uint16_t *offsets = l->offsets + bin * m->col_blocks, *places = l->s->places + w->first_place;
    for (int i = 0; i < pieces->place_count; i++) {
        int32_t column = l->a->indices[w->first_entry + pieces->entries[i]];
        bool is_new = false;
        uint32_t slot = set_add(&set, column, &is_new);
        if (is_new) {
            set.places[slot] = offsets[messages_block_of(m, column)]++;
            messages_add(m, next, column);
        }
        places[i] = set.places[slot];
    }
}

static void fill_window(const struct bin_builder *l, int64_t bin, struct bin_tools tools,
                        const struct relay_window *w) {
    const struct relay_state *s = l->s;
    const struct relay_pieces *pieces = relay_cut(tools.cutter, l->a, w);
    memcpy(s->words + w->first_word, pieces->words, pieces->word_count * sizeof *s->words);
    if (!relay_is_near(w)) place_in_bin(l, bin, tools.set, w, pieces);
    for (int i = 0; relay_is_near(w) && i < pieces->place_count; i++)
        s->places[w->first_place + i] =
            (uint16_t)(l->a->indices[w->first_entry + pieces->entries[i]] - w->first_column);
    for (int i = 0; l->values && i < pieces->place_count; i++)
        value_set(l->values, s->type, w->first_place + i,
                  csr_value(l->a, w->first_entry + pieces->entries[i]));
}

static void fill_bins(const void *state, const struct operands *unused, int part, int worker) {
    (void)unused;
    const struct bin_builder *l = state;
    const struct relay_state *s = l->s;
    for (int64_t bin = s->first_bin[part]; bin < s->first_bin[part + 1]; bin++) {
        set_clear(&l->tools[worker].set);
        for (int64_t at = s->first_window[bin]; at < s->first_window[bin + 1]; at++)
            fill_window(l, bin, l->tools[worker], s->windows + at);
        messages_pad(&s->messages, l->counts + bin * s->messages.col_blocks);
    }
}

/* Closes the gaps between the parts' bins. */
static bool number_bins(struct bin_builder *l, struct pool *scratch, struct pool *pool) {
    struct relay_state *s = l->s;
    int64_t blocks = s->messages.col_blocks, parts = s->split.parts;
    for (int part = 0; part < parts; part++) s->first_bin[part + 1] += s->first_bin[part];
    s->messages.bins = s->first_bin[parts];
    s->first_window = pool_take(pool, s->messages.bins + 1L, sizeof *s->first_window);
    l->offsets = pool_take(scratch, s->messages.bins * blocks, sizeof *l->offsets);
    if (!s->first_window || !l->offsets) return false;
    for (int part = 0; part < parts; part++) {
        int64_t room = l->first_room[part];
        for (int64_t bin = s->first_bin[part]; bin < s->first_bin[part + 1]; bin++, room++) {
            s->first_window[bin] = l->first_windows[room];
            for (int64_t c = 0, offset = 0; c < blocks; c++) {
                l->offsets[bin * blocks + c] = (uint16_t)offset;
                offset += whole_groups(l->counts[bin * blocks + c] = l->counts[room * blocks + c]);
            }
        }
    }
    s->first_window[s->messages.bins] = s->window_count;
    return true;
}

static bool take_scratch(struct bin_builder *l, struct pool *scratch) {
    const struct relay_state *s = l->s;
    l->tools = pool_take(scratch, s->split.workers, sizeof *l->tools);
    l->first_room = pool_take_zeroed(scratch, s->split.parts + 1L, sizeof *l->first_room);
    if (scratch->failed) return false;
    for (int i = 0; i < s->split.workers; i++) l->tools[i] = tools_new(s, l->length, scratch);
    for (int part = 0; part < s->split.parts; part++) {
        int64_t windows = relay_first_window(s, part + 1) - relay_first_window(s, part);
        int64_t most = divide_up(windows, divide_up(l->length, s->window_steps));
        l->first_room[part + 1] = l->first_room[part] + (int32_t)most;
    }
    size_t rooms = l->first_room[s->split.parts];
    l->first_windows = pool_take(scratch, rooms, sizeof *l->first_windows);
    l->counts = pool_take_zeroed(scratch, rooms * s->messages.col_blocks, sizeof *l->counts);
    return !scratch->failed;
}

bool relay_build_bins(const struct csr *a, const struct kernel_setup *setup, int length,
                      struct relay_state *s, struct pool *pool) {
    SCOPED_POOL(scratch);
    struct bin_builder l = {.a = a, s, length};
    if (!take_scratch(&l, &scratch)) return false;
    run_parts(s->split, cut_bins, &l, NULL);
    accumulate_windows(s);
    s->words = pool_take(pool, s->windows[s->window_count].first_word, sizeof *s->words);
    s->places = pool_take(pool, s->windows[s->window_count].first_place, sizeof *s->places);
    if (!s->live)
        l.values = list_values(setup, pool_take(pool, a->nnz, value_size(a->type)), a->nnz);
    s->values = s->live ? a->values : l.values;
    if (!number_bins(&l, &scratch, pool) || !messages_lay_out(&s->messages, l.counts, pool))
        return false;
    run_parts(s->split, fill_bins, &l, NULL);
    return true;
}
