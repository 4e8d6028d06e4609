/* Where the vector engine's sums start from, and where they go. */
#pragma once

#include "spmm/engine.h"

enum writing {
    WRITE_TO_CACHE,
    STREAM_VECTORS,
    STREAM_PIECES, /* of 16 bytes. Adjacent rows must then fill the cache lines between them */
};

/* Run i goes on from its row of the stage, and ends in its row of `to`. Each list of rows may be
 * NULL, for row i; `stage` may be too, for zeros. */
struct runs {
    int32_t count;
    const int32_t *lengths;
    const real *stage;
    real *to;
    const int32_t *stage_rows, *to_rows;
    const int32_t *later_rows; /* or NULL: a row of `to` to ask for at each run */
    int64_t stage_stride, to_stride;
    real alpha, beta;
    bool scales; /* alpha is not 1, or beta is not 0 */
    enum writing writing;
};

/* For `count` runs from `run` on, whose sums are adjacent. */
ALWAYS_INLINE void start_sums(const struct runs *r, int64_t run, int count, int width, int columns,
                              wide *sums) {
    const int vectors = vectors_in(width);
    for (int c = 0; r->later_rows && c < count; c++)
        prefetch_columns(r->to + r->later_rows[run + c] * r->to_stride, width, columns, true);
    if (!r->stage) {
#pragma GCC unroll 16
        for (int v = 0; v < count * vectors; v++) sums[v] = wide_broadcast(0);
        return;
    }
#pragma GCC unroll 4
    for (int c = 0; c < count; c++) {
        const real *staged =
            r->stage + (r->stage_rows ? r->stage_rows[run + c] : run + c) * r->stage_stride;
#pragma GCC unroll 16
        for (int v = 0; v < vectors; v++)
            sums[c * vectors + v] = wide_load(staged + vector_start(v, width, columns));
    }
}

ALWAYS_INLINE void put_sums(const struct runs *r, int64_t run, int width, int columns, wide *sums) {
    real *to = r->to + (r->to_rows ? r->to_rows[run] : run) * r->to_stride;
    if (r->scales) {
#pragma GCC unroll 16
        for (int v = 0; v < vectors_in(width); v++)
            sums[v] = wide_multiply(wide_broadcast(r->alpha), sums[v]);
    }
    if (r->scales && r->beta != 0) {
#pragma GCC unroll 16
        for (int v = 0; v < vectors_in(width); v++)
            sums[v] =
                wide_fma(wide_broadcast(r->beta), load_columns(to, v, width, columns), sums[v]);
    }
    if (width == PARTIAL) {
        wide_store_first(to, sums[0], columns);
    } else if (r->writing == WRITE_TO_CACHE) {
#pragma GCC unroll 16
        for (int v = 0; v < width; v++) wide_store(to + vector_start(v, width, columns), sums[v]);
    } else if (r->writing == STREAM_VECTORS) {
#pragma GCC unroll 16
        for (int v = 0; v < width; v++) wide_stream(to + (int64_t)v * WIDE_LANES, sums[v]);
    } else {
#pragma GCC unroll 16
        for (int v = 0; v < width; v++) wide_stream_pieces(to + (int64_t)v * WIDE_LANES, sums[v]);
    }
}
