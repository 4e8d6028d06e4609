#include "spmv/stencil/stencil.h"

#include "core/numeric.h"
#include "kernel/cache.h"

enum { SAMPLED_STRETCHES = 64 };
/* A trimmed slot is loaded with a few bytes on either side of it. */
enum { SPARE_BYTES = 8 };

static struct stencil_encoder encoder_for(const struct csr *a, const struct kernel_setup *setup) {
    return (struct stencil_encoder){a, setup->live,
                                    !setup->stored && outgrows_cache(a->nnz, a->type, setup), NULL};
}

static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    struct stencil_encoder encoder = encoder_for(a, setup);
    struct stencil_cursor size = {0};
    int64_t stretches = divide_up(a->rows, STENCIL_LONGEST_RUN);
    int64_t samples = sample_count(setup, min64(stretches, SAMPLED_STRETCHES),
                                   steps_in_rows(a, STENCIL_LONGEST_RUN));
    int64_t entries = 0, rows = 0;
    for (int64_t i = 0; i < samples; i++) {
        int32_t first = (int32_t)((2 * i + 1) * stretches / (2 * samples) * STENCIL_LONGEST_RUN);
        int32_t last = (int32_t)min64((int64_t)first + STENCIL_LONGEST_RUN, a->rows);
        stencil_encode(&encoder, first, last, &size);
        entries += a->offsets[last] - a->offsets[first];
        rows += last - first;
    }
    double scale = ratio((double)csr_steps(a), (double)(entries + rows));
    double values = scale * (double)size.value;
    double own = scale * (double)(size.run * sizeof(struct stencil_run) + size.column * 4);
    return (struct kernel_estimate){.stored_bytes = own + (setup->live ? 0 : values),
                                    .moved_bytes = own + values + vector_bytes(a),
                                    .unsuited = 2 * size.column >= entries,
                                    .indexed = scale * (double)size.by_row,
                                    .contiguous = scale * (double)(entries - size.by_row),
                                    .pieces = scale * (double)size.run};
}

static void encode_part(const void *state, const struct operands *unused, int part, int worker) {
    (void)unused, (void)worker;
    const struct stencil_encoder *encoder = state;
    const struct stencil_state *s = encoder->s;
    struct stencil_encoder own = {encoder->a, encoder->live, encoder->trims, s->runs ? s : NULL};
    struct stencil_cursor cursor = s->runs ? s->starts[part] : (struct stencil_cursor){0};
    stencil_encode(&own, s->first_row[part], s->first_row[part + 1], &cursor);
    if (!s->runs) s->starts[part + 1] = cursor;
}

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    struct split split = split_work(csr_steps(a), setup->threads);
    struct stencil_encoder encoder = encoder_for(a, setup);
    struct stencil_state s = {
        .parallel = {split, WIDE_LOOP_FOR(stencil_loop, a->type, setup->isa)},
        .streams_y = outgrows_cache(a->rows, a->type, setup),
        .first_row = split_rows(a, split.parts, pool),
        .starts = pool_take_zeroed(pool, split.parts + 1L, sizeof *s.starts),
    };
    if (pool->failed) return NULL;
    encoder.s = &s;
    run_parts(split, encode_part, &encoder, NULL);
    for (int part = 0; part < split.parts; part++) {
        s.starts[part + 1].run += s.starts[part].run;
        s.starts[part + 1].column += s.starts[part].column;
        s.starts[part + 1].value += s.starts[part].value;
    }
    struct stencil_cursor total = s.starts[split.parts];
    s.runs = pool_take(pool, total.run, sizeof *s.runs);
    s.columns = pool_take(pool, total.column, sizeof *s.columns);
    s.values = setup->live ? a->values
                           : list_values(setup, pool_take(pool, total.value + SPARE_BYTES, 1),
                                         total.value / (int64_t)value_size(a->type));
    if (pool->failed) return NULL;
    run_parts(split, encode_part, &encoder, NULL);
    return pool_copy(pool, &s, 1, sizeof s);
}

const struct kernel kernel_stencil = {
    .name = "stencil",
    .can_be_live = true,
    .parameter_names = {"cache_kib"},
    .suggest = suggest_cache,
    .estimate = estimate,
    .build = build,
    .apply = run_loop,
};
