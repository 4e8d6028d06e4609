#include "spmv/sliced.h"

#include "core/numeric.h"

enum { CACHE_KIB };
enum { SAMPLED_WINDOWS = 256, DEFAULT_CACHE_KIB = 8192 };

static void suggest(const struct machine *machine, lartune_value_type type, int *parameters) {
    (void)type;
    parameters[CACHE_KIB] = (int)max64(1, min64(machine->l3_bytes / 4 >> 10, INT32_MAX));
}

static bool outgrows_cache(int64_t count, lartune_value_type type,
                           const struct kernel_setup *setup) {
    int64_t kib = setup->parameters[CACHE_KIB] ? setup->parameters[CACHE_KIB] : DEFAULT_CACHE_KIB;
    return count * (int64_t)value_size(type) > kib << 10;
}

/* A dictionary costs a second gather, which pays only if the values would come from memory. */
static struct codec codec_for(const struct csr *a, const struct kernel_setup *setup, bool guess) {
    struct codec codec = {.a = a, .coding = CODING_FLOAT};
    if (outgrows_cache(a->nnz, a->type, setup)) codec_choose(a, CODING_FLOAT, guess, &codec);
    return codec;
}

static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    struct codec codec = codec_for(a, setup, true);
    struct slice_cursor size = {0};
    int64_t windows = divide_up(a->rows, WINDOW), samples = min64(windows, SAMPLED_WINDOWS);
    int64_t sampled_steps = 0;
    for (int64_t i = 0; i < samples; i++) {
        int32_t first = (int32_t)(windows * i / samples * WINDOW);
        int32_t last = (int32_t)min64((int64_t)first + WINDOW, a->rows);
        sliced_encode(&codec, first, last, NULL, &size);
        sampled_steps += a->offsets[last] - a->offsets[first] + last - first;
    }
    double bytes = (double)(size.slice * (int64_t)sizeof(struct slice) + size.index + size.value) *
                   ratio((double)csr_steps(a), (double)sampled_steps);
    return (struct kernel_estimate){.stored_bytes = bytes, .moved_bytes = bytes + vector_bytes(a)};
}

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    struct split split = split_work(csr_steps(a), setup->threads);
    struct codec codec = codec_for(a, setup, false);
    int32_t *first_row = split_rows(a, split.parts, pool);
    struct sliced_state s = {
        .split = split,
        .first_row = first_row,
        .streams_y = outgrows_cache(a->rows, a->type, setup),
        .loop = LOOP_FOR(sliced_loop, a->type, setup->isa),
        .starts = pool_take_zeroed(pool, (size_t)split.parts + 1, sizeof *s.starts),
    };
    if (!first_row || !s.starts) return NULL;
#pragma omp parallel for schedule(dynamic) num_threads(split.workers)
    for (int part = 0; part < split.parts; part++) {
        struct slice_cursor size = {0};
        sliced_encode(&codec, first_row[part], first_row[part + 1], NULL, &size);
        s.starts[part + 1] = size;
    }
    for (int part = 0; part < split.parts; part++) {
        s.starts[part + 1].slice += s.starts[part].slice;
        s.starts[part + 1].index += s.starts[part].index;
        s.starts[part + 1].value += s.starts[part].value;
    }
    struct slice_cursor total = s.starts[split.parts];
    s.slices = pool_take(pool, total.slice, sizeof *s.slices);
    s.indices = pool_take(pool, total.index, 1);
    s.values = pool_take(pool, total.value, 1);
    s.dictionary = codec_dictionary(&codec, pool);
    if (pool->failed) return NULL;
#pragma omp parallel for schedule(dynamic) num_threads(split.workers)
    for (int part = 0; part < split.parts; part++) {
        struct slice_cursor cursor = s.starts[part];
        sliced_encode(&codec, first_row[part], first_row[part + 1], &s, &cursor);
    }
    return pool_copy(pool, &s, 1, sizeof s);
}

static void apply(const void *state, const struct operands *operands) {
    const struct sliced_state *s = state;
    run_parts(s->split, s->loop, s, operands);
}

const struct kernel kernel_sliced = {.name = "sliced",
                                     .parameter_names = {"cache_kib"},
                                     .suggest = suggest,
                                     .estimate = estimate,
                                     .build = build,
                                     .apply = apply};
