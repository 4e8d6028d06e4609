/* Merge-path SpMV, as MERBIT (Zhang, Zhang, Yao and Jiang, arXiv 2605.07391) on the CPU.
 *
 * The merge path has rows + nnz steps; a step consumes a nonzero or ends a row. A tile's descriptor
 * holds where it starts and one bit a step, so the product reads no row offsets and splits evenly
 * even inside a long row. A GPU gives each lane a few steps and its own offsets; a core walks the
 * lanes in turn, so here a lane is a whole word of steps and needs none. */
#pragma once

#include "kernel/entries.h"
#include "kernel/parts.h"

enum { LANE_STEPS = 64, TILE_LANES = 8, TILE_STEPS = LANE_STEPS * TILE_LANES };

/* A tile lies inside one row when the next tile has the same first_row. */
struct merbit_tile {
    int64_t first_entry;
    int32_t first_row;
    uint64_t row_ends[TILE_LANES];
};

/* The sums of the rows that a part may share with its neighbours. */
struct merbit_edges {
    double head; /* up to the part's first row end */
    double tail; /* after its last row end; everything, if it has none */
};

struct merbit_state {
    struct split split;
    part_loop *loop;
    lartune_value_type type;
    int64_t tile_count;
    struct merbit_tile *tiles;  /* tile_count + 1 */
    struct merbit_edges *edges; /* parts; scratch */
    struct entries entries;
};

static inline int64_t merbit_first_tile(const struct merbit_state *s, int part) {
    return s->tile_count * part / s->split.parts;
}

/* Finishes a part's first row, or none if `row` is -1, and returns what carries to the next part.
 * Parts are joined afterwards and in order, so the bits repeat. */
double merbit_join(const struct merbit_edges *edges, double carry, int32_t row,
                   lartune_value_type type, const struct operands *operands);

part_loop LOOP_VARIANTS(merbit_loop);
