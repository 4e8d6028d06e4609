/* pGOrder. The first phase cuts the rows into batches that share columns; the second orders each
 * batch by GOrder's rule. */
#pragma once

#include "reorder/ordering.h"

/* Lists the rows in batches of batch_size, the last perhaps shorter. */
bool pgorder_form_batches(const struct graph *graph, int32_t batch_size, int32_t *order);
/* Reorders each batch in place. */
bool pgorder_refine_batches(const struct graph *graph, int32_t batch_size, int32_t *order);
