/* Register tiling: a tile's sums stay in registers, and its rows share each load of X. */
#pragma once

#include <math.h>

#include "spmm/bands.h"
#include "spmm/engine.h"

enum { TILE_VECTORS = WIDE_SUMS < 4 ? 1 : WIDE_SUMS / 4 };

struct stage {
    real *sums; /* a band's rows */
    int64_t stride;
    wide total; /* of all that tiles have stored. Padding that met an Inf or a NaN leaves it NaN */
};

ALWAYS_INLINE void sum_tile(struct feed f, struct segment tile, struct stage *stage,
                            int first_column, int height, int width) {
    const int ahead = prefetch_distance(&f, width), vectors = vectors_in(width);
    const int64_t stride = stage->stride;
    real *staged = stage->sums + tile.place * stride + first_column;
    wide sums[MAX_TILE_HEIGHT * TILE_VECTORS], x[TILE_VECTORS];
    f.x += first_column;
#pragma GCC unroll 16
    for (int i = 0; i < height * vectors; i++)
        sums[i] = wide_load(staged + i / vectors * stride + (int64_t)(i % vectors) * WIDE_LANES);
    for (int32_t c = 0; c < tile.count; c++, f.values += height) {
        const real *row = f.x + f.indices[c] * f.x_stride;
        if (ahead) prefetch_columns(f.x + f.indices[c + ahead] * f.x_stride, width);
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++) x[v] = load_columns(row, v, width, f.columns);
#pragma GCC unroll 16
        for (int i = 0; i < height * vectors; i++)
            sums[i] = wide_fma(wide_broadcast(f.values[i / vectors]), x[i % vectors], sums[i]);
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
    int first = 0;
    for (; TILE_VECTORS > 1 && first + TILE_VECTORS * WIDE_LANES <= f->columns;
         first += TILE_VECTORS * WIDE_LANES)
        sum_tile(*f, tile, stage, first, height, TILE_VECTORS);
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
        const real *row = f->x + f->indices[i / tile.height] * f->x_stride;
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
