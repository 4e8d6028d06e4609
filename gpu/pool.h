/* Device allocations that are released together, as core/pool.h does for the host. */
#pragma once

#include "core/pool.h"

struct gpu_pool {
    void *stream; /* for copies */
    struct gpu_block *blocks;
    struct pool list; /* holds the blocks */
    size_t bytes;
    bool failed;
};

#define SCOPED_GPU_POOL(name, on_stream)                                                           \
    __attribute__((cleanup(gpu_pool_release))) struct gpu_pool name = {.stream = (on_stream)}

/* NULL only on failure. Once a pool has failed it takes no more, which keeps the first cause. */
void *gpu_take(struct gpu_pool *pool, size_t count, size_t size);
/* The source may be on the host or on the device. */
void *gpu_copy(struct gpu_pool *pool, const void *source, size_t count, size_t size);
/* Copies to the host, into a pool of the host's. */
void *gpu_fetch(struct pool *pool, const void *source, size_t count, size_t size, void *stream);
/* No queued work may still use the memory. */
void gpu_pool_release(struct gpu_pool *pool);
