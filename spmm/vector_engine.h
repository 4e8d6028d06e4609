/* One row at a time: its sums stay in registers, and each entry loads its row of X. */
#pragma once

#include "spmm/engine.h"

/* Run i goes on from its row of the stage, and ends in its row of `to`. Each list of rows may be
 * NULL, for row i; `stage` may be too, for zeros. */
struct runs {
    int32_t count;
    const int32_t *lengths;
    const real *stage;
    real *to;
    const int32_t *stage_rows, *to_rows;
    int64_t stage_stride, to_stride;
    real alpha, beta;
    bool streams; /* beta is 0, and each row of `to` starts a cache line */
};

/* A narrow row waits for each FMA in turn, unless it is long enough to keep several sums. */
enum { CHAINED_VECTORS = WIDE_SUMS < 4 ? WIDE_SUMS : 4, CHAINED_ROW = 16 };

ALWAYS_INLINE void add_entry(const struct feed *f, int64_t k, int width, int ahead, wide *sums) {
    const real *row = f->x + f->indices[k] * f->x_stride;
    wide value = wide_broadcast(f->values[k]);
    if (ahead) prefetch_columns(f->x + f->indices[k + ahead] * f->x_stride, width);
#pragma GCC unroll 16
    for (int v = 0; v < vectors_in(width); v++)
        sums[v] = wide_fma(value, load_columns(row, v, width, f->columns), sums[v]);
}

ALWAYS_INLINE void add_run(const struct feed *f, int64_t k, int64_t end, int width, int ahead,
                           wide *sums) {
    const int chains = width == PARTIAL ? 1 : CHAINED_VECTORS / width;
    if (chains > 1 && end - k >= CHAINED_ROW) {
#pragma GCC unroll 4
        for (int v = width; v < CHAINED_VECTORS; v++) sums[v] = wide_broadcast(0);
        for (; k + chains <= end; k += chains) {
#pragma GCC unroll 4
            for (int c = 0; c < chains; c++)
                add_entry(f, k + c, width, ahead, &sums[(size_t)c * width]);
        }
#pragma GCC unroll 4
        for (int v = CHAINED_VECTORS - 1; v >= width; v--)
            sums[v - width] = wide_add(sums[v - width], sums[v]);
    }
    for (; k < end; k++) add_entry(f, k, width, ahead, sums);
}

ALWAYS_INLINE void put_sums(const struct runs *r, real *to, int width, int columns, wide *sums) {
    wide alpha = wide_broadcast(r->alpha), beta = wide_broadcast(r->beta);
#pragma GCC unroll 16
    for (int v = 0; v < vectors_in(width); v++) sums[v] = wide_multiply(alpha, sums[v]);
    if (r->beta != 0) {
#pragma GCC unroll 16
        for (int v = 0; v < vectors_in(width); v++)
            sums[v] = wide_fma(beta, load_columns(to, v, width, columns), sums[v]);
    }
    if (width == PARTIAL) {
        wide_store_first(to, sums[0], columns % WIDE_LANES);
    } else if (r->streams && width * WIDE_LANES >= LINE_REALS) {
#pragma GCC unroll 16
        for (int v = 0; v < width; v++) wide_stream(to + (int64_t)v * WIDE_LANES, sums[v]);
    } else {
#pragma GCC unroll 16
        for (int v = 0; v < width; v++) wide_store(to + (int64_t)v * WIDE_LANES, sums[v]);
    }
}

ALWAYS_INLINE void start_sums(const struct runs *r, int32_t run, int width, wide *sums) {
    if (!r->stage) {
#pragma GCC unroll 16
        for (int v = 0; v < vectors_in(width); v++) sums[v] = wide_broadcast(0);
        return;
    }
    const real *staged = r->stage + (r->stage_rows ? r->stage_rows[run] : run) * r->stage_stride;
#pragma GCC unroll 16
    for (int v = 0; v < vectors_in(width); v++)
        sums[v] = wide_load(staged + (int64_t)v * WIDE_LANES);
}

/* Returns the entries that it took. The copies let the compiler keep the fields in registers. */
ALWAYS_INLINE int64_t sum_runs(const struct feed f, const struct runs r, int width) {
    const int ahead = prefetch_distance(&f, width);
    int64_t k = 0;
    for (int32_t i = 0; i < r.count; i++) {
        wide sums[WIDE_SUMS];
        int64_t end = k + r.lengths[i];
        start_sums(&r, i, width, sums);
        if (ahead)
            add_run(&f, k, end, width, ahead, sums);
        else
            add_run(&f, k, end, width, 0, sums);
        put_sums(&r, r.to + (r.to_rows ? r.to_rows[i] : i) * r.to_stride, width, f.columns, sums);
        k = end;
    }
    return k;
}

/* With one vector and short rows, the tests for each row would cost as much as its sums. */
static __attribute__((noinline)) int64_t sum_plain_runs(struct feed f, struct runs r) {
    f.prefetch_lines = 0;
    r.stage = NULL;
    r.to_rows = NULL;
    r.beta = 0;
    return sum_runs(f, r, 1);
}

static __attribute__((noinline)) int64_t sum_runs_of(const struct feed *f, const struct runs *r,
                                                     int width) {
    if (WIDE_SUMS >= 16 && width == 16) return sum_runs(*f, *r, 16);
    if (WIDE_SUMS >= 8 && width == 8) return sum_runs(*f, *r, 8);
    if (WIDE_SUMS >= 4 && width == 4) return sum_runs(*f, *r, 4);
    if (width == 2) return sum_runs(*f, *r, 2);
    return width == 1 ? sum_runs(*f, *r, 1) : sum_runs(*f, *r, PARTIAL);
}

/* Moves the feed past the runs. */
static inline void vector_engine(struct feed *f, struct runs r) {
    bool is_plain = !f->prefetch_lines && !r.stage && !r.to_rows && r.beta == 0;
    struct feed rest = *f; /* of the columns */
    int64_t taken = 0;
    for (int width = WIDE_SUMS;;) {
        while (width * WIDE_LANES > rest.columns) width /= 2;
        taken = is_plain && width == 1 ? sum_plain_runs(rest, r) : sum_runs_of(&rest, &r, width);
        int done = vectors_in(width) * WIDE_LANES;
        if (done >= rest.columns) break;
        rest.columns -= done;
        rest.x += done;
        r.to += done;
        if (r.stage) r.stage += done;
    }
    f->indices += taken;
    f->values += taken;
}
