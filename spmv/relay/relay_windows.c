/* Describes one of the relay's windows, and cuts its rows into pieces. The longest LANES pieces
 * make a slice as long as the shortest of them, and the rest of each waits for a later slice. */
#include <string.h>

#include "spmv/relay/relay.h"

/* From so many entries, a run repays its branch and its sums across the lanes. */
enum { LONG_ROW = 8 * LANES, LONG_NODE_ROW = 2 * LANES };
enum { NONE = -1 };

struct relay_window relay_window_at(const struct csr *a, int64_t step) {
    step = min64(step, csr_steps(a));
    int32_t row = csr_row_at_step(a, step);
    return (struct relay_window){.first_entry = step - row, .first_row = row};
}

void relay_find_span(const struct csr *a, int near_cols, struct relay_window *w) {
    int32_t least = INT32_MAX, most = 0;
    for (int64_t k = w->first_entry; k < w[1].first_entry; k++) {
        least = a->indices[k] < least ? a->indices[k] : least;
        most = a->indices[k] > most ? a->indices[k] : most;
    }
    if (least > most || most - least >= near_cols) return;
    bool is_read[(UINT16_MAX + 1) / LANES] = {0};
    int lines = 0;
    for (int64_t k = w->first_entry; k < w[1].first_entry; k++)
        is_read[(uint32_t)(a->indices[k] - least) / LANES] = true;
    for (int line = 0; line <= (most - least) / LANES; line++) lines += is_read[line];
    w->first_column = least;
    w->end_column = most + 1;
    w->is_dense = 3 * lines * LANES > most - least;
}

struct piece {
    uint16_t length, row, rows, start;
    int next; /* in its queue */
};

struct relay_cutter {
    bool live;
    int heads[LONG_ROW], tails[LONG_ROW]; /* a queue of rows for each length */
    int waiting, longest;
    struct piece *waiting_pieces; /* one for each row */
    struct piece *runs;
    struct relay_pieces pieces;
};

struct relay_cutter *relay_cutter_new(int steps, bool live, struct pool *pool) {
    size_t runs = steps / LONG_NODE_ROW + LANES;
    size_t words = (size_t)steps / LANES * relay_slice_words(live) + runs * RUN_WORDS;
    struct relay_cutter c = {
        .live = live,
        .waiting_pieces = pool_take(pool, steps, sizeof *c.waiting_pieces),
        .runs = pool_take(pool, runs, sizeof *c.runs),
        .pieces = {.words = pool_take(pool, words, sizeof *c.pieces.words),
                   .entries = pool_take(pool, steps, sizeof *c.pieces.entries)}};
    memset(c.heads, NONE, sizeof c.heads);
    return pool->failed ? NULL : pool_copy(pool, &c, 1, sizeof c);
}

static inline void enqueue(struct relay_cutter *c, struct piece p) {
    if (p.length == 0) return;
    p.next = NONE;
    c->waiting_pieces[p.row] = p;
    if (c->heads[p.length] == NONE)
        c->heads[p.length] = p.row;
    else
        c->waiting_pieces[c->tails[p.length]].next = p.row;
    c->tails[p.length] = p.row;
    c->longest = p.length > c->longest ? p.length : c->longest;
    c->waiting++;
}

static inline struct piece take_longest(struct relay_cutter *c) {
    while (c->heads[c->longest] == NONE) c->longest--;
    struct piece p = c->waiting_pieces[c->heads[c->longest]];
    c->heads[c->longest] = p.next;
    c->waiting--;
    return p;
}

/* How many rows, from this one's `length` entries at `start`, have the same columns and end by
 * `end`. Four make two pairs, since a row alone would share nothing. */
static int node_rows(const struct csr *a, int64_t row, int64_t start, int64_t length, int64_t end) {
    int rows = 1;
    for (int64_t at = start + length; rows <= MOST_RUN_ROWS + 1; rows++, at += length)
        if (at + length > end || a->offsets[row + rows + 1] != at + length ||
            memcmp(a->indices + start, a->indices + at, length * sizeof *a->indices) != 0)
            break;
    return rows == MOST_RUN_ROWS + 1 ? rows / 2 : (int)min64(rows, MOST_RUN_ROWS);
}

static void enqueue_rows(struct relay_cutter *c, const struct csr *a,
                         const struct relay_window *w) {
    int64_t end = w[1].first_entry;
    for (int64_t row = w->first_row, start = w->first_entry; start < end;) {
        int64_t length = min64(a->offsets[row + 1], end) - start;
        int rows = c->live && length >= LONG_NODE_ROW ? node_rows(a, row, start, length, end) : 1;
        struct piece p = {(uint16_t)length, (uint16_t)(row - w->first_row), (uint16_t)rows,
                          (uint16_t)(start - w->first_entry), NONE};
        if (rows > 1 || length >= LONG_ROW)
            c->runs[c->pieces.runs++] = p;
        else
            enqueue(c, p);
        row += rows;
        start += rows * length;
    }
}

static void list_slice(struct relay_cutter *c) {
    struct relay_pieces *out = &c->pieces;
    struct piece slice[LANES];
    for (int lane = 0; lane < LANES; lane++) slice[lane] = take_longest(c);
    uint16_t length = slice[LANES - 1].length, *words = out->words + out->word_count;
    uint16_t starts[LANES], *entries = out->entries + out->place_count;
    words[SLICE_LENGTH] = length;
    for (int lane = 0; lane < LANES; lane++) {
        words[SLICE_ROWS + lane] = slice[lane].row;
        starts[lane] = slice[lane].start;
        slice[lane].start += length;
        slice[lane].length -= length;
        enqueue(c, slice[lane]);
    }
    if (c->live) memcpy(words + SLICE_STARTS, starts, sizeof starts);
    for (int j = 0; j < length; j++)
        for (int lane = 0; lane < LANES; lane++) *entries++ = (uint16_t)(starts[lane] + j);
    out->slices++;
    out->word_count += relay_slice_words(c->live);
    out->place_count += length * LANES;
}

static void list_run(struct relay_pieces *out, struct piece run) {
    uint16_t *words = out->words + out->word_count, *entries = out->entries + out->place_count;
    words[RUN_LENGTH] = run.length;
    words[RUN_FIRST_ROW] = run.row;
    words[RUN_ROWS] = run.rows;
    words[RUN_START] = run.start;
    for (int j = 0; j < run.length; j++) entries[j] = (uint16_t)(run.start + j);
    out->word_count += RUN_WORDS;
    out->place_count += run.length;
}

const struct relay_pieces *relay_cut(struct relay_cutter *c, const struct csr *a,
                                     const struct relay_window *w) {
    struct relay_pieces *out = &c->pieces;
    *out = (struct relay_pieces){.words = out->words, .entries = out->entries};
    enqueue_rows(c, a, w);
    while (c->waiting >= LANES) list_slice(c);
    while (c->waiting > 0) c->runs[out->runs++] = take_longest(c);
    for (int i = 0; i < out->runs; i++) list_run(out, c->runs[i]);
    return out;
}
