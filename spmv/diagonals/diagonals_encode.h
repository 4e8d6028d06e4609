#pragma once

#include "spmv/diagonals/diagonals.h"
#include "spmv/diagonals/pieces.h"

enum { SEEN_SLOTS = 1 << 12 };

/* It writes one part, whose first group is at first_row. */
struct diagonals_encoder {
    const struct codec *codec;
    struct cutting cutting;
    struct piece_finder finder;
    struct diagonals_part part;
    int32_t first_row;
    int64_t *group_starts; /* in the stream of pieces; NULL if no piece is to be mirrored */
    size_t room;
    struct encoder_scratch {
        struct piece diagonals[MOST_PIECES], columns[MOST_PIECES];
        struct mirrored_piece mirrored[MOST_PIECES];
        struct seen_slot {
            uint32_t hash, slot; /* a hash is odd, and 0 marks a free place */
        } seen[SEEN_SLOTS];
    } * scratch;
};

/* Takes the scratch, and room for the streams of so many entries and groups. */
bool diagonals_encoder_open(struct diagonals_encoder *e, int64_t entries, int64_t groups,
                            struct pool *streams, struct pool *scratch);
/* The bytes of that room that are untouched. */
size_t diagonals_encoder_spare(const struct diagonals_encoder *e);
/* Appends the group of rows [first, last), and returns its number of pieces. `left` receives the
 * number of entries that each row has outside them. */
int diagonals_encode(struct diagonals_encoder *e, int32_t first, int32_t last, int64_t *left);
