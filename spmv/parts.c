#include "spmv/parts.h"

#include <omp.h>

#include "core/numeric.h"

enum {
    STEPS_PER_WORKER = 6000, /* less work than this takes no longer than waking a thread */
    STEPS_PER_PART = 400000, /* about what a core's own caches can keep between products */
    MAX_PARTS_PER_WORKER = 32,
};

/* Equal steps do not cost equal time once x misses the cache, so large jobs get spare parts to
 * balance with. Small ones get one a worker, which keeps each part in its core's cache. */
struct split split_work(int64_t steps, int threads) {
    int64_t workers = max64(1, min64(threads, steps / STEPS_PER_WORKER));
    int64_t each = max64(1, min64(MAX_PARTS_PER_WORKER, steps / (workers * STEPS_PER_PART)));
    return (struct split){(int)(workers * each), (int)workers};
}

int32_t *split_rows(const struct csr *a, int parts, struct pool *pool) {
    int32_t *first_row = pool_take(pool, (size_t)parts + 1, sizeof *first_row);
    for (int part = 0; first_row && part <= parts; part++)
        first_row[part] = csr_row_at_step(a, csr_steps(a) * part / parts);
    return first_row;
}

void run_parts(struct split split, part_loop *loop, const void *state,
               const struct operands *operands) {
    if (split.workers == 1 || split.parts <= 1) {
        for (int part = 0; part < split.parts; part++) loop(state, operands, part, 0);
        return;
    }
    if (split.parts <= split.workers) {
#pragma omp parallel for schedule(static) num_threads(split.workers)
        for (int part = 0; part < split.parts; part++)
            loop(state, operands, part, omp_get_thread_num());
        return;
    }
#pragma omp parallel for schedule(dynamic) num_threads(split.workers)
    for (int part = 0; part < split.parts; part++)
        loop(state, operands, part, omp_get_thread_num());
}
