/* Degree grouping: vertices whose degrees have the same number of bits form a group, the highest
 * first, and keep their order within it. Hubs then share cache lines, at little cost to whatever
 * locality the numbering had. */
#include "core/numeric.h"
#include "reorder/ordering.h"

enum { GROUPS = 34 };

static int group_of(const struct graph *graph, int32_t v) {
    uint64_t degree = (uint64_t)csr_row_length(&graph->out, v) + csr_row_length(&graph->in, v);
    return __builtin_clzll(2 * degree + 1) - (64 - GROUPS);
}

static bool compute(const struct graph *graph, int32_t *old_index) {
    int64_t next[GROUPS + 1] = {0};
    for (int32_t v = 0; v < graph->out.rows; v++) next[group_of(graph, v) + 1]++;
    accumulate_counts(next, GROUPS);
    for (int32_t v = 0; v < graph->out.rows; v++) old_index[next[group_of(graph, v)]++] = v;
    return true;
}

/* A third of the entries lie in rows of over four times the mean length. */
static bool suits(const struct csr *a, int columns) {
    (void)columns;
    int64_t in_hubs = 0, hub = 4 * a->nnz / max64(a->rows, 1);
    for (int32_t i = 0; i < a->rows; i++)
        in_hubs += csr_row_length(a, i) > hub ? csr_row_length(a, i) : 0;
    return 3 * in_hubs > a->nnz;
}

const struct ordering ordering_degree = {
    .name = "degree", .automatic = true, .suits = suits, .compute = compute};
