/* Nodes: consecutive rows with the same columns, whose values are read a column at a time, as a
 * vector. A node is a diagonal block, and is solved by its inverse. Where those are single rows, a
 * node is up to LANES rows that also need each other, as in a supernode, and is solved by
 * substitution. Equal nodes share their values. */
#pragma once

#include "sweep/pass.h"

struct node {
    /* The negated columns. Then come the inverse, by columns, or for substitution each row's
     * negated values within the node and its pivot, in the sweep's order. */
    const void *values;
    int32_t indices;
    int16_t rows;
    bool is_square; /* each index stands for `rows` consecutive columns, and not for one */
};

struct blocks_side {
    enum side side;
    bool has_pivots, substitutes;
    int32_t rows, count;
    struct node *nodes; /* count, in the sweep's order */
    int32_t *indices;   /* the nodes' in turn, with the nearest last */
};

pass_loop LOOP_VARIANTS(blocks_pass);
