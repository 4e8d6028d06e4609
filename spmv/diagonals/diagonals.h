/* Short diagonals with gaps. Rows are taken LANES at a time, and a piece is what such a group has
 * on one diagonal, or in one column, so that x is read by one load. A gap holds -0, and masks its
 * lane of x. The entries of thin pieces are left to a `sliced` matrix.
 *
 * A piece names the slot that has its LANES values, so equal pieces share one. A mirrored piece
 * has none: a_ij = a_ji, so it reads the end of one slot above the diagonal and the start of
 * another. */
#pragma once

#include "spmv/sliced/sliced.h"

enum piece_kind { PIECE_DIAGONAL, PIECE_MIRRORED, PIECE_COLUMN, PIECE_KINDS };

/* The stream of pieces has this for each group, and then the group's pieces, kind by kind. */
struct piece_group {
    _Alignas(uint32_t) uint16_t counts[PIECE_KINDS];
};

struct piece {
    uint32_t column; /* of the first lane */
    uint32_t slot;
};

/* Its values start at lane column % LANES of the first slot. */
struct mirrored_piece {
    uint32_t column, slots[2];
};

struct diagonals_part {
    char *pieces, *slots;
    int64_t piece_bytes, slot_count; /* in use */
};

struct diagonals_state {
    struct sliced_state rest; /* its loop is this kernel's; its parts start with a group */
    enum coding coding;
    void *dictionary;
    struct diagonals_part *parts;
};

part_loop LOOP_VARIANTS(diagonals_loop);
