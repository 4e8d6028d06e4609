#pragma once

#include "reorder/ordering.h"

/* Reverse Cuthill-McKee. It gives up, and clears *is_narrow, once the levels of its search are sure
 * to hold more than `most_width` vertices, on average over the vertices. */
bool rcm_order(const struct graph *graph, double most_width, int32_t *old_index, bool *is_narrow);
