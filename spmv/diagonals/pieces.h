/* Finds a group's pieces, by hashing each entry on the column where its piece would start. Columns
 * may be unsorted. Of repeated ones, a piece takes the last. */
#pragma once

#include "kernel/lanes/count.h"
#include "matrix/csr.h"

enum { MAX_PASSES = 2 };
enum {
    PIECE_HASH_BITS = 13,
    MOST_PIECES = 1 << (PIECE_HASH_BITS - 1)
}; /* in a pass over a group */

/* Each pass takes, of the entries that are left, the pieces with at least `least` of them. */
struct cutting {
    int passes;
    int slopes[MAX_PASSES]; /* 1 for diagonals, and 0 for columns */
    int least;
};

struct found_piece {
    int32_t column;
    uint16_t place;         /* in the hash table */
    uint8_t lanes;          /* a bit for each that has an entry */
    int64_t entries[LANES]; /* of those lanes */
};

struct piece_table {
    uint16_t places[1 << PIECE_HASH_BITS]; /* 1 + an index of `found`; all 0 between searches */
    struct found_piece found[MOST_PIECES];
};

struct piece_finder {
    const struct csr *a;
    uint8_t *taken; /* for each entry from first_entry on */
    int64_t first_entry;
    struct piece_table *table;
};

struct piece_table *piece_table_new(struct pool *pool);

/* Lists in the table the pieces of rows [first, last), which are at most LANES, and returns how
 * many there are. It marks their entries as taken, and subtracts each row's from `left`. */
int find_pieces(const struct piece_finder *finder, int32_t first, int32_t last, int slope,
                int least, int64_t *left);
