/* Register tiling: a tile's sums stay in registers, and its rows share each load of X. */
#pragma once

#include <math.h>

#include "spmm/bands.h"
#include "spmm/engine.h"

enum { TILE_VECTORS = 4 };

/* The sums may fill three quarters of the registers. */
ALWAYS_INLINE int tile_width(int height) {
    const int most = 3 * WIDE_SUMS / 2 / height;
    return most >= TILE_VECTORS ? TILE_VECTORS : most >= 2 ? 2 : 1;
}

struct stage {
    wide total; /* of all that tiles have stored. Padding that met an Inf or a NaN leaves it NaN */
    real *sums; /* a band's rows */
    int64_t stride;
    /* Or NULL: the Y that the last pass will write in cache, with the band's rows in it. */
    const real *y;
    const int32_t *y_rows; /* NULL for the first rows */
    int64_t y_stride;
};

/* The last pass has little to do but wait for Y, and a tile has time to. */
ALWAYS_INLINE void prefetch_y(const struct stage *stage, int64_t place, int first_column,
                              int width) {
    const real *row = stage->y + (stage->y_rows ? stage->y_rows[place] : place) * stage->y_stride;
#pragma GCC unroll 4
    for (int at = 0; at < vectors_in(width) * WIDE_LANES; at += LINE_REALS)
        __builtin_prefetch(row + first_column + at, 0, 2);
}

ALWAYS_INLINE void sum_tile(struct feed f, struct segment tile, struct stage *stage,
                            int first_column, int height, int width) {
    const int ahead = rows_ahead(f.prefetch_lines, f.columns), vectors = vectors_in(width);
    const int64_t stride = stage->stride;
    real *staged = stage->sums + tile.place * stride + first_column;
    wide sums[MAX_TILE_HEIGHT * TILE_VECTORS], values[MAX_TILE_HEIGHT];
    f.x += first_column;
    f.columns = width == PARTIAL ? f.columns - first_column : width * WIDE_LANES;
#pragma GCC unroll 16
    for (int i = 0; i < height * vectors; i++)
        sums[i] = wide_load(staged + i / vectors * stride + (int64_t)(i % vectors) * WIDE_LANES);
    for (int i = 0; stage->y && i < height; i++)
        prefetch_y(stage, tile.place + i, first_column, width);
    for (int64_t c = 0; c < tile.count; c++, f.values += height) {
        const real *row = row_of_x(&f, f.indices[c]);
        if (ahead) prefetch_row(&f, f.indices[c + ahead], width);
#pragma GCC unroll 4
        for (int i = 0; i < height; i++) values[i] = wide_broadcast(f.values[i]);
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++) {
            const wide x = wide_in_register(load_columns(row, v, width, f.columns));
#pragma GCC unroll 4
            for (int i = 0; i < height; i++)
                sums[i * vectors + v] = wide_fma(values[i], x, sums[i * vectors + v]);
        }
    }
    wide total = stage->total;
#pragma GCC unroll 16
    for (int i = 0; i < height * vectors; i++) {
        wide_store(staged + i / vectors * stride + (int64_t)(i % vectors) * WIDE_LANES, sums[i]);
        total = wide_add(total, sums[i]);
    }
    stage->total = total;
}

ALWAYS_INLINE void sum_tile_of(const struct feed *f, struct segment tile, struct stage *stage,
                               int height) {
    const int width = tile_width(height);
    int first = 0;
    for (; width > 1 && first + width * WIDE_LANES <= f->columns; first += width * WIDE_LANES)
        sum_tile(*f, tile, stage, first, height, width);
    for (; width > 2 && first + 2 * WIDE_LANES <= f->columns; first += 2 * WIDE_LANES)
        sum_tile(*f, tile, stage, first, height, 2);
    for (; first + WIDE_LANES <= f->columns; first += WIDE_LANES)
        sum_tile(*f, tile, stage, first, height, 1);
    if (first < f->columns) sum_tile(*f, tile, stage, first, height, PARTIAL);
}

/* Skips the padding, which would spread an Inf or NaN of X. It is slow. */
static void sum_tile_carefully(const struct feed *f, struct segment tile,
                               const struct stage *stage) {
    for (int64_t i = 0; i < (int64_t)tile.count * tile.height; i++) {
        real value = f->values[i];
        if (value == 0 && signbit(value)) continue;
        const real *row = row_of_x(f, f->indices[i / tile.height]);
        real *sums = stage->sums + (tile.place + i % tile.height) * stage->stride;
        for (int column = 0; column < f->columns; column++) sums[column] += value * row[column];
    }
}

/* Moves the feed past the tile. */
static inline void matrix_engine(struct feed *f, struct segment tile, struct stage *stage,
                                 bool carefully) {
    _Static_assert(MAX_TILE_HEIGHT == 4, "each height has its loop");
    if (carefully)
        sum_tile_carefully(f, tile, stage);
    else if (tile.height == 2)
        sum_tile_of(f, tile, stage, 2);
    else if (tile.height == 3)
        sum_tile_of(f, tile, stage, 3);
    else
        sum_tile_of(f, tile, stage, 4);
    f->indices += tile.count;
    f->values += (int64_t)tile.count * tile.height;
}
