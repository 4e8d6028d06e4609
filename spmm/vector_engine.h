/* A row's sums stay in registers, and each entry loads its row of X. Each loop returns the entries
 * that it took. It has copies of its arguments, so that their fields can stay in registers. */
#pragma once

#include "spmm/bands.h"
#include "spmm/runs.h"

/* A narrow run would wait for each FMA in turn. So it keeps several sums, if it is this long. */
enum { CHAINED_RUN = 12 };
enum { ENTRIES_AHEAD = 128 };

ALWAYS_INLINE int chains_for(int width) {
    return 4 * vectors_in(width) <= WIDE_SUMS && width <= 2   ? 4
           : 2 * vectors_in(width) <= WIDE_SUMS && width <= 4 ? 2
                                                              : 1;
}

/* Entry k + c goes to the c-th of the sums. */
ALWAYS_INLINE void add_entries(const struct feed *f, int64_t k, int count, int width, int ahead,
                               bool prefetches, wide *sums) {
    if (count == GROUP_RUNS) { /* so narrow a loop outruns the processor's own prefetching */
        prefetch_ahead(f->indices + k, ENTRIES_AHEAD * sizeof *f->indices);
        if (!f->is_uniform) prefetch_ahead(f->values + k, ENTRIES_AHEAD * sizeof *f->values);
    }
    const int vectors = vectors_in(width);
#pragma GCC unroll 4
    for (int c = 0; c < count; c++) {
        const real *row = row_of_x(f, f->indices[k + c]);
        if (prefetches) prefetch_row(f, f->indices[k + c + ahead], width);
        wide value = wide_broadcast(f->values[f->is_uniform ? 0 : k + c]);
#pragma GCC unroll 16
        for (int v = 0; v < vectors; v++)
            sums[c * vectors + v] =
                wide_fma(value, load_columns(row, v, width, f->columns), sums[c * vectors + v]);
    }
}

/* Takes `count` entries at a time, while that many are left. Returns where it stopped. */
ALWAYS_INLINE int64_t add_in_steps(const struct feed *f, int64_t k, int64_t end, int count,
                                   int width, int ahead, wide *sums) {
    end -= count - 1;
    if (ahead)
        for (; k < end; k += count) add_entries(f, k, count, width, ahead, true, sums);
    else
        for (; k < end; k += count) add_entries(f, k, count, width, 0, false, sums);
    return k;
}

ALWAYS_INLINE void sum_run(const struct feed *f, const struct runs *r, int64_t run, int64_t k,
                           int64_t end, int width, int ahead) {
    const int vectors = vectors_in(width), chains = chains_for(width);
    wide sums[WIDE_SUMS];
    prefetch_coming(f, run, 1, width);
    start_sums(r, run, 1, width, f->columns, sums);
    if (chains > 1 && end - k >= CHAINED_RUN) {
#pragma GCC unroll 8
        for (int v = vectors; v < chains * vectors; v++) sums[v] = wide_broadcast(0);
        k = add_in_steps(f, k, end, chains, width, ahead, sums);
#pragma GCC unroll 8
        for (int v = chains * vectors - 1; v >= vectors; v--)
            sums[v - vectors] = wide_add(sums[v - vectors], sums[v]);
    }
    add_in_steps(f, k, end, 1, width, ahead, sums);
    put_sums(r, run, width, f->columns, sums);
}

ALWAYS_INLINE void sum_group(const struct feed *f, const struct runs *r, int64_t run, int64_t k,
                             int64_t end, int width, int ahead) {
    wide sums[GROUP_RUNS * 2];
    prefetch_coming(f, run, GROUP_RUNS, width);
    start_sums(r, run, GROUP_RUNS, width, f->columns, sums);
    add_in_steps(f, k, end, GROUP_RUNS, width, ahead, sums);
#pragma GCC unroll 4
    for (int c = 0; c < GROUP_RUNS; c++)
        put_sums(r, run + c, width, f->columns, &sums[(size_t)c * vectors_in(width)]);
}

/* A plan that has groups is never wider than a cache line. */
ALWAYS_INLINE int64_t sum_runs(const struct feed f, const struct runs r, int width, int ahead) {
    int64_t k = 0;
    for (int64_t run = 0, end = 0; run < r.count; k = end) {
        const int64_t length = r.lengths[run];
        if (width * WIDE_LANES <= LINE_REALS && length < 0) {
            sum_group(&f, &r, run, k, end = k + GROUP_RUNS * ~length, width, ahead);
            run += GROUP_RUNS;
        } else {
            sum_run(&f, &r, run++, k, end = k + length, width, ahead);
        }
    }
    return k;
}

/* A row takes all of its strips before the next row starts, so that X and Y are met in sequence. */
ALWAYS_INLINE int64_t sum_strips(const struct feed f, const struct runs r, int strips, int ahead) {
    int64_t k = 0;
    for (int64_t run = 0; run < r.count; k += r.lengths[run++]) {
        struct feed part = f;
        struct runs to = r;
        for (int left = strips; left > 0; left--) {
            sum_run(&part, &to, run, k, k + r.lengths[run], WIDE_SUMS, ahead);
            part.x += f.columns;
            to.to += f.columns;
            if (to.stage) to.stage += f.columns;
        }
    }
    return k;
}

static __attribute__((noinline)) int64_t sum_whole_strips(struct feed f, struct runs r,
                                                          int strips) {
    const int ahead = rows_ahead(f.prefetch_lines, f.columns);
    f.columns = WIDE_SUMS * WIDE_LANES;
    f.is_uniform = false;
    return sum_strips(f, r, strips, ahead);
}

enum { PLAIN_COLUMNS = WIDE_SUMS * WIDE_LANES < 4 * LANES ? WIDE_SUMS * WIDE_LANES : 4 * LANES };

/* Rows this wide mostly hit the cache, so a short one would feel each test that it can skip. */
static __attribute__((noinline)) int64_t sum_plain(struct feed f, struct runs r) {
    const int ahead = rows_ahead(f.prefetch_lines, PLAIN_COLUMNS);
    f.columns = PLAIN_COLUMNS;
    f.is_uniform = f.straddles = r.scales = false;
    r.stage = NULL;
    r.later_rows = NULL;
    if (!ahead) return sum_runs(f, r, PLAIN_COLUMNS / WIDE_LANES, 0);
    f.coming_rate = 0;
    return sum_runs(f, r, PLAIN_COLUMNS / WIDE_LANES, ahead);
}

/* With LANES adjacent columns and scaled indices, an entry needs no arithmetic for its address. */
static __attribute__((noinline)) int64_t sum_lanes(struct feed f, struct runs r) {
    enum { WIDTH = LANES / WIDE_LANES };
    const int ahead = f.prefetch_lines;
    f.index_bytes = f.columns = LANES;
    r.scales = false;
    f.straddles = false;
    if (f.is_uniform) return sum_runs(f, r, WIDTH, ahead); /* each call is compiled for its case */
    return sum_runs(f, r, WIDTH, ahead);
}

static __attribute__((noinline)) int64_t sum_strip(struct feed f, const struct runs *r) {
    const int ahead = rows_ahead(f.prefetch_lines, f.columns);
    const int64_t width = divide_up(f.columns, WIDE_LANES);
    f.is_uniform = false;
    f.straddles = true;
    if (f.columns < WIDE_LANES) return sum_runs(f, *r, PARTIAL, ahead);
    if (WIDE_SUMS >= 8 && width == 8) return sum_runs(f, *r, 8, ahead);
    if (WIDE_SUMS >= 8 && width == 6) return sum_runs(f, *r, 6, ahead);
    if (WIDE_SUMS >= 8 && width == 5) return sum_runs(f, *r, 5, ahead);
    if (WIDE_SUMS >= 4 && width == 4) return sum_runs(f, *r, 4, ahead);
    if (WIDE_SUMS >= 4 && width == 3) return sum_runs(f, *r, 3, ahead);
    return width == 2 ? sum_runs(f, *r, 2, ahead) : sum_runs(f, *r, 1, ahead);
}

/* How many of so many columns one loop can take. */
static inline int columns_at_once(int columns) {
    enum { STRIP = WIDE_SUMS * WIDE_LANES };
    if (columns >= STRIP) return columns / STRIP * STRIP;
    return divide_up(columns, WIDE_LANES) == 7 ? 4 * WIDE_LANES
                                               : (int)min64(columns, 8L * WIDE_LANES);
}

/* Moves the feed past the runs. */
static __attribute__((noinline)) void vector_engine(struct feed *f, struct runs r) {
    const bool is_plain = !r.scales && !(f->straddles && (f->prefetch_lines || f->coming_rate));
    struct feed part = *f;
    int64_t taken = 0;
    for (int left = f->columns; left > 0; left -= part.columns) {
        const int strips = left / (WIDE_SUMS * WIDE_LANES);
        part.columns = columns_at_once(left);
        if (is_plain && part.columns == PLAIN_COLUMNS && !r.stage && !r.later_rows)
            taken = sum_plain(part, r);
        else if (strips)
            taken = sum_whole_strips(part, r, strips);
        else if (is_plain && (int)WIDE_LANES <= LANES && left == LANES && f->index_bytes == LANES)
            taken = sum_lanes(part, r);
        else
            taken = sum_strip(part, &r);
        part.x += part.columns;
        r.to += part.columns;
        if (r.stage) r.stage += part.columns;
    }
    f->indices += taken;
    f->values += taken;
}
