/* Nodes: consecutive rows with the same columns, whose values are read a column at a time, as a
 * vector. A node is a diagonal block, and is solved by its inverse. Where those are single rows, a
 * node is a few rows that also need each other, as in a supernode, and is solved by
 * substitution. Equal nodes share their values. */
#pragma once

#include "sweep/pass.h"

enum { MOST_SUBSTITUTED = 6 }; /* rows, which takes nodes of 2 and of 3 whole */

struct node {
    /* The negated columns. Those of a diagonal block are multiplied by its inverse, which takes
     * that out of the wait for the node before. */
    const void *values;
    /* The inverse, by columns. Or, for substitution, each row's negated values within the node and
     * then its pivot, in the sweep's order. */
    const void *pivots;
    int32_t indices;
    int16_t rows;
    bool is_square; /* each index stands for `rows` consecutive columns, and not for one */
};

struct nodes_side {
    enum side side;
    bool has_pivots, substitutes;
    int32_t rows, count;
    struct node *nodes; /* count, in the sweep's order */
    int32_t *indices;   /* the nodes' in turn, with the nearest last */
};

/* Multiplies so many columns, in place, by a square matrix of this many rows. */
typedef void column_scaler(const void *square, int64_t rows, void *values, int64_t columns);

pass_loop LOOP_VARIANTS(nodes_pass);
column_scaler LOOP_VARIANTS(nodes_scale);
