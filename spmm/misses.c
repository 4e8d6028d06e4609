#include "spmm/misses.h"

#include <string.h>

#include "core/numeric.h"

enum {
    CACHE_BYTES = 512 << 10, /* the least L2 of a recent core */
    MOST_TAGS = 8192,
    READ_PAST_END = 2 * MOST_PREFETCH_LINES + 8 * MISSES_PER_ROW,
};

/* A direct-mapped cache of rows of X. */
struct cache {
    int32_t tags[MOST_TAGS];
    uint64_t count;
};

static int32_t list_band(const struct bands_state *s, const struct band *band, struct cache *cache,
                         int32_t *list) {
    int64_t most = min64((band[1].start.index - band->start.index) / ENTRIES_PER_MISS,
                         (int64_t)MISSES_PER_ROW * rows_in(band));
    int32_t count = 0;
    if (band->start.segment < band[1].start.segment) return UNLISTED;
    for (int64_t k = band->start.index; k < band[1].start.index; k++) {
        int32_t column = s->streams.indices[k];
        uint32_t hash = (uint32_t)column * 0x9e3779b9U;
        int32_t *tag = &cache->tags[hash * cache->count >> 32];
        if (count < most) list[count] = column;
        count += count <= most && *tag != column;
        *tag = column;
    }
    return count <= most ? count : UNLISTED;
}

/* A worker's parts follow one another through its cache, unless it falls behind. */
static void list_share(const void *state, const struct operands *unused, int share, int worker) {
    (void)unused, (void)worker;
    const struct bands_state *s = state;
    const int64_t each = s->split.parts / s->split.workers;
    const int32_t first = s->first_band[share * each], end = s->first_band[(share + 1) * each];
    struct cache cache;
    cache.count = min64(CACHE_BYTES / (s->width * (int64_t)s->value_bytes), MOST_TAGS);
    memset(cache.tags, -1, cache.count * sizeof *cache.tags);
    int64_t at = s->bands[first].start.index / ENTRIES_PER_MISS;
    for (struct band *band = s->bands + first; band < s->bands + end; band++) {
        band->first_miss = at;
        band->miss_count = list_band(s, band, &cache, s->misses + at);
        at += max64(band->miss_count, 0);
    }
}

bool list_misses(struct bands_state *s, struct pool *pool) {
    int64_t room = s->bands[s->band_count].start.index / ENTRIES_PER_MISS + READ_PAST_END;
    s->misses = pool_take_zeroed(pool, room, sizeof *s->misses);
    if (s->misses)
        run_parts((struct split){s->split.workers, s->split.workers}, list_share, s, NULL);
    return s->misses != NULL;
}
