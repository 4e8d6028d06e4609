/* Propagation blocking. The matrix is cut into tiles. The first phase holds a block of x in cache
 * and streams each tile's products into the bin of its block of rows; the second adds a bin into a
 * cached block of y. Nothing is fetched at random from memory.
 *
 * Tiles are padded to whole groups of LANES entries. Padding lands in a spare row, so it spreads
 * no Inf or NaN. */
#pragma once

#include "spmv/lane_count.h"
#include "spmv/parts.h"

/* A non-empty tile's place among the products, in groups. */
struct twophase_tile {
    uint32_t first_group, groups;
};

struct twophase_state {
    int workers;
    part_loop *scatter, *gather;
    int32_t rows, cols, tile_rows, tile_cols;
    int row_blocks, col_blocks;

    /* The first phase's streams, tile after tile down each block of columns. */
    int64_t *first_tile;  /* col_blocks + 1 */
    int64_t *first_entry; /* col_blocks + 1 */
    struct twophase_tile *tiles;
    uint16_t *columns;
    void *values;        /* NULL when each column has one value, as in PageRank */
    void *column_values; /* cols, in that case; NULL too if all are 1 */

    /* The second phase's, tile after tile along each block of rows. */
    int64_t *bin_start; /* row_blocks + 1 */
    uint16_t *bin_rows;
    void *products; /* scratch */

    int64_t block_length;
    void *blocks; /* workers x block_length; scratch for a block of x or y */
};

part_loop LOOP_VARIANTS(twophase_scatter), LOOP_VARIANTS(twophase_gather);
