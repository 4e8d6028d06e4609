#include "spmv/symmetric/symmetric.h"

#include <string.h>

#include "core/random.h"
#include "kernel/cache.h"

enum { SAMPLED_ENTRIES = 2048, STEPS_PER_SAMPLE = 64, LEAST_SLIDE = 4096, BATCH = 64 };
enum side { REST, UPPER, DROPPED };

/* One part a worker, since a pair that spans two parts is stored twice. */
static struct split split_for(const struct csr *a, const struct kernel_setup *setup) {
    int workers = split_work(csr_steps(a), setup->threads).workers;
    return (struct split){workers, workers};
}

/* The lower twin of entry k, or -1. `end` ends the row's part. A tall matrix has none, since a
 * slice reads x at each of its rows. */
static int64_t twin_of(const struct csr *a, int32_t row, int64_t k, int32_t end) {
    int32_t column = a->indices[k];
    if (a->rows > a->cols || column <= row || column >= end || column - row > MIRROR_REACH)
        return -1;
    return csr_find_mirror(a, row, k);
}

static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    int parts = split_for(a, setup).parts;
    double dropped = 0, reach = 0;
    uint64_t seed = 1;
    int64_t samples = sample_count(setup, SAMPLED_ENTRIES, STEPS_PER_SAMPLE);
    for (int i = 0; a->nnz > 0 && i < samples; i++) {
        int64_t k = random_below(&seed, a->nnz);
        int32_t row = csr_row_of_entry(a, k);
        int64_t part = (k + row) * parts / csr_steps(a);
        if (twin_of(a, row, k, csr_row_at_step(a, csr_steps(a) * (part + 1) / parts)) < 0) continue;
        dropped += 1.0 / (double)samples;
        reach = (double)max64((int64_t)reach, a->indices[k] - row);
    }
    struct kernel_estimate whole = sliced_estimate(a, setup);
    double headers = (double)a->rows / LANES * sizeof(struct slice);
    double bytes = (whole.stored_bytes - headers) * (1 - dropped) + 2 * headers;
    double pending = parts * (2 * reach + LEAST_SLIDE) * (double)value_size(a->type);
    return (struct kernel_estimate){.stored_bytes = bytes + pending,
                                    .moved_bytes = bytes + vector_bytes(a),
                                    .unsuited = dropped < 0.2,
                                    .indexed = whole.indexed,
                                    .contiguous = whole.contiguous,
                                    .pieces = whole.pieces};
}

struct division {
    const struct csr *a;
    const int32_t *first_row;
    uint8_t *sides;      /* nnz */
    int64_t *reaches;    /* parts */
    int64_t *offsets[2]; /* by side */
};

/* Leaves each row's lengths in the offsets that follow it. */
static void pair_entries(const void *state, const struct operands *unused, int part, int worker) {
    (void)unused, (void)worker;
    const struct division *d = state;
    const struct csr *a = d->a;
    int32_t first = d->first_row[part], end = d->first_row[part + 1];
    int64_t reach = 0, uppers[BATCH] = {0};
    memset(d->sides + a->offsets[first], REST, a->offsets[end] - a->offsets[first]);
    for (int32_t row = first; row < end; row++) {
        int64_t counts[3] = {0};
        for (int64_t k = a->offsets[row]; k < a->offsets[row + 1];) {
            /* The upper entries are listed first, since a branch on each would be mispredicted. */
            int64_t count = 0;
            for (int64_t stop = min64(k + BATCH, a->offsets[row + 1]); k < stop; k++) {
                uppers[count] = k;
                count += a->indices[k] > row;
                counts[DROPPED] += d->sides[k] == DROPPED;
            }
            for (int i = 0; i < count; i++) {
                int64_t twin = twin_of(a, row, uppers[i], end);
                if (twin < 0 || d->sides[twin] == DROPPED) continue;
                d->sides[twin] = DROPPED;
                d->sides[uppers[i]] = UPPER;
                counts[UPPER]++;
                reach = max64(reach, a->indices[uppers[i]] - row);
            }
        }
        counts[REST] = csr_row_length(a, row) - counts[UPPER] - counts[DROPPED];
        d->offsets[REST][row + 1] = counts[REST];
        d->offsets[UPPER][row + 1] = counts[UPPER];
    }
    d->reaches[part] = reach;
}

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    SCOPED_POOL(scratch);
    struct split split = split_for(a, setup);
    struct division d = {a,
                         split_rows(a, split.parts, pool),
                         pool_take(&scratch, a->nnz, sizeof *d.sides),
                         pool_take(&scratch, split.parts, sizeof *d.reaches),
                         {pool_take(&scratch, a->rows + 1L, sizeof(int64_t)),
                          pool_take(&scratch, a->rows + 1L, sizeof(int64_t))}};
    if (!d.first_row || scratch.failed) return NULL;
    run_parts(split, pair_entries, &d, NULL);
    struct symmetric_state s = {0};
    for (enum side side = REST; side <= UPPER; side++)
        if (!sliced_build_marked(a, d.sides, side, d.offsets[side], setup, split, d.first_row, pool,
                                 side == UPPER ? &s.upper : &s.rest))
            return NULL;
    s.upper.parallel.loop = LOOP_FOR(symmetric_loop, a->type, setup->isa);
    for (int part = 0; part < split.parts; part++) s.reach = max64(s.reach, d.reaches[part]);
    s.pending_length = 2 * s.reach + LEAST_SLIDE;
    s.pending = pool_take(pool, s.pending_length * split.workers, value_size(a->type));
    return s.pending ? pool_copy(pool, &s, 1, sizeof s) : NULL;
}

const struct kernel kernel_symmetric = {
    .name = "symmetric",
    .stores_pairs_once = true,
    .parameter_names = {"cache_kib"},
    .suggest = suggest_cache,
    .estimate = estimate,
    .build = build,
    .apply = run_loop,
};
