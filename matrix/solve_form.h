/* Which triangular system a matrix stands for, and how a plan rewrites it. */
#pragma once

#include <stdbool.h>

#include "lartune.h"

struct solve_form {
    lartune_triangle triangle; /* LARTUNE_TRIANGLE_NONE for a product */
    bool unit_diagonal;
};

/* Lifts a row, by the caller's index from 0, to an earlier level. */
struct rewrite {
    int32_t row, level;
};

enum { MAX_REWRITES = 1 << 28, MAX_REWRITES_PER_ROW = 4 };

struct rewrites {
    const struct rewrite *list; /* in the order that they are made */
    int32_t count;
};

static inline bool solve_form_equal(struct solve_form a, struct solve_form b) {
    return a.triangle == b.triangle && a.unit_diagonal == b.unit_diagonal;
}

/* The transpose of a stored triangle is the other triangle of the transpose. */
static inline struct solve_form form_applied(struct solve_form stored, bool transposed) {
    if (stored.triangle && transposed)
        stored.triangle = stored.triangle == LARTUNE_TRIANGLE_LOWER ? LARTUNE_TRIANGLE_UPPER
                                                                    : LARTUNE_TRIANGLE_LOWER;
    return stored;
}
