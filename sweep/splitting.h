/* A = L + D + U, where D is the diagonal blocks, which for most matrices are single rows. A side is
 * L or U, with the pivots that a sweep over it solves by. */
#pragma once

#include "kernel/problem.h"
#include "matrix/csr.h"

enum side { SIDE_LOWER, SIDE_UPPER, SIDES };
enum { MAX_BLOCK_SIZE = 256 };

/* Which sides a problem sweeps, and which of them have pivots and not a unit diagonal. */
struct sweep_form {
    bool has_side[SIDES], has_pivots[SIDES];
    int block_size;
    bool by_inodes, inverted_pivots;
};

struct splitting {
    struct csr a; /* with sorted and distinct columns */
    struct sweep_form form;
    int32_t *lengths[SIDES]; /* rows: the entries before and after the row's diagonal block */
    int32_t blocks;
    int32_t *starts;       /* blocks + 1; NULL if each is one row */
    int64_t *pivot_starts; /* likewise */
    void *pivots;          /* the inverse of each diagonal block, by columns */
    bool must_divide;      /* some pivot's reciprocal is not normal, so `pivots` is the diagonal */
    bool is_ragged;        /* some block's rows differ in their columns */
};

bool have_same_columns(const struct csr *a, int32_t row, int32_t other);
/* Fails unless the matrix is square, and the form's blocks have a possible size. */
bool splitting_allows(const struct csr *a, struct sweep_form form);
/* Fails, naming the row, if a diagonal block that is needed is missing or singular. */
bool splitting_take(const struct csr *a, struct sweep_form form, struct pool *pool,
                    struct splitting *splitting);

/* One side of one row. */
struct half_row {
    int64_t first; /* entry */
    int32_t length;
    const int32_t *columns;
};

static inline struct half_row half_row(const struct splitting *s, enum side side, int32_t row) {
    int32_t length = s->lengths[side][row];
    int64_t first = side == SIDE_LOWER ? s->a.offsets[row] : s->a.offsets[row + 1] - length;
    return (struct half_row){first, length, s->a.indices + first};
}

/* Which of `count` things a sweep over this side takes at a step. */
static inline int32_t in_sweep_order(enum side side, int32_t step, int32_t count) {
    return side == SIDE_LOWER ? step : count - 1 - step;
}
