#include "kernel/store.h"

#include <string.h>
#include <xxhash.h>

#include "core/numeric.h"

/* The largest chunk and its pool's header fill whole huge pages. */
enum { LEAST_CHUNK = 1024, MOST_CHUNK = (4 << 20) - 64 };
/* After so many misses only one piece in PROBE_INTERVAL is looked up, until one is found. */
enum { PATIENCE = 4096, PROBE_INTERVAL = 13 };

void *store_room(struct store *s, size_t bytes) {
    if (s->next && bytes <= (size_t)(s->end - s->next)) return s->next;
    size_t chunk =
        max64(min64(LEAST_CHUNK + (int64_t)s->kept_bytes / 4, MOST_CHUNK), (int64_t)bytes);
    s->next = pool_take(s->pool, chunk, 1);
    s->end = s->next ? s->next + chunk : NULL;
    return s->next;
}

const void *store_keep(struct store *s, size_t bytes) {
    const char *piece = s->next;
    if (++s->misses < PATIENCE || s->misses % PROBE_INTERVAL == 0) {
        uint64_t hash = XXH3_64bits(piece, bytes);
        struct stored_piece *seen = &s->recent[hash % STORE_SLOTS],
                            own = {piece, (uint32_t)bytes, (uint32_t)(hash >> 32)};
        if (seen->start && seen->hash == own.hash && seen->bytes == bytes &&
            memcmp(seen->start, piece, bytes) == 0) {
            s->misses = 0;
            return seen->start;
        }
        *seen = own;
    }
    s->next += bytes;
    s->kept_bytes += bytes;
    return piece;
}
