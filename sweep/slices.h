/* Slices of LANES consecutive rows that do not need each other, solved together as in sliced
 * ELLPACK. A matrix has few until it is put in a topological order by levels, so this kernel is
 * always reordered. A row that fits no slice is a slice of its own. */
#pragma once

#include "kernel/lanes/count.h"
#include "sweep/pass.h"

struct sweep_slice {
    /* Negated, slot by slot, and then the pivots. Padding is 0, in the row's own column. */
    const void *values;
    const void *columns; /* of 32 bits, or if it is narrow, of 16 from narrow_origin */
    int32_t slots;
    bool is_lone, is_narrow;
};

struct slices_side {
    enum side side;
    bool has_pivots;
    int32_t rows, count;
    struct sweep_slice *slices; /* count, in the sweep's order */
};

static inline int64_t narrow_origin(enum side side, int64_t lowest_row) {
    int64_t origin = side == SIDE_LOWER ? lowest_row + LANES - 1 - UINT16_MAX : lowest_row;
    return origin > 0 ? origin : 0;
}

pass_loop LOOP_VARIANTS(slices_pass);
