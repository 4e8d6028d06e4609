#include "kernel/parts.h"

#include <string.h>

#include "core/numeric.h"
#include "core/team.h"

enum {
    STEPS_PER_WORKER = 6000, /* less work than this takes no longer than waking a thread */
    STEPS_PER_PART = 400000, /* about what a core's own caches can keep between products */
    MAX_PARTS_PER_WORKER = 32,
    MAX_STRETCHES = 256, /* their counters are on the stack; further workers share them */
};

/* Equal shares of the merge path take unequal time once x misses the cache, so large jobs get spare
 * parts to balance with. Small ones get one a worker, which keeps each part in its core's cache. */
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

struct job {
    struct split split;
    part_loop *loop;
    const void *state;
    const struct operands *operands;
    int stretch_count;
    struct stretch {
        _Alignas(64) int taken;
    } * stretches;
};

static void take_own_parts(const void *data, int worker, int workers) {
    const struct job *j = data;
    for (int part = worker; part < j->split.parts; part += workers)
        j->loop(j->state, j->operands, part, worker);
}

/* Each worker takes its own stretch of the parts, and then helps with the others'. */
static void share_out(const void *data, int worker, int workers) {
    (void)workers;
    const struct job *j = data;
    for (int i = 0, count = j->stretch_count; i < count; i++) {
        int at = (worker * count / j->split.workers + i) % count, *taken = &j->stretches[at].taken;
        int first = (int)((int64_t)j->split.parts * at / count);
        int length = (int)((int64_t)j->split.parts * (at + 1) / count) - first;
        while (__atomic_load_n(taken, __ATOMIC_RELAXED) < length) {
            int next = __atomic_fetch_add(taken, 1, __ATOMIC_RELAXED);
            if (next < length) j->loop(j->state, j->operands, first + next, worker);
        }
    }
}

void run_parts(struct split split, part_loop *loop, const void *state,
               const struct operands *operands) {
    if (split.parts <= 1 || team_size(split.workers) == 1) {
        for (int part = 0; part < split.parts; part++) loop(state, operands, part, 0);
        return;
    }
    struct stretch stretches[MAX_STRETCHES];
    struct job job = {split,    loop, state, operands, (int)min64(split.workers, MAX_STRETCHES),
                      stretches};
    for (int i = 0; i < job.stretch_count; i++) stretches[i].taken = 0;
    team_work *work = split.parts <= split.workers ? take_own_parts : share_out;
    (operands ? team_run_or_borrow : team_run)(split.workers, work, &job);
}

void run_loop(const void *state, const struct operands *operands) {
    const struct parallel_loop *p = state;
    run_parts(p->split, p->loop, state, operands);
}

void *copy_in_parts(const void *source, int64_t count, size_t size, struct split split,
                    struct pool *pool) {
    char *copy = pool_take(pool, count, size);
    if (!copy || count == 0) return copy;
#pragma omp parallel for schedule(static) num_threads(team_size(split.workers))
    for (int worker = 0; worker < split.workers; worker++) {
        size_t first = count * worker / split.workers, last = count * (worker + 1) / split.workers;
        memcpy(copy + first * size, (const char *)source + first * size, (last - first) * size);
    }
    return copy;
}
