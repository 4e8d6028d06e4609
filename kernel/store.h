/* A store for the pieces of a layout, which keeps equal ones once. Constant coefficients make most
 * pieces equal, and those then come from cache. Only recent pieces are remembered. */
#pragma once

#include <stdint.h>

#include "core/pool.h"

enum { STORE_SLOTS = 2048 };

/* Start it zeroed but for the pool, which owns the pieces. */
struct store {
    struct pool *pool;
    char *next, *end;
    size_t kept_bytes;
    uint64_t misses; /* in a row */
    struct stored_piece {
        const void *start;
        uint32_t bytes, hash;
    } recent[STORE_SLOTS];
};

/* Room to write the next piece, which follows the last unpadded. NULL when out of memory. */
void *store_room(struct store *store, size_t bytes);
/* Keeps the first `bytes` of that room, and returns where they are, or where their equals are. */
const void *store_keep(struct store *store, size_t bytes);
