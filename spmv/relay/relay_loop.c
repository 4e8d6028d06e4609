#include "kernel/shuffle/messages_send.h"
#include "spmv/relay/relay.h"

enum { PREFETCH_BYTES = 1024 };

void VARIANT(relay_send)(const void *state, const struct operands *operands, int part, int worker) {
    (void)worker;
    const struct messages *m = &((const struct relay_state *)state)->messages;
    if (m->first_tile[part] < m->first_tile[part + 1]) fetch_and_send(m, part, operands->x);
}

/* A window's streams. Pieces move the places on, and a copy's values with them. */
struct reader {
    const real *x, *values;
    const uint16_t *places;
    /* What is fetched next. These may pass their arrays' ends. */
    uintptr_t next_values, next_bin;
    uintptr_t pace; /* the bytes of the next bin for each LANES places */
};

ALWAYS_INLINE void fetch_next(uintptr_t *next, uintptr_t bytes) {
    __builtin_prefetch((const void *)(*next += bytes), 0, 2);
}

ALWAYS_INLINE void advance(struct reader *r, bool live, int places) {
    r->places += places;
    if (!live) r->values += places;
}

/* Takes x for the next LANES places, of which `count` are used up, by so many rows. */
ALWAYS_INLINE lanes take_x(struct reader *r, bool live, int count, int rows) {
    lanes x = lanes_gather16(r->x, r->places);
    prefetch_ahead(r->places, PREFETCH_BYTES);
    fetch_next(&r->next_bin, r->pace);
    for (int i = 0; i < rows; i++) fetch_next(&r->next_values, count * sizeof(real));
    advance(r, live, count);
    return x;
}

ALWAYS_INLINE void add_copied_slice(struct reader *r, const uint16_t *slice, real *sums) {
    lanes sum = lanes_broadcast(0);
    for (int j = 0; j < slice[SLICE_LENGTH]; j++) {
        lanes values = lanes_load(r->values);
        sum = lanes_fma(values, take_x(r, false, LANES, 1), sum);
    }
    real each[LANES];
    lanes_store(each, sum);
    for (int lane = 0; lane < LANES; lane++) sums[slice[SLICE_ROWS + lane]] += each[lane];
}

/* Where values would have to be gathered too, scalars take fewer instructions than vectors. The
 * pointers of half a slice fit the registers, and each half does its share of the fetching. */
ALWAYS_INLINE void add_live_half(struct reader *r, const uint16_t *slice, int first, real *sums) {
    enum { HALF = LANES / 2 };
    const uint16_t *rows = slice + SLICE_ROWS + first, *places = r->places + first;
    const real *values[HALF];
    real sum[HALF];
    for (int i = 0; i < HALF; i++) {
        values[i] = r->values + slice[SLICE_STARTS + first + i];
        sum[i] = sums[rows[i]];
    }
    int64_t j = 0, length = slice[SLICE_LENGTH];
    do {
        if (first == 0) {
            fetch_next(&r->next_values, LANES * sizeof(real));
        } else {
            fetch_next(&r->next_bin, r->pace);
            prefetch_ahead(places, PREFETCH_BYTES);
        }
        for (int i = 0; i < HALF; i++) sum[i] += values[i][j] * r->x[places[i]];
        places += LANES;
    } while (++j != length);
    for (int i = 0; i < HALF; i++) sums[rows[i]] = sum[i];
}

ALWAYS_INLINE void add_slice(struct reader *r, bool live, const uint16_t *slice, real *sums) {
    prefetch_ahead(slice, PREFETCH_BYTES / 2);
    if (!live) {
        add_copied_slice(r, slice, sums);
        return;
    }
    add_live_half(r, slice, 0, sums);
    add_live_half(r, slice, LANES / 2, sums);
    advance(r, true, slice[SLICE_LENGTH] * LANES);
}

/* The run's first vector is cut short, so that the others are whole. */
ALWAYS_INLINE void add_long_run(struct reader *r, bool live, const uint16_t *run, int rows,
                                real *sums) {
    const real *values = r->values + (live ? run[RUN_START] : 0);
    int64_t length = run[RUN_LENGTH];
    int head = (run[RUN_LENGTH] - 1) % LANES + 1;
    lanes x = take_x(r, live, head, rows), sum[MOST_RUN_ROWS];
    for (int i = 0; i < rows; i++)
        sum[i] = lanes_keep_first(lanes_multiply(lanes_load(values + i * length), x), head);
    for (int64_t j = head; j < length; j += LANES) {
        x = take_x(r, live, LANES, rows);
        for (int i = 0; i < rows; i++)
            sum[i] = lanes_fma(lanes_load(values + i * length + j), x, sum[i]);
    }
    for (int i = 0; i < rows; i++) sums[run[RUN_FIRST_ROW] + i] += lanes_sum(sum[i]);
}

ALWAYS_INLINE void add_short_run(struct reader *r, bool live, const uint16_t *run, real *sums) {
    const real *values = r->values + (live ? run[RUN_START] : 0);
    for (int j = 0; j < run[RUN_LENGTH]; j++)
        sums[run[RUN_FIRST_ROW]] += values[j] * r->x[r->places[j]];
    advance(r, live, run[RUN_LENGTH]);
}

/* Returns how far the next bin is fetched. Only a live plan's runs have several rows. */
ALWAYS_INLINE uintptr_t add_pieces(const struct relay_state *s, const struct relay_window *w,
                                   struct reader r, bool live, real *sums) {
    const uint16_t *words = s->words + w->first_word;
    r.places = s->places + w->first_place;
    r.values = (const real *)s->values + w->first_entry;
    r.next_values = (uintptr_t)r.values + s->values_ahead;
    for (int i = w->slices; i > 0; i--, words += relay_slice_words(live))
        add_slice(&r, live, words, sums);
    for (int i = w->runs; i > 0; i--, words += RUN_WORDS) {
        if (words[RUN_LENGTH] < LANES)
            add_short_run(&r, live, words, sums);
        else if (!live || words[RUN_ROWS] == 1)
            add_long_run(&r, live, words, 1, sums);
        else if (words[RUN_ROWS] == 2)
            add_long_run(&r, live, words, 2, sums);
        else
            add_long_run(&r, live, words, MOST_RUN_ROWS, sums);
    }
    return r.next_bin;
}

/* Out of line, so that its loops have all the registers. */
__attribute__((noinline)) static uintptr_t
add_window(const struct relay_state *s, const struct relay_window *w, struct reader r, real *sums) {
    return s->live ? add_pieces(s, w, r, true, sums) : add_pieces(s, w, r, false, sums);
}

/* Fetches, in order, what a dense window reads of x and the window before it did not. */
static void fetch_span(const struct relay_window *w, const struct relay_window *before,
                       const real *x) {
    for (int64_t j = w->first_column; j < w->end_column; j += LINE_REALS) {
        if (j >= before->first_column && j < before->end_column)
            j = before->end_column - 1;
        else
            __builtin_prefetch(x + j, 0, 2);
    }
}

/* Sets the fetching of the bin after this one. */
static struct reader reader_of_bin(const struct relay_state *s, int64_t bin) {
    const struct messages *m = &s->messages;
    int64_t places = s->windows[s->first_window[bin + 1]].first_place -
                     s->windows[s->first_window[bin]].first_place;
    int64_t next = m->first_in_bin[min64(bin + 2, m->bins)] - m->first_in_bin[bin + 1];
    return (struct reader){
        .next_bin = (uintptr_t)((const real *)m->values + m->first_in_bin[bin + 1]),
        .pace = min64(divide_up(next * (int64_t)sizeof(real), places / LANES + 1), 64)};
}

void VARIANT(relay_loop)(const void *state, const struct operands *operands, int part, int worker) {
    const struct relay_state *s = state;
    const real *x = operands->x, *messages = s->messages.values;
    real *sums = (real *)s->sums + worker * relay_sums_length(s), carry = 0;
    bool has_head = false;
    for (int64_t bin = s->first_bin[part]; bin < s->first_bin[part + 1]; bin++) {
        struct reader r = reader_of_bin(s, bin);
        for (int64_t at = s->first_window[bin]; at < s->first_window[bin + 1]; at++) {
            const struct relay_window *w = s->windows + at;
            int rows = w[1].first_row - w->first_row, heads = rows > 0 && !has_head;
            if (w->is_dense && at > 0) fetch_span(w, w - 1, x);
            r.x = relay_is_near(w) ? x + w->first_column : messages + s->messages.first_in_bin[bin];
            memset(sums, 0, (rows + 1) * sizeof *sums);
            sums[0] = carry;
            r.next_bin = add_window(s, w, r, sums);
            carry = sums[rows];
            if (heads) s->edges[part].head = sums[0];
            has_head |= heads;
            put_block((real *)operands->y + w->first_row + heads, (real)operands->alpha,
                      sums + heads, (real)operands->beta, rows - heads, s->streams_y);
        }
    }
    s->edges[part].tail = carry;
    lanes_fence();
}
