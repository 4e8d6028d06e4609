#include "spmv/diagonals/diagonals.h"

#include <string.h>

#include "kernel/cache.h"
#include "spmv/diagonals/diagonals_sample.h"

static const double LEAST_TAKEN = 1.0 / 3;

static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    struct diagonals_choice c;
    struct kernel_estimate whole = sliced_estimate(a, setup);
    if (!diagonals_choose(a, setup, true, &c)) c = (struct diagonals_choice){0};
    double piece_bytes = sizeof(struct piece) + c.mirrored * sizeof(uint32_t) +
                         c.own * LANES * (double)codec_size(&c.codec);
    double bytes = c.pieces * piece_bytes + (1 - c.taken) * whole.stored_bytes +
                   (double)a->rows / LANES * sizeof(struct piece_group);
    return (struct kernel_estimate){.stored_bytes = bytes,
                                    .moved_bytes = bytes + vector_bytes(a),
                                    .unsuited = c.taken < LEAST_TAKEN,
                                    .indexed = (1 - c.taken) * (double)a->nnz,
                                    .contiguous = LANES * c.pieces,
                                    .pieces = (double)a->rows / LANES};
}

struct encoding {
    const int32_t *first_row;
    struct diagonals_encoder *encoders; /* parts */
    uint8_t *taken;                     /* nnz */
    int64_t *left;                      /* rows + 1 */
};

static void encode_part(const void *state, const struct operands *unused, int part, int worker) {
    (void)unused, (void)worker;
    const struct encoding *all = state;
    struct diagonals_encoder e = all->encoders[part];
    const int64_t *offsets = e.codec->a->offsets;
    int32_t first = all->first_row[part], last = all->first_row[part + 1];
    memset(all->taken + offsets[first], false, offsets[last] - offsets[first]);
    for (int64_t row = first; row < last; row += LANES)
        diagonals_encode(&e, (int32_t)row, (int32_t)min64(row + LANES, last), all->left + row + 1);
    all->encoders[part] = e;
}

static bool open_encoders(const struct encoding *all, const struct diagonals_choice *c, int parts,
                          struct pool *pool, struct pool *scratch) {
    const struct csr *a = c->codec.a;
    for (int part = 0; part < parts; part++) {
        int32_t first = all->first_row[part], last = all->first_row[part + 1];
        int64_t groups = divide_up(last - first, LANES);
        struct diagonals_encoder *e = &all->encoders[part];
        *e = (struct diagonals_encoder){.codec = &c->codec,
                                        .cutting = c->cutting,
                                        .finder = {.a = a, .taken = all->taken},
                                        .first_row = first};
        if (c->mirrors) e->group_starts = pool_take(scratch, groups, sizeof *e->group_starts);
        if (scratch->failed ||
            !diagonals_encoder_open(e, a->offsets[last] - a->offsets[first], groups, pool, scratch))
            return false;
    }
    return true;
}

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    SCOPED_POOL(scratch);
    struct split split = diagonals_split(a, setup);
    struct diagonals_choice choice;
    int32_t *first_row = split_rows(a, split.parts, pool);
    if (!first_row || !diagonals_choose(a, setup, false, &choice)) return NULL;
    for (int part = 0; part < split.parts; part++) first_row[part] -= first_row[part] % LANES;
    struct encoding all = {first_row, pool_take(&scratch, split.parts, sizeof *all.encoders),
                           pool_take(&scratch, a->nnz, sizeof *all.taken),
                           pool_take(&scratch, a->rows + 1L, sizeof *all.left)};
    struct diagonals_state s = {.coding = choice.codec.coding,
                                .dictionary = codec_dictionary(&choice.codec, pool),
                                .parts = pool_take(pool, split.parts, sizeof *s.parts)};
    if (scratch.failed || pool->failed ||
        !open_encoders(&all, &choice, split.parts, pool, &scratch))
        return NULL;
    run_parts(split, encode_part, &all, NULL);
    for (int part = 0; part < split.parts; part++) {
        s.parts[part] = all.encoders[part].part;
        pool_leave_unused(pool, diagonals_encoder_spare(&all.encoders[part]));
    }
    if (!sliced_build_marked(a, all.taken, false, all.left, setup, split, first_row, pool, &s.rest))
        return NULL;
    s.rest.parallel.loop = LOOP_FOR(diagonals_loop, a->type, setup->isa);
    s.rest.prefetches = choice.is_streamed;
    return pool_copy(pool, &s, 1, sizeof s);
}

const struct kernel kernel_diagonals = {
    .name = "diagonals",
    .rebuilds_cheaply = true,
    .parameter_names = {"cache_kib"},
    .suggest = suggest_cache,
    .estimate = estimate,
    .build = build,
    .apply = run_loop,
};
