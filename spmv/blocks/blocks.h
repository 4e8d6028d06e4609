/* Block CSR with no padding, for matrices that consist of dense square blocks. A node is `side`
 * rows, from a multiple of that. It makes a row of blocks if its rows have the same columns, in
 * stretches of `side`. Otherwise they are stored as in CSR, so every matrix works.
 *
 * Rows of blocks with equal values share one copy of them. A block that is the transpose of an
 * earlier one of its part may be left out, and that one is then applied to both.
 *
 * The nodes of a badly numbered mesh are taken breadth first, so that x and y are reused. With
 * pairs they are also numbered in that order. The plan then has its own x and sums, in which a node
 * of three is padded to a whole vector. */
#pragma once

#include "kernel/parts.h"

enum { BLOCKS_MIN_SIDE = 2, BLOCKS_MAX_SIDE = 8, PADDED_SIDE = 3, PADDED_WIDTH = 4 };
/* The loop reads this many columns past a part's last, and this many values. */
enum { BLOCKS_COLUMNS_AHEAD = 16, BLOCKS_SPARE_VALUES = 4 };

struct block_row {
    int64_t first_value; /* its blocks follow one another, each by rows */
    int32_t length;      /* in blocks */
    int32_t row;         /* the first; its complement for a plain row, whose blocks are 1 x 1 */
};

/* Positions in the three arrays. */
struct blocks_cursor {
    int64_t row, column, value;
};

struct blocks_state {
    struct parallel_loop parallel;
    int32_t side, width; /* a node's rows, and its elements in the vectors that the loop is given */
    bool has_pairs, prefetches;
    int32_t *first_row;                  /* parts + 1 */
    struct blocks_cursor *starts, *ends; /* parts */
    struct block_row *rows;
    int32_t *columns; /* each block's first; its complement if the block stands for a pair */
    void *values;
    void *sums; /* with pairs: scratch for when y cannot hold them */
    /* If breadth first: each node's first row in the matrix. One that is not whole stays last. */
    int32_t *old_rows;
    /* The rest are only for new numbers. */
    int32_t *new_rows; /* for each of the matrix's nodes, its first element in the plan's vectors */
    void *x;
    part_loop *take_x, *put_y;
};

/* What a sample of the matrix shows. The shares are of its entries, but for blocked_rows. */
struct blocks_sample {
    int side;
    double blocked, blocked_rows, repeated, paired;
    double distance; /* of the mean entry from the diagonal */
    double bytes;    /* of the three arrays */
};

/* With a side of 0, it takes the one that stores least. */
struct blocks_sample blocks_sample(const struct csr *a, int side, int parts, int64_t samples);

/* The share of the entries whose node has the values of any of the last few hundred, as the encoder
 * would find. Rounding gives a uniform grid's nodes several sets, which take turns. */
double blocks_share_recurring(const struct csr *a, int side, const struct kernel_setup *setup);

/* What the encoder notes of a node. */
struct node {
    int64_t first_column, first_value;
    int32_t length; /* 0 until it is stored as a row of blocks */
};

/* Sets old_rows and first_row. first_units (parts + 1) receives the count of the source's units
 * before each part. */
bool blocks_order(const struct csr *a, struct blocks_state *s, int64_t *first_units,
                  struct pool *pool);

/* Writes a part from its start, as if the width were the side, and sets its end. With pairs,
 * `nodes` is scratch for each node of the matrix. */
void blocks_encode(const struct csr *a, const struct blocks_state *s, int part, struct node *nodes);

part_loop LOOP_VARIANTS(blocks_loop), LOOP_VARIANTS(blocks_take_x), LOOP_VARIANTS(blocks_put_y);
