#include <string.h>

#include "core/error.h"
#include "core/numeric.h"
#include "reorder/ordering.h"

extern const struct ordering ordering_pgorder, ordering_rcm, ordering_gorder;
const struct ordering ordering_none = {.name = "none", .automatic = true};

const struct ordering *const orderings[] = {
    [ORDERING_NONE_INDEX] = &ordering_none,
    &ordering_pgorder,
    &ordering_rcm,
    &ordering_gorder,
};
const int ordering_count = COUNT_OF(orderings);
_Static_assert(COUNT_OF(orderings) <= MAX_ORDERINGS, "raise MAX_ORDERINGS");

const struct ordering *ordering_find(const char *name) {
    for (int i = 0; i < ordering_count; i++)
        if (strcmp(orderings[i]->name, name) == 0) return orderings[i];
    return NULL;
}

bool ordering_compute(const struct ordering *ordering, const struct csr *a, struct pool *pool,
                      const int32_t **old_index) {
    *old_index = NULL;
    if (!ordering->compute) return true;
    if (a->rows != a->cols)
        return fail("ordering %s needs a square matrix, and this one is %d x %d", ordering->name,
                    a->rows, a->cols);
    SCOPED_POOL(scratch);
    struct graph graph = {.out = *a};
    int32_t *order = pool_take(pool, a->rows, sizeof *order);
    *old_index = order;
    return order && csr_transpose_pattern(a, &scratch, &graph.in) &&
           ordering->compute(&graph, order);
}
