/* For long rows that share many columns, but in no pattern. Rows go in bands of four, and a band's
 * columns are grouped by the subset of its rows that have them. A piece is LANES columns of one
 * subset: x is gathered once for all those rows, and nothing is padded. Columns that are left over
 * are split between smaller subsets, until each row has at most one partial piece. */
#pragma once

#include "kernel/codec.h"
#include "kernel/lanes/count.h"
#include "kernel/parts.h"

/* Bit r of a subset stands for the band's row r. A panel is 2^PANEL_BITS columns. */
enum { BAND_ROWS = 4, SUBSETS = 1 << BAND_ROWS, PANEL_BITS = 16 };

/* A band is one batch or more. In the stream of words, a batch's head is followed by its pieces'
 * columns, counted from the panel's first: the whole pieces by subset, and then the partial ones.
 */
struct batch_head {
    uint16_t panel, ends_band;
    uint16_t counts[SUBSETS]; /* of whole pieces */
    uint16_t partial_lengths[BAND_ROWS];
};

enum { BATCH_HEAD_WORDS = sizeof(struct batch_head) / sizeof(uint16_t) };

/* Positions in the two streams. */
struct subsets_cursor {
    int64_t word, value;
    int64_t batch; /* only for estimates */
};

struct subsets_state {
    struct parallel_loop parallel;
    enum coding coding;            /* any but a dictionary */
    int32_t *first_row;            /* parts + 1 */
    struct subsets_cursor *starts; /* parts + 1 */
    uint16_t *words;
    void *values; /* LANES for each row of each piece */
};

/* One worker's scratch. NULL if the pool fails. */
struct subsets_encoder *subsets_new_encoder(const struct codec *codec, bool writes,
                                            struct pool *pool);
/* Encodes rows [first, last) at the cursor, and advances it. With no state it only measures. */
void subsets_encode(struct subsets_encoder *e, int32_t first, int32_t last,
                    const struct subsets_state *s, struct subsets_cursor *cursor);

part_loop LOOP_VARIANTS(subsets_loop);
