/* METIS's recursive bisection of A + A^T, into parts whose x fits L1. Parts that were split last
 * have adjacent numbers, so the order is local at every scale. */
#include "reorder/metis.h"

#include <metis.h>
#include <string.h>

#include "core/error.h"
#include "core/numeric.h"

enum { PART_ROWS = 1024 };

/* METIS needs each edge once in each direction, and no loops. */
static void list_edges(const struct graph *graph, int32_t *last_seen, idx_t *offsets, idx_t *ends) {
    const struct csr *sides[] = {&graph->out, &graph->in};
    idx_t count = offsets[0] = 0;
    memset(last_seen, -1, graph->out.rows * sizeof *last_seen);
    for (int32_t v = 0; v < graph->out.rows; offsets[++v] = count) {
        last_seen[v] = v;
        for (int side = 0; side < 2; side++) {
            for (int64_t k = sides[side]->offsets[v]; k < sides[side]->offsets[v + 1]; k++) {
                int32_t u = sides[side]->indices[k];
                if (last_seen[u] != v) ends[count++] = u;
                last_seen[u] = v;
            }
        }
    }
}

bool order_by_metis(const struct graph *graph, int32_t *old_index) {
    SCOPED_POOL(scratch);
    idx_t n = graph->out.rows, parts = (idx_t)divide_up(n, PART_ROWS), cut = 0;
    if (2 * graph->out.nnz > IDX_MAX) return fail("the matrix has too many nonzeros for METIS");
    idx_t *offsets = pool_take(&scratch, n + 1L, sizeof *offsets);
    idx_t *ends = pool_take(&scratch, 2 * graph->out.nnz, sizeof *ends);
    idx_t *part = pool_take_zeroed(&scratch, n, sizeof *part);
    int64_t *next = pool_take_zeroed(&scratch, parts + 1L, sizeof *next);
    if (scratch.failed) return false;
    list_edges(graph, old_index, offsets, ends);
    int status = parts < 2 ? METIS_OK
                           : METIS_PartGraphRecursive(&n, &(idx_t){1}, offsets, ends, NULL, NULL,
                                                      NULL, &parts, NULL, NULL, NULL, &cut, part);
    if (status == METIS_ERROR_MEMORY) return fail_memory();
    if (status != METIS_OK) return fail("METIS failed, with status %d", status);
    for (idx_t v = 0; v < n; v++) next[part[v] + 1]++;
    accumulate_counts(next, parts);
    for (idx_t v = 0; v < n; v++) old_index[next[part[v]]++] = (int32_t)v;
    return true;
}
