#include "reorder/pgorder.h"

#include "core/numeric.h"

/* The paper's rule gives most large meshes batches of 1,024, which is less than their front, so
 * the order leaves holes behind it. A batch of 16,384 holds the front and still fits in L2. Small
 * matrices get smaller ones, so that the second phase has some to share out. */
static int32_t batch_size(int32_t n) {
    return (int32_t)max64(1024, min64(16384, n / 16));
}

static bool compute(const struct graph *graph, int32_t *old_index) {
    int32_t size = batch_size(graph->out.rows);
    return pgorder_form_batches(graph, size, old_index) &&
           pgorder_refine_batches(graph, size, old_index);
}

const struct ordering ordering_pgorder = {.name = "pgorder", .automatic = true, .compute = compute};
