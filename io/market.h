/* Matrix Market: coordinate and array; real, integer and pattern; any real symmetry. */
#pragma once

#include "io/decimal.h"
#include "matrix/triplets.h"

struct market_header {
    bool dense, pattern;
    int mirror; /* the factor on an entry's mirror image; 0 for a general matrix */
    int64_t rows, cols, entries;
};

/* Leaves the text after the size line, or at the line that is wrong. */
bool market_read_header(struct text *text, struct market_header *header);

/* A run of whole lines after the header. */
struct market_piece {
    struct text text;
    struct triplet *entries; /* an array's have no positions yet */
    int64_t count, room;
    int64_t lower, upper; /* the first lines with an entry in each triangle, or 0 */
    struct decimal_marks marks;
    bool failed;
};

/* Reads to the end of the piece's text, or to the line that is wrong. */
bool market_read_piece(const struct market_header *header, struct market_piece *piece);
