/* Row-panel tiling for a CPU. The rows are cut into bands. A band's segments add tiles and pieces
 * of rows to a stage, which holds its rows of Y. A last pass adds what is left of each row, and
 * writes Y. Without tiles or blocks there are no segments, and the entries are plain CSR's. */
#pragma once

#include "kernel/parts.h"
#include "spmm/kernel.h"

enum { MAX_TILE_HEIGHT = 4, MAX_BAND_ROWS = 4096, UNLISTED = -1 };

/* Where a row of X is at most a cache line, so many adjacent runs of one length form a group, whose
 * entries alternate. The first one's length is stored with its bits inverted. */
enum { GROUP_RUNS = 4, NARROW_BYTES = 64 };

/* With a height of 1 it is `count` runs. Otherwise it is a tile: `count` columns of the rows from
 * `place` on, each with one index and `height` values. Negative zero pads those. */
struct segment {
    int32_t count;
    uint16_t place, height;
};

/* Positions in the streams, or their lengths. */
struct cursor {
    int64_t index, value, segment, run;
};

struct streams {
    int32_t *indices;
    void *values;
    struct segment *segments;
    int32_t *run_places, *run_lengths; /* a run is one row's entries in one block */
    int32_t *lengths;                  /* rows: the entries of the last pass */
    int32_t *places; /* rows: each one's place in its band, if the last pass is sorted; or NULL */
};

struct band {
    struct cursor start;
    int32_t first_row;
    int32_t miss_count; /* of its list of misses, or UNLISTED */
    int64_t first_miss;
};

static inline int32_t rows_in(const struct band *band) {
    return band[1].first_row - band->first_row;
}

struct bands_state {
    struct split split;
    part_loop *multiply, *pack;
    int32_t rows, cols, band_count;
    struct band *bands;  /* band_count + 1 */
    int32_t *first_band; /* parts + 1 */
    struct streams streams;
    /* rows, or NULL for the plan's own order. A row-major Y's follow the last pass. */
    int32_t *y_rows;
    int32_t *misses; /* see spmm/misses.h; NULL without prefetching */
    lartune_layout layout;
    size_t value_bytes;
    int width; /* the most columns in one pass; a multiple of LANES */
    int prefetch_lines;
    int index_scale; /* a stored index is its column times this: 1, or value_bytes */
    bool streams_y, has_groups, is_uniform;
    void *panel; /* cols x width, if X is copied */
    char *stages;
    size_t stage_bytes; /* for each worker */
};

/* Each takes at most `width` columns. panel_loop copies X to the panel. */
part_loop LOOP_VARIANTS(panel_loop), WIDE_LOOP_VARIANTS(bands_loop);

/* The most rows in a band. */
int32_t bands_rows(const struct csr *a, const struct kernel_setup *setup);
