/* Communities within communities. Clusters are found and contracted, at a scale that grows from one
 * network to the next, and then each is laid out in one piece. Whatever the size of a cache, some
 * level's clusters fit it. Members keep their old order, and with it some of the old runs. */
#include <math.h>

#include "reorder/network.h"

enum { MOST_LEVELS = 24, SCALE_GROWTH = 8 };
/* At first one link joins two vertices whose degrees multiply to this many squares of the mean. So
 * a hub stays apart until the clusters are of its own size, and cannot gather all into one. */
enum { FIRST_SCALE = 64 };
/* Modularity stops at the whole volume. Going on puts the communities in order too. */
enum { LAST_SCALE = 64 };
/* An x this small stays in L2 in any order. */
enum { CACHED_BYTES = 256 << 10 };

static bool finest_network(const struct graph *graph, struct pool *pool, struct network *net) {
    int32_t n = graph->out.rows;
    bool is_symmetric = graph->in.indices == graph->out.indices;
    float *volume = pool_take(pool, n, sizeof *volume);
    if (!volume) return false;
    *net = (struct network){n, is_symmetric ? 1 : 2, {graph->out, graph->in}, .volume = volume};
    net->sides[0].values = net->sides[1].values = NULL;
    for (int32_t v = 0; v < n; v++) volume[v] = (float)network_degree(net, v);
    return true;
}

/* Lays out the members of each cluster in turn. */
static void expand(const struct network *net, const int32_t *clusters, int32_t *order) {
    for (const int32_t *c = clusters; c < clusters + net->clusters; c++)
        for (int64_t i = net->first_member[*c]; i < net->first_member[*c + 1]; i++)
            *order++ = net->members[i];
}

static bool compute(const struct graph *graph, int32_t *old_index) {
    SCOPED_POOL(scratch);
    struct network nets[MOST_LEVELS];
    if (!finest_network(graph, &scratch, nets)) return false;
    float whole = (float)graph->out.nnz * (float)nets->side_count;
    float mean = (float)ratio(whole, nets->vertices);
    float scale = fminf(FIRST_SCALE * fmaxf(mean * mean, 1), whole / 4);
    int top = 0;
    while (top + 1 < MOST_LEVELS && nets[top].sides->nnz > 0 && scale < LAST_SCALE * whole) {
        if (!network_cluster(&nets[top], scale, &scratch) ||
            !network_contract(&nets[top], &scratch, &nets[top + 1]))
            return false;
        scale *= SCALE_GROWTH;
        top++;
    }
    int32_t *orders[] = {old_index, pool_take(&scratch, nets->clusters, sizeof *old_index)};
    if (scratch.failed) return false;
    for (int32_t v = 0; v < nets[top].vertices; v++) orders[top % 2][v] = v;
    for (; top > 0; top--) expand(&nets[top - 1], orders[top % 2], orders[(top - 1) % 2]);
    return true;
}

static bool suits(const struct csr *a, int columns) {
    return (double)a->cols * columns * (double)value_size(a->type) > CACHED_BYTES;
}

const struct ordering ordering_community = {.name = "community",
                                            .automatic = true,
                                            .only_for_products = true,
                                            .suits = suits,
                                            .compute = compute};
