#include <string.h>

#include "core/error.h"
#include "core/numeric.h"
#include "core/random.h"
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

/* The pattern of [0 A; A^T 0], whose first vertices are the rows and whose last are the columns. */
static bool bipartite_graph(const struct csr *a, struct pool *pool, struct graph *graph) {
    SCOPED_POOL(scratch);
    int64_t n = (int64_t)a->rows + a->cols;
    if (n > INT32_MAX)
        return fail("a rectangular matrix can be reordered only if its rows and columns number "
                    "under 2^31 together");
    struct csr transpose;
    int64_t *offsets = pool_take(pool, n + 1, sizeof *offsets);
    int32_t *indices = pool_take(pool, 2 * a->nnz, sizeof *indices);
    if (!offsets || !indices || !csr_transpose_pattern(a, &scratch, &transpose)) return false;
    memcpy(offsets, a->offsets, a->rows * sizeof *offsets);
    for (int64_t j = 0; j <= a->cols; j++) offsets[a->rows + j] = a->nnz + transpose.offsets[j];
    for (int64_t k = 0; k < a->nnz; k++) indices[k] = a->rows + a->indices[k];
    memcpy(indices + a->nnz, transpose.indices, a->nnz * sizeof *indices);
    graph->out = graph->in =
        (struct csr){(int32_t)n, (int32_t)n, 2 * a->nnz, offsets, indices, NULL, a->type};
    return true;
}

static bool order_both_sides(const struct ordering *ordering, const struct csr *a, int32_t *order) {
    SCOPED_POOL(scratch);
    struct graph graph;
    if (!bipartite_graph(a, &scratch, &graph)) return false;
    int32_t *mixed = pool_take(&scratch, graph.out.rows, sizeof *mixed), *columns = order + a->rows;
    if (!mixed || !ordering->compute(&graph, mixed)) return false;
    for (int32_t i = 0; i < graph.out.rows; i++) {
        if (mixed[i] < a->rows)
            *order++ = mixed[i];
        else
            *columns++ = mixed[i] - a->rows;
    }
    return true;
}

/* Whether the pattern is its own transpose, with rising columns. The hash of each entry cancels its
 * mirror's, in a tenth of the time of transposing. No file can be made to fool an unknown seed. */
static bool is_own_transpose(const struct csr *a) {
    uint64_t seed = (uintptr_t)a->indices, sum = 0, faults = 0;
    seed = random_next(&seed);
#pragma omp parallel for reduction(+ : sum, faults) if (a->nnz > 100000)
    for (int64_t i = 0; i < a->rows; i++) {
        for (int64_t k = a->offsets[i], before = -1; k < a->offsets[i + 1]; k++) {
            int64_t j = a->indices[k];
            uint64_t pair = seed ^ (uint64_t)(min64(i, j) << 32 | max64(i, j));
            sum += random_next(&pair) * (uint64_t)((i < j) - (i > j));
            faults += j <= before;
            before = j;
        }
    }
    return sum == 0 && faults == 0;
}

bool ordering_compute(const struct ordering *ordering, const struct csr *a, struct pool *pool,
                      const int32_t **old_index) {
    *old_index = NULL;
    if (!ordering->compute) return true;
    SCOPED_POOL(scratch);
    struct graph graph = {*a, *a};
    int32_t *order = pool_take(pool, permutation_length(a->rows, a->cols), sizeof *order);
    *old_index = order;
    if (!order) return false;
    if (a->rows != a->cols) return order_both_sides(ordering, a, order);
    return (is_own_transpose(a) || csr_transpose_pattern(a, &scratch, &graph.in)) &&
           ordering->compute(&graph, order);
}
