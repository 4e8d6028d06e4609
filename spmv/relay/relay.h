/* Gives each entry a 16-bit place from which to read x, while the values can stay in the caller's
 * order. The merge path is cut into windows. A near window, whose columns lie close together, reads
 * x itself. The others read a bin, which serves a stretch of windows, and receives each element
 * that they use once, by propagation blocking.
 *
 * A window's rows are cut into pieces, and LANES pieces of one length make a slice, whose sums stay
 * in registers. Nothing is padded, and a branch changes only when the length does. A run is what is
 * left over, or a long row, or the rows of a node, which have the same columns and so share places.
 */
#pragma once

#include "kernel/shuffle/messages.h"
#include "spmv/merbit/merbit.h"

enum { RELAY_BLOCK_COLS = 32768, MOST_WINDOW_STEPS = 4096, MOST_RUN_ROWS = 3 };

/* A window's pieces are listed as 16-bit words, its slices and then its runs. Rows and starts count
 * from the window's first. Only a live plan's slices have starts. */
enum { SLICE_LENGTH, SLICE_ROWS, SLICE_STARTS = SLICE_ROWS + LANES };
enum { RUN_LENGTH, RUN_FIRST_ROW, RUN_ROWS, RUN_START, RUN_WORDS };

struct relay_window {
    int64_t first_entry, first_place, first_word;
    int32_t first_row;
    int32_t first_column, end_column; /* equal unless it is near */
    bool is_dense;                    /* it reads many of the cache lines between those */
    uint16_t slices, runs;
};

struct relay_state {
    struct split split;
    part_loop *send, *multiply;
    lartune_value_type type;
    bool live, streams_y;

    int window_steps;
    int near_cols; /* the most that a near window spans */
    int64_t window_count;
    struct relay_window *windows; /* window_count + 1 */
    uint16_t *words;
    uint16_t *places; /* piece after piece; a slice's first entries, then its second, and so on */

    struct messages messages;
    int32_t *first_bin;    /* parts + 1; no bin crosses parts */
    int64_t *first_window; /* bins + 1 */

    const void *values;   /* nnz; the caller's if live, and otherwise in the order of the places */
    int64_t values_ahead; /* how far ahead they are fetched, in bytes */

    struct merbit_edges *edges; /* parts; scratch */
    void *sums;                 /* workers x relay_sums_length; scratch for a window's rows */
};

static inline int64_t relay_first_window(const struct relay_state *s, int part) {
    return s->window_count * part / s->split.parts;
}

/* It keeps the workers' sums in separate cache lines. */
static inline int64_t relay_sums_length(const struct relay_state *s) {
    return whole_groups(s->window_steps) + 2L * LANES;
}

static inline int relay_slice_words(bool live) {
    return SLICE_STARTS + (live ? LANES : 0);
}

static inline bool relay_is_near(const struct relay_window *w) {
    return w->first_column < w->end_column;
}

/* The window that starts at a step of the merge path, with only its first entry and row set. */
struct relay_window relay_window_at(const struct csr *a, int64_t step);
/* Sets the columns of a window, which ends where w[1] starts, if they span at most `near_cols`. */
void relay_find_span(const struct csr *a, int near_cols, struct relay_window *w);

/* Room to cut one window at a time into pieces. NULL when out of memory. */
struct relay_cutter *relay_cutter_new(int steps, bool live, struct pool *pool);
struct relay_pieces {
    int slices, runs, word_count, place_count;
    uint16_t *words;
    uint16_t *entries; /* for each place, counted from the window's first */
};
/* The result lasts until the cutter's next use. */
const struct relay_pieces *relay_cut(struct relay_cutter *cutter, const struct csr *a,
                                     const struct relay_window *w);

/* For each entry, in a few bins that are full at `length` distinct columns. The state need have
 * only its shape. */
struct relay_sample {
    double messages, words, places;
};
struct relay_sample relay_sample(const struct csr *a, const struct relay_state *s, int length,
                                 int64_t bins);
/* Fills the windows, the bins, the places and a copy's values, and the messages but for theirs. */
bool relay_build_bins(const struct csr *a, const struct kernel_setup *setup, int length,
                      struct relay_state *s, struct pool *pool);

part_loop LOOP_VARIANTS(relay_send), LOOP_VARIANTS(relay_loop);
