#include "spmv/sliced/sliced.h"

#include <math.h>

#include "core/numeric.h"
#include "kernel/cache.h"

enum { SAMPLED_WINDOWS = 256 };

/* A dictionary costs a second gather, which pays only if the values would come from memory. */
static struct codec codec_for(const struct csr *a, const struct kernel_setup *setup,
                              int64_t samples) {
    struct codec codec = {.a = a, .coding = CODING_FLOAT, .verbatim = setup->stored != NULL};
    if (!codec.verbatim && outgrows_cache(a->nnz, a->type, setup))
        codec_choose(a, CODING_FLOAT, samples, &codec);
    return codec;
}

struct kernel_estimate sliced_estimate(const struct csr *a, const struct kernel_setup *setup) {
    struct codec codec = codec_for(a, setup, sample_count(setup, CODEC_SAMPLES, LANES));
    struct slice_cursor size = {0};
    int64_t windows = divide_up(a->rows, WINDOW), sampled_steps = 0;
    int64_t samples =
        sample_count(setup, min64(windows, SAMPLED_WINDOWS), steps_in_rows(a, WINDOW));
    int64_t inset = setup->sampled_steps ? windows / 2 : 0; /* a grid's edge is not typical */
    for (int64_t i = 0; i < samples; i++) {
        int32_t first = (int32_t)((windows * i + inset) / samples * WINDOW);
        int32_t last = (int32_t)min64((int64_t)first + WINDOW, a->rows);
        sliced_encode(&codec, first, last, NULL, &size);
        sampled_steps += a->offsets[last] - a->offsets[first] + last - first;
    }
    double scale = ratio((double)csr_steps(a), (double)sampled_steps);
    double bytes =
        (double)(size.slice * (int64_t)sizeof(struct slice) + size.index + size.value) * scale;
    double indexed = scale * LANES * (double)size.gather;
    return (struct kernel_estimate){.stored_bytes = bytes,
                                    .moved_bytes = bytes + vector_bytes(a),
                                    .indexed = indexed,
                                    .contiguous = fmax((double)a->nnz - indexed, 0),
                                    .pieces = scale * (double)size.slice};
}

struct encoding {
    struct codec codec;
    const struct sliced_state *s;
};

/* With no streams yet, it measures the part into the next one's start. */
static void encode_part(const void *state, const struct operands *unused, int part, int worker) {
    (void)unused, (void)worker;
    const struct encoding *e = state;
    const struct sliced_state *s = e->s;
    struct slice_cursor cursor = s->slices ? s->starts[part] : (struct slice_cursor){0};
    sliced_encode(&e->codec, s->first_row[part], s->first_row[part + 1], s->slices ? s : NULL,
                  &cursor);
    if (!s->slices) s->starts[part + 1] = cursor;
}

static bool take_streams(struct sliced_state *s, struct slice_cursor room, struct pool *pool) {
    s->slices = pool_take(pool, room.slice, sizeof *s->slices);
    s->indices = pool_take(pool, room.index, 1);
    s->values = pool_take(pool, room.value, 1);
    return !pool->failed;
}

/* Workers must know where their parts start, so they measure them first. */
static bool encode_together(struct encoding *e, struct sliced_state *s, struct pool *pool) {
    struct split split = s->parallel.split;
    run_parts(split, encode_part, e, NULL);
    for (int part = 0; part < split.parts; part++) {
        s->starts[part + 1].slice += s->starts[part].slice;
        s->starts[part + 1].index += s->starts[part].index;
        s->starts[part + 1].value += s->starts[part].value;
    }
    if (!take_streams(s, s->starts[split.parts], pool)) return false;
    run_parts(split, encode_part, e, NULL);
    return true;
}

static bool encode_alone(const struct codec *codec, struct sliced_state *s, struct pool *pool) {
    struct slice_cursor room = sliced_most(codec->a, s->parallel.split.parts), at = {0};
    if (!take_streams(s, room, pool)) return false;
    for (int part = 0; part < s->parallel.split.parts; part++) {
        sliced_encode(codec, s->first_row[part], s->first_row[part + 1], s, &at);
        s->starts[part + 1] = at;
    }
    pool_leave_unused(pool, (room.slice - at.slice) * sizeof *s->slices + room.index - at.index +
                                room.value - at.value);
    return true;
}

bool sliced_build(const struct csr *a, const struct kernel_setup *setup, struct split split,
                  const int32_t *first_row, struct pool *pool, struct sliced_state *s) {
    struct encoding encoding = {codec_for(a, setup, CODEC_EXACT), s};
    *s = (struct sliced_state){
        .parallel = {split, LOOP_FOR(sliced_loop, a->type, setup->isa)},
        .first_row = first_row,
        .streams_y = outgrows_cache(a->rows, a->type, setup),
        .prefetches = wants_prefetching(a, setup),
        .starts = pool_take_zeroed(pool, (size_t)split.parts + 1, sizeof *s->starts),
    };
    s->dictionary = codec_dictionary(&encoding.codec, pool);
    if (pool->failed || !(split.workers == 1 ? encode_alone(&encoding.codec, s, pool)
                                             : encode_together(&encoding, s, pool)))
        return false;
    list_values(setup, s->values, s->starts[split.parts].value / (int64_t)value_size(a->type));
    return true;
}

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    struct split split = split_work(csr_steps(a), setup->threads);
    const int32_t *first_row = split_rows(a, split.parts, pool);
    struct sliced_state s;
    if (!first_row || !sliced_build(a, setup, split, first_row, pool, &s)) return NULL;
    return pool_copy(pool, &s, 1, sizeof s);
}

const struct kernel kernel_sliced = {.name = "sliced",
                                     .parameter_names = {"cache_kib"},
                                     .suggest = suggest_cache,
                                     .estimate = sliced_estimate,
                                     .build = build,
                                     .apply = run_loop};
