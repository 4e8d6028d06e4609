#include "core/pool.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/error.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

/* Fills the cache line before the caller's bytes. */
struct pool_block {
    struct pool_block *next;
};

void *pool_take(struct pool *pool, size_t count, size_t size) {
    size_t bytes = 0;
    void *memory = NULL;
    bool too_large = __builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2;
    size_t alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE;
    if (too_large || posix_memalign(&memory, alignment, CACHE_LINE + bytes)) {
        pool->failed = true;
        error_set(LARTUNE_OUT_OF_MEMORY, "out of memory: cannot allocate %.0f bytes",
                  (double)count * (double)size);
        return NULL;
    }
    if (alignment == HUGE_PAGE) madvise(memory, bytes, MADV_HUGEPAGE);
    struct pool_block *block = memory;
    block->next = pool->blocks;
    pool->blocks = block;
    pool->bytes += bytes;
    return (char *)memory + CACHE_LINE;
}

void *pool_take_zeroed(struct pool *pool, size_t count, size_t size) {
    void *memory = pool_take(pool, count, size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void *pool_copy(struct pool *pool, const void *source, size_t count, size_t size) {
    void *memory = pool_take(pool, count, size);
    return memory && count ? memcpy(memory, source, count * size) : memory;
}

char *pool_print(struct pool *pool, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = pool_take(pool, length, 1);
    va_start(arguments, format);
    if (text) vsnprintf(text, length, format, arguments);
    va_end(arguments);
    return text;
}

void pool_discard(void *memory, size_t bytes) {
    size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
    if (bytes >= skipped + HUGE_PAGE)
        madvise((char *)memory + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_DONTNEED);
}

void pool_adopt(struct pool *pool, struct pool *from) {
    struct pool_block **end = &from->blocks;
    while (*end) end = &(*end)->next;
    *end = pool->blocks;
    *pool = (struct pool){from->blocks, pool->bytes + from->bytes, pool->failed || from->failed};
    *from = (struct pool){0};
}

void pool_release(struct pool *pool) {
    while (pool->blocks) {
        struct pool_block *next = pool->blocks->next;
        free(pool->blocks);
        pool->blocks = next;
    }
    *pool = (struct pool){0};
}
