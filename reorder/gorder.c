/* GOrder over the whole graph: serial and slow, and the reference for pGOrder. */
#include "reorder/greedy.h"

static bool compute(const struct graph *graph, int32_t *old_index) {
    const struct csr *a = &graph->out;
    int32_t longest = 0;
    for (int32_t i = 1; i < a->rows; i++)
        if (csr_row_length(a, i) > csr_row_length(a, longest)) longest = i;
    struct greedy_rules rules = {hub_degree(a->rows), .count_neighbours = true};
    return greedy_order(graph, rules, longest, old_index);
}

const struct ordering ordering_gorder = {.name = "gorder", .compute = compute};
