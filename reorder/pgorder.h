/* pGOrder. The first phase cuts the rows into batches that share columns; the second orders each
 * batch by GOrder's rule. */
#pragma once

#include "reorder/ordering.h"

enum { SMALL_BATCH = 32 };

/* It hears, on the caller's thread, that the first phase has done with order[..end). */
struct batch_listener {
    void (*hear)(void *state, int32_t end);
    void *state;
};

/* Lists the rows in batches of batch_size, the last perhaps shorter. listener may be NULL. */
bool pgorder_form_batches(const struct graph *graph, int32_t batch_size,
                          const struct batch_listener *listener, int32_t *order);
/* Reorders each batch of rows[..count) in place. */
bool pgorder_refine_batches(const struct graph *graph, int32_t batch_size, int32_t *rows,
                            int32_t count);
