/* Bands of rows, each with its entries sorted by column. A band's sums stay in L2 while it reads x
 * once, in order. That costs a pass over x for each band, in place of `twophase`'s messages, so it
 * suits a scattered matrix whose bands use each cache line of x a few times.
 *
 * A band is cut into tiles of ONEPHASE_SIDE columns, so that an entry's indices take 16 bits each.
 */
#pragma once

#include "kernel/parts.h"
#include "kernel/weights.h"

enum { ONEPHASE_SHIFT = 16, ONEPHASE_SIDE = 1 << ONEPHASE_SHIFT };

struct onephase_state {
    struct split split; /* a part for each band */
    part_loop *scale, *multiply;
    int32_t cols;
    int col_blocks;
    int32_t *first_row;   /* bands + 1 */
    int64_t *first_entry; /* bands x col_blocks + 1 */
    uint32_t *entries;    /* nnz; the column in the tile, above the row in the band */
    struct entry_weights weights;

    void *scaled_x; /* cols; scratch, or NULL if there are no column values */
    int64_t sums_length;
    void *sums; /* workers x sums_length; scratch */
};

part_loop LOOP_VARIANTS(onephase_scale), LOOP_VARIANTS(onephase_loop);
