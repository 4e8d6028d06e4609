/* The textbook layout: each side is a CSR matrix. It takes every splitting. */
#pragma once

#include "sweep/pass.h"

struct plain_side {
    enum side side;
    int32_t blocks;
    const int32_t *starts;       /* blocks + 1; NULL if each is one row */
    const int64_t *pivot_starts; /* likewise */
    const void *pivots;          /* as in the splitting; NULL for a unit diagonal */
    bool must_divide;
    int64_t *offsets;
    int32_t *columns;
    void *values;
};

pass_loop LOOP_VARIANTS(plain_pass);
