#include <string.h>

#include "core/error.h"
#include "core/numeric.h"
#include "matrix/permute.h"
#include "reorder/metis.h"

extern const struct ordering ordering_pgorder, ordering_rcm, ordering_gorder, ordering_degree,
    ordering_community;
const struct ordering ordering_none = {.name = "none", .automatic = true};

static bool compute_metis(const struct graph *graph, int32_t *old_index) {
    return order_by_metis ? order_by_metis(graph, old_index)
                          : fail("only the lartune command computes ordering metis");
}

static const struct ordering ordering_metis = {.name = "metis", .compute = compute_metis};

const struct ordering *const orderings[] = {
    [ORDERING_NONE_INDEX] = &ordering_none,
    &ordering_pgorder,
    [ORDERING_RCM_INDEX] = &ordering_rcm,
    &ordering_gorder,
    &ordering_degree,
    &ordering_metis,
    &ordering_community,
};
const int ordering_count = COUNT_OF(orderings);
_Static_assert(COUNT_OF(orderings) <= MAX_ORDERINGS, "raise MAX_ORDERINGS");

int ordering_index(const char *name) {
    for (int i = 0; i < ordering_count; i++)
        if (strcmp(orderings[i]->name, name) == 0) return i;
    return -1;
}

const struct ordering *ordering_find(const char *name) {
    int index = ordering_index(name);
    return index < 0 ? NULL : orderings[index];
}

static bool order_both_sides(const struct ordering *ordering, const struct graph *graph,
                             int32_t rows, int32_t *order) {
    SCOPED_POOL(scratch);
    int32_t *mixed = pool_take(&scratch, graph->out.rows, sizeof *mixed), *columns = order + rows;
    if (!mixed || !ordering->compute(graph, mixed)) return false;
    for (int32_t i = 0; i < graph->out.rows; i++) {
        if (mixed[i] < rows)
            *order++ = mixed[i];
        else
            *columns++ = mixed[i] - rows;
    }
    return true;
}

bool ordering_compute_for(const struct ordering *ordering, const struct csr *a,
                          struct ordering_use use, struct pool *pool, const int32_t **old_index) {
    *old_index = NULL;
    if (!ordering->compute) return true;
    SCOPED_POOL(scratch);
    struct graph graph;
    int32_t *order = pool_take(pool, permutation_length(a->rows, a->cols), sizeof *order);
    *old_index = order;
    if (!order || !graph_of(a, use, &scratch, &graph)) return false;
    return a->rows == a->cols ? ordering->compute(&graph, order)
                              : order_both_sides(ordering, &graph, a->rows, order);
}

bool ordering_compute(const struct ordering *ordering, const struct csr *a, struct pool *pool,
                      const int32_t **old_index) {
    struct ordering_use use = {LARTUNE_TARGET_CPU, 1};
    return ordering_compute_for(ordering, a, use, pool, old_index);
}
