/* Runs of consecutive rows on the same diagonals. They need no indices, and read x by vector loads,
 * a strip of rows at a time. The diagonal next to the main one is then a recurrence, which stays in
 * a register. Equal runs share their values. */
#pragma once

#include "sweep/pass.h"

struct diagonal_run {
    /* For each strip, in the sweep's order: a negated vector for each diagonal, and the pivots. */
    const void *values;
    const int32_t *offsets; /* diagonals: each column less its row, with the nearest last */
    int32_t diagonals;
    uint8_t rows;
    /* The first so many go in strips of LANES, whose rows need each other only through the
     * recurrence. Each of the others is a strip of its own. */
    uint8_t vector_rows;
    bool has_recurrence; /* the last diagonal is that */
};

struct runs_side {
    enum side side;
    bool has_pivots;
    int32_t rows, count;
    struct diagonal_run *runs; /* count, in the sweep's order */
};

pass_loop LOOP_VARIANTS(runs_pass);
