/* GOrder's greedy rule: the next row is the one with the highest score
 * against the last five. Two rows score 1 for each column that they share. */
#pragma once

#include "reorder/ordering.h"

enum { GREEDY_WINDOW = 5 };

struct greedy_rules {
    int32_t hub_degree;    /* rows and columns with this many entries or more are not expanded */
    bool count_neighbours; /* also score 1 for each of a_uv and a_vu; needs a square matrix */
};

/* The limit of the pGOrder paper, sqrt(n) / 4, raised so that a small mesh has no hubs. */
int32_t hub_degree(int32_t n);

/* Orders the rows of graph->out, which may be rectangular, from `first`. Ties go to the row
 * scored most recently, and then to the lowest index. */
bool greedy_order(const struct graph *graph, struct greedy_rules rules, int32_t first,
                  int32_t *order);
