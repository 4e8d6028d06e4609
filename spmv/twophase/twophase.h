/* Propagation blocking. The matrix is cut into tiles. The first phase holds a block of x in cache,
 * and streams the elements that each tile needs into the bin of its block of rows. The second
 * multiplies a bin into a cached block of y. Nothing is fetched at random from memory.
 *
 * Two things shorten the bins. Where it pays, a tile's entries are sorted by column and share one
 * message for each. And a long row is summed in the first phase, once for each block of columns.
 *
 * Streams are padded to whole groups of LANES. Padding reads a spare column, which holds 0, so it
 * neither spreads an Inf or NaN nor traps on one. */
#pragma once

#include "kernel/parts.h"
#include "kernel/shuffle/messages.h"
#include "kernel/weights.h"

/* The long rows' entries, row after row within each block of columns. */
struct twophase_long_rows {
    int32_t count;
    int64_t entries;      /* with the padding */
    int32_t *rows;        /* count, ascending */
    int32_t *first;       /* bins + 1, among those */
    int64_t *first_entry; /* col_blocks */
    int32_t *groups;      /* col_blocks x count */
    uint16_t *columns;
    void *values; /* NULL when each column has one value */
    void *sums;   /* col_blocks x count; scratch */
};

struct twophase_state {
    int workers;
    bool streams_y;
    part_loop *scatter, *gather;
    int32_t rows, tile_rows;

    struct messages messages; /* a bin for each block of rows */
    struct twophase_long_rows long_rows;

    /* The second phase's streams, tile after tile along each block of rows. */
    int64_t *first_entry; /* bins + 1 */
    uint16_t *entry_rows;
    /* A bit for each entry, set if it takes the next message and not the same one again. NULL if no
     * message is shared. */
    uint8_t *advances;
    struct entry_weights weights;

    int64_t block_length;
    void *blocks; /* workers x block_length; scratch for a block of x or y */
};

/* A row is long if it averages two groups in a tile, which repays the branch that ends each. */
static inline bool twophase_is_long(const struct twophase_state *s, int64_t length) {
    return length >= 2L * LANES * (s->messages.col_blocks > 16 ? s->messages.col_blocks : 16) ||
           length >= 1 << 18;
}

static inline int32_t twophase_block_end(const struct twophase_state *s, int64_t block) {
    int64_t end = (block + 1) * s->tile_rows;
    return (int32_t)(end < s->rows ? end : s->rows);
}

/* Adds to the counts of a block of rows' tiles (col_blocks), leaving out the long rows. `seen` has
 * a bit for each column, all clear before and after. */
void twophase_count_tiles(const struct csr *a, const struct twophase_state *s, int64_t block,
                          uint64_t *seen, int64_t *entries, int64_t *messages);
/* Returns the messages for each entry. Sorting tiles costs time at loading, so this is 1 unless
 * sharing saves a tenth. */
double twophase_message_share(const int64_t *entries, const int64_t *messages, int64_t tiles);

/* Each fills its part of a state that has its shape and its weighting. */
bool twophase_build_tiles(const struct codec *codec, const struct kernel_setup *setup,
                          struct twophase_state *s, struct pool *pool);
bool twophase_build_long_rows(const struct csr *a, struct twophase_state *s, struct pool *pool);

part_loop LOOP_VARIANTS(twophase_scatter), LOOP_VARIANTS(twophase_gather);
