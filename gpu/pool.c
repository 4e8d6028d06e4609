#include "gpu/pool.h"

#include "gpu/device.h"

struct gpu_block {
    struct gpu_block *next;
    void *memory;
};

void *gpu_take(struct gpu_pool *pool, size_t count, size_t size) {
    struct gpu_block *block = pool->failed ? NULL : pool_take(&pool->list, 1, sizeof *block);
    size_t bytes = count * size;
    pool->failed = !block || !gpu_ok(gpu()->allocate(bytes ? bytes : 1, &block->memory));
    if (pool->failed) return NULL;
    block->next = pool->blocks;
    pool->blocks = block;
    pool->bytes += bytes;
    return block->memory;
}

void *gpu_copy(struct gpu_pool *pool, const void *source, size_t count, size_t size) {
    void *memory = gpu_take(pool, count, size);
    pool->failed = !memory || !gpu_ok(gpu()->copy(memory, source, count * size, pool->stream));
    return pool->failed ? NULL : memory;
}

void *gpu_fetch(struct pool *pool, const void *source, size_t count, size_t size, void *stream) {
    void *memory = pool_take(pool, count, size);
    return memory && gpu_ok(gpu()->copy(memory, source, count * size, stream)) ? memory : NULL;
}

void gpu_pool_release(struct gpu_pool *pool) {
    for (; pool->blocks; pool->blocks = pool->blocks->next) gpu()->release(pool->blocks->memory);
    pool_release(&pool->list);
    *pool = (struct gpu_pool){.stream = pool->stream};
}
