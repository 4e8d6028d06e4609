/* Tiles of consecutive rows, for a matrix with no pattern to use. A tile's rows are sorted by their
 * depth in it and then by length, so a group's rows are independent and its loops end predictably.
 */
#pragma once

#include "sweep/pass.h"

enum { BUNDLE = 4 }; /* rows whose entries are interleaved; a group's last few stand alone */
enum { NARROW_REACH = UINT16_MAX };
enum { WIDE_AHEAD = 96 }; /* entries by which x is prefetched. So many zeros end `wide`. */

struct row_group {
    int32_t length;
    uint16_t rows;
    bool is_wide;
};

struct tile {
    int32_t lowest, groups;
    struct row_group *group_list;
    uint16_t *places; /* of each row in the tile */
    uint16_t *narrow; /* the column less the row, plus NARROW_REACH in a lower side */
    int32_t *wide;    /* the column */
    void *values;     /* negated, and after each bundle's, its pivots */
};

struct tiles_side {
    enum side side;
    bool has_pivots;
    int32_t count;
    struct tile *tiles; /* count, in the sweep's order */
};

pass_loop LOOP_VARIANTS(tiles_pass);
