/* Dense strips of 1 to 8 consecutive rows, of mixed heights and from any row. A strip lists the
 * columns that any of its rows has, singly or by twos, and holds a tile of values for each four.
 *
 * A part whose own square of the matrix is symmetric leaves out what lies right of each strip's
 * diagonal block in that square. The tiles left of the block are then mirrored: they also add their
 * transposes to the rows above. So threads share no sums.
 *
 * Padding is +0, and a stored zero is -0. Only a NaN can show that padding was multiplied, and the
 * part is then done again with masks. */
#pragma once

#include "kernel/parts.h"

enum { STRIP_HEIGHT = 8, TILE_WIDTH = 4 };

/* Its indices follow it, the mirrored first. Its tiles come next, aligned and each by rows. */
struct strip_head {
    int16_t height, span;    /* an index stands for `span` consecutive columns: 1 or 2 */
    int32_t mirrored, plain; /* counts of indices, which fill whole tiles */
};

/* From the strip's start to its tiles, for values of this size. */
static inline int64_t strip_head_bytes(const struct strip_head *strip, int64_t size) {
    int64_t indices = (int64_t)strip->mirrored + strip->plain;
    int64_t bytes = (int64_t)(sizeof *strip + indices * sizeof(int32_t));
    return (bytes + TILE_WIDTH * size - 1) & -(TILE_WIDTH * size);
}

struct strips_part {
    int32_t first_row, last_row;
    bool is_symmetric;
    char *strips;
    int64_t bytes;
};

struct strips_state {
    struct parallel_loop parallel;
    struct strips_part *parts;
    void *sums; /* a real for each row: scratch for when y cannot hold them */
};

part_loop LOOP_VARIANTS(strips_loop);
