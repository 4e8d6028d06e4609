/* What the row loop and the tile loop both read: a stream of entries, and the rows of X. */
#pragma once

#include "core/numeric.h"
#include "kernel/wide.h"

/* A loop's width counts vectors. This one stands for fewer columns than fill one. */
enum { PARTIAL = 0 };

enum { MISS_SCALE = 1 << 16 };

struct feed {
    const int32_t *indices;
    const real *values;
    const real *x;
    int64_t index_bytes; /* times an index, it is the offset of that row of X */
    int columns;
    bool straddles;     /* a row may not start a cache line, and so may end in one more */
    bool is_uniform;    /* all values are the same */
    int prefetch_lines; /* 0 near the stream's end, so that no index past it is read */
    /* In place of that: rows of X to ask for, and how many for each run, times MISS_SCALE. */
    const int32_t *coming;
    int64_t coming_rate;
};

/* The empty statement keeps the address in one register. GCC would form it anew for each vector,
 * which is free only if it needs no multiplying. */
ALWAYS_INLINE const real *row_of_x(const struct feed *f, int32_t index) {
    const char *row = (const char *)f->x + index * f->index_bytes;
    if (!__builtin_constant_p(f->index_bytes)) __asm__("" : "+r"(row));
    return (const real *)row;
}

ALWAYS_INLINE int vectors_in(int width) {
    return width == PARTIAL ? 1 : width;
}

/* Where a vector starts, in a strip of so many columns. The last ends with the strip, and so may
 * overlap the one before: every load of a row must come before its stores. */
ALWAYS_INLINE int64_t vector_start(int vector, int width, int columns) {
    return vector > 0 && vector == width - 1 ? columns - WIDE_LANES : vector * WIDE_LANES;
}

ALWAYS_INLINE wide load_columns(const real *row, int vector, int width, int columns) {
    return width == PARTIAL ? wide_load_first(row, columns)
                            : wide_load(row + vector_start(vector, width, columns));
}

/* How many rows hold so many cache lines. It is never more than the lines. */
ALWAYS_INLINE int rows_ahead(int lines, int64_t columns) {
    return lines ? (int)divide_up(lines, max64(1, divide_up(columns, LINE_REALS))) : 0;
}

ALWAYS_INLINE void prefetch_columns(const real *row, int width, int columns, bool straddles) {
#pragma GCC unroll 16
    for (int at = 0; at < vectors_in(width) * WIDE_LANES; at += LINE_REALS)
        __builtin_prefetch(row + at);
    if (straddles) __builtin_prefetch(row + columns - 1);
}

ALWAYS_INLINE void prefetch_row(const struct feed *f, int32_t index, int width) {
    prefetch_columns(row_of_x(f, index), width, f->columns, f->straddles);
}

/* Asks for the share of the coming rows that falls to `count` runs, from `run` on. */
ALWAYS_INLINE void prefetch_coming(const struct feed *f, int64_t run, int count, int width) {
    if (!f->coming_rate) return;
    const int32_t *coming = f->coming + (uint64_t)(run * f->coming_rate) / MISS_SCALE;
    for (int64_t due = count * f->coming_rate; due > 0; due -= MISS_SCALE)
        prefetch_row(f, *coming++, width);
}
