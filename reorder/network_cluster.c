/* Louvain's local moves. The vertices of a wave choose in parallel, from the clusters as they were
 * before it, and then move in turn. So the threads change nothing. */
#include "reorder/tally.h"

enum { WAVES = 32, MOST_WAVE = 16384, PARALLEL_WAVE = 256 };
/* Passes end sooner once no more than one vertex in SETTLED moves. */
enum { MOST_PASSES = 3, SETTLED = 10 };

struct moves {
    struct network *net;
    float scale;
    float *volume;   /* vertices: of each cluster, which is named after its first vertex */
    int32_t *size;   /* vertices: of each cluster */
    int32_t *choice; /* MOST_WAVE */
    int pass;
};

/* In the first pass, a vertex that another has joined stays for it. */
static bool is_held(const struct moves *m, int64_t v) {
    return m->pass == 0 && m->size[m->net->cluster[v]] > 1;
}

static int32_t best_cluster(const struct moves *m, struct tally *tally, int32_t v) {
    int32_t own = m->net->cluster[v], best = own;
    if (is_held(m, v)) return own;
    float volume = m->net->volume[v], toll = volume / m->scale;
    float staying = -toll * (m->volume[own] - volume), leaving = 0;
    tally_links(tally, m->net, v);
    for (const struct tally_entry *e = tally->entries; e < tally->entries + tally->count; e++) {
        float gain = e->weight - toll * m->volume[e->cluster];
        if (e->cluster == own) {
            staying += e->weight;
        } else if (gain > leaving) {
            leaving = gain;
            best = e->cluster;
        }
    }
    tally_clear(tally);
    return leaving > staying ? best : own;
}

static int64_t make_moves(const struct moves *m, int64_t first, int64_t end) {
    int32_t *cluster = m->net->cluster;
    int64_t moved = 0;
    for (int64_t v = first; v < end; v++) {
        int32_t from = cluster[v], to = m->choice[v - first];
        if (to == from || is_held(m, v)) continue;
        if (m->size[to] == 0) to = cluster[to]; /* it was emptied in this wave */
        if (to == from) continue;
        m->volume[from] -= m->net->volume[v];
        m->volume[to] += m->net->volume[v];
        m->size[from]--;
        m->size[to]++;
        cluster[v] = to;
        moved++;
    }
    return moved;
}

static int64_t run_pass(const struct moves *m) {
    int64_t n = m->net->vertices, moved = 0;
    int64_t wave = min64(divide_up(n, WAVES), MOST_WAVE);
#pragma omp parallel if (wave >= PARALLEL_WAVE)
    {
        struct tally tally = {0};
        for (int64_t first = 0; first < n; first += wave) {
            int64_t end = min64(first + wave, n);
#pragma omp for schedule(dynamic, 64)
            for (int64_t v = first; v < end; v++)
                m->choice[v - first] = best_cluster(m, &tally, (int32_t)v);
#pragma omp single
            moved += make_moves(m, first, end);
        }
    }
    return moved;
}

/* Numbers the clusters by their first vertices, which keeps what order there was. */
static bool list_members(struct network *net, int32_t *number, struct pool *pool) {
    memset(number, -1, net->vertices * sizeof *number);
    net->clusters = 0;
    for (int32_t v = 0; v < net->vertices; v++) {
        if (number[net->cluster[v]] < 0) number[net->cluster[v]] = net->clusters++;
        net->cluster[v] = number[net->cluster[v]];
    }
    int64_t *first = net->first_member = pool_take_zeroed(pool, net->clusters + 2L, sizeof *first);
    net->members = pool_take(pool, net->vertices, sizeof *net->members);
    if (pool->failed) return false;
    for (int32_t v = 0; v < net->vertices; v++) first[net->cluster[v] + 2L]++;
    accumulate_counts(first + 1, net->clusters);
    for (int32_t v = 0; v < net->vertices; v++) net->members[first[net->cluster[v] + 1]++] = v;
    return true;
}

bool network_cluster(struct network *net, float scale, struct pool *pool) {
    SCOPED_POOL(scratch);
    int32_t n = net->vertices;
    struct moves m = {net,
                      scale,
                      pool_copy(&scratch, net->volume, n, sizeof *m.volume),
                      pool_take(&scratch, n, sizeof *m.size),
                      pool_take(&scratch, MOST_WAVE, sizeof *m.choice),
                      0};
    net->cluster = pool_take(pool, n, sizeof *net->cluster);
    if (!net->cluster || scratch.failed) return false;
    for (int32_t v = 0; v < n; v++) {
        net->cluster[v] = v;
        m.size[v] = 1;
    }
    while (m.pass < MOST_PASSES && run_pass(&m) > n / SETTLED) m.pass++;
    return list_members(net, m.size, pool);
}
