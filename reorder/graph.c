/* The graph that the orderings see in a matrix. */
#include <string.h>

#include "core/error.h"
#include "core/numeric.h"
#include "core/random.h"
#include "reorder/ordering.h"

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

bool graph_of(const struct csr *a, struct ordering_use use, struct pool *pool,
              struct graph *graph) {
    *graph = (struct graph){*a, *a, use};
    if (a->rows != a->cols) return bipartite_graph(a, pool, graph);
    return is_own_transpose(a) || csr_transpose_pattern(a, pool, &graph->in);
}
