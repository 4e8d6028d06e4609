/* What the row loop and the tile loop both read: a stream of entries, and the rows of X. */
#pragma once

#include "kernel/wide.h"

/* A loop's width counts vectors. This one stands for the columns after the last whole vector. */
enum { PARTIAL = 0 };

struct feed {
    const int32_t *indices;
    const real *values;
    const real *x;
    int64_t x_stride;
    int columns;
    int prefetch_lines; /* 0 near the stream's end, so that no index past it is read */
};

ALWAYS_INLINE int vectors_in(int width) {
    return width == PARTIAL ? 1 : width;
}

ALWAYS_INLINE wide load_columns(const real *row, int vector, int width, int columns) {
    return width == PARTIAL ? wide_load_first(row, columns % WIDE_LANES)
                            : wide_load(row + (int64_t)vector * WIDE_LANES);
}

/* How many entries ahead to prefetch. It is never more than prefetch_lines. */
ALWAYS_INLINE int prefetch_distance(const struct feed *f, int width) {
    int lines = (vectors_in(width) * WIDE_LANES + LINE_REALS - 1) / LINE_REALS;
    return (f->prefetch_lines + lines - 1) / lines;
}

ALWAYS_INLINE void prefetch_columns(const real *row, int width) {
#pragma GCC unroll 16
    for (int at = 0; at < vectors_in(width) * WIDE_LANES; at += LINE_REALS)
        __builtin_prefetch(row + at);
}
