/* Allocations that are released together. A failure is remembered, so a run of requests needs one
 * check. A pool belongs to one thread at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct pool {
    struct pool_block *blocks;
    size_t bytes;
    bool failed;
};

/* A pool that is released when its scope ends. */
#define SCOPED_POOL(name) __attribute__((cleanup(pool_release))) struct pool name = {0}

/* Aligned to a cache line, and on huge pages when large. NULL only on failure. */
void *pool_take(struct pool *pool, size_t count, size_t size);
void *pool_take_zeroed(struct pool *pool, size_t count, size_t size);
void *pool_copy(struct pool *pool, const void *source, size_t count, size_t size);
__attribute__((format(printf, 2, 3))) char *pool_print(struct pool *pool, const char *format, ...);
/* Stops counting bytes that were taken as room to write in and never touched, and so have no pages.
 */
static inline void pool_leave_unused(struct pool *pool, size_t bytes) {
    pool->bytes -= bytes;
}
/* Returns the whole huge pages of a range to the system. Its content is lost. */
void pool_discard(void *memory, size_t bytes);
/* Takes over all that `from` has, and leaves that empty. */
void pool_adopt(struct pool *pool, struct pool *from);
/* Leaves the pool empty and usable. */
void pool_release(struct pool *pool);
