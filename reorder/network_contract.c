/* Contracts each cluster to a vertex. Links between communities seldom merge, so keeping them all
 * would make every network nearly as large as the first. */
#include "reorder/quickselect.h"
#include "reorder/tally.h"

enum { KEPT_LINKS = 32, PREFETCH_AHEAD = 4, PARALLEL_VERTICES = 4096 };

struct contraction {
    const struct network *fine;
    int64_t *room, *offsets; /* clusters + 1: where each one's links are written, and then kept */
    int32_t *ends;
    float *weights, *volume;
};

static int64_t room_for(const struct network *fine, int32_t cluster) {
    int64_t links = 0;
    for (int64_t i = fine->first_member[cluster]; i < fine->first_member[cluster + 1]; i++)
        links += network_degree(fine, fine->members[i]);
    return min64(links, KEPT_LINKS);
}

static void prefetch_members(const struct network *fine, int64_t i) {
    int32_t near = fine->members[min64(i + PREFETCH_AHEAD, fine->vertices - 1)];
    int32_t far = fine->members[min64(i + 2L * PREFETCH_AHEAD, fine->vertices - 1)];
    for (const struct csr *a = fine->sides; a < fine->sides + fine->side_count; a++) {
        __builtin_prefetch(a->offsets + far);
        __builtin_prefetch(a->indices + a->offsets[near]);
    }
}

/* A key that ends in the entry's index. The heaviest come first, since positive floats rank as
 * their bits do. Ties are scrambled, so that no member's links are favoured. */
static int64_t rank_of(const struct tally *tally, int i) {
    int32_t bits = 0;
    memcpy(&bits, &tally->entries[i].weight, sizeof bits);
    return (int64_t)(INT32_MAX - bits) << 32 | (tally->entries[i].slot * 1237 % TALLY_SLOTS) << 16 |
           i;
}

static void contract_cluster(const struct contraction *c, struct tally *tally, int32_t cluster) {
    const struct network *fine = c->fine;
    int64_t keys[TALLY_ROOM], count = 0, at = c->room[cluster];
    double volume = 0;
    for (int64_t i = fine->first_member[cluster]; i < fine->first_member[cluster + 1]; i++) {
        prefetch_members(fine, i);
        tally_links(tally, fine, fine->members[i]);
        volume += fine->volume[fine->members[i]];
    }
    for (int i = 0; i < tally->count; i++) {
        keys[count] = rank_of(tally, i);
        count += tally->entries[i].cluster != cluster;
    }
    select_smallest(keys, count, KEPT_LINKS);
    count = min64(count, KEPT_LINKS);
    for (int64_t i = 0; i < count; i++) {
        c->ends[at + i] = tally->entries[keys[i] & UINT16_MAX].cluster;
        c->weights[at + i] = tally->entries[keys[i] & UINT16_MAX].weight;
    }
    c->offsets[cluster + 1] = count;
    c->volume[cluster] = (float)volume;
    tally_clear(tally);
}

bool network_contract(const struct network *fine, struct pool *pool, struct network *coarse) {
    SCOPED_POOL(scratch);
    int32_t n = fine->clusters;
    struct contraction c = {fine, pool_take(&scratch, n + 1L, sizeof *c.room),
                            pool_take(pool, n + 1L, sizeof *c.offsets),
                            .volume = pool_take(pool, n, sizeof *c.volume)};
    if (!c.room || pool->failed) return false;
#pragma omp parallel for if (fine->vertices >= PARALLEL_VERTICES)
    for (int32_t v = 0; v < n; v++) c.room[v + 1] = room_for(fine, v);
    accumulate_counts(c.room, n);
    c.ends = pool_take(pool, c.room[n], sizeof *c.ends);
    c.weights = pool_take(pool, c.room[n], sizeof *c.weights);
    if (pool->failed) return false;
#pragma omp parallel if (fine->vertices >= PARALLEL_VERTICES)
    {
        struct tally tally = {0};
#pragma omp for schedule(dynamic, 64)
        for (int32_t v = 0; v < n; v++) contract_cluster(&c, &tally, v);
    }
    accumulate_counts(c.offsets, n);
    for (int32_t v = 0; v < n; v++) {
        size_t count = c.offsets[v + 1] - c.offsets[v];
        memmove(c.ends + c.offsets[v], c.ends + c.room[v], count * sizeof *c.ends);
        memmove(c.weights + c.offsets[v], c.weights + c.room[v], count * sizeof *c.weights);
    }
    *coarse = (struct network){n,
                               1,
                               {{n, n, c.offsets[n], c.offsets, c.ends, c.weights, LARTUNE_F32}},
                               .volume = c.volume};
    return true;
}
