#include "spmv/shuffle.h"

extern const struct kernel kernel_twophase;

/* A gather from a vector this small hits the cache often enough to beat two passes. */
enum { DIRECT_BYTES = 4 << 20 };

static void apply_direct(const void *state, const struct operands *operands) {
    const struct direct_shuffle *s = state;
    run_parts(s->split, s->loop, s, operands);
}

bool shuffle_build(const int32_t *source, int32_t n, lartune_value_type type,
                   const struct kernel_setup *setup, struct pool *pool, struct shuffle *shuffle) {
    SCOPED_POOL(scratch);
    struct csr matrix = {.rows = n, .cols = n, .nnz = n, .indices = source, .type = type};
    struct kernel_setup tiled = {.threads = setup->threads, .isa = setup->isa};
    if (n * value_size(type) <= DIRECT_BYTES ||
        !kernel_accepts(&kernel_twophase, &matrix, &tiled)) {
        struct direct_shuffle direct = {split_work(n, setup->threads),
                                        LOOP_FOR(shuffle_loop, type, setup->isa), n,
                                        pool_copy(pool, source, n, sizeof *source)};
        *shuffle = (struct shuffle){apply_direct, pool_copy(pool, &direct, 1, sizeof direct)};
        return !pool->failed;
    }
    /* The product with a permutation matrix, whose ones the two-phase kernel does not store. */
    int64_t *offsets = pool_take(&scratch, (size_t)n + 1, sizeof *offsets);
    void *ones = pool_take(&scratch, n, value_size(type));
    if (!offsets || !ones) return false;
    for (int64_t i = 0; i <= n; i++) offsets[i] = i;
    for (int32_t i = 0; i < n; i++) value_set(ones, type, i, 1);
    matrix.offsets = offsets;
    matrix.values = ones;
    *shuffle =
        (struct shuffle){kernel_twophase.apply, kernel_twophase.build(&matrix, &tiled, pool)};
    return shuffle->state != NULL;
}
