#include "spmv/subsets/subsets.h"

#include <math.h>

enum { BANDS_SAMPLED = 16, STEPS_PER_ENTRY = 4 };

/* With shorter rows the subsets' loops end too often, and with more gathers for each entry `sliced`
 * is as fast. */
enum { SHORTEST_MEAN_ROW = 100 };
static const double MOST_GATHERED = 0.7;

static bool are_floats(const struct csr *a, int64_t stride) {
    for (int64_t k = 0; k < a->nnz; k += stride)
        if (!is_exact_float(csr_value(a, k))) return false;
    return true;
}

/* A dictionary would need a gather of its own. */
static void choose_codec(const struct csr *a, const struct kernel_setup *setup, int64_t samples,
                         struct codec *codec) {
    *codec = (struct codec){.a = a, .coding = full_coding(a->type)};
    if (setup->stored) return;
    codec_choose(a, CODING_FLOAT, samples, codec);
    if (codec->coding == CODING_HALF) return;
    bool fits = a->type == LARTUNE_F32 || are_floats(a, samples ? a->nnz / samples | 1 : 1);
    codec->coding = fits ? CODING_FLOAT : CODING_DOUBLE;
}

static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    SCOPED_POOL(pool);
    struct codec codec;
    choose_codec(a, setup, sample_count(setup, CODEC_SAMPLES, LANES), &codec);
    struct subsets_encoder *encoder = subsets_new_encoder(&codec, false, &pool);
    if (!encoder) return (struct kernel_estimate){.unsuited = true};
    const int64_t bands =
        min64(sample_count(setup, BANDS_SAMPLED, STEPS_PER_ENTRY * steps_in_rows(a, BAND_ROWS)),
              divide_up(a->rows, BAND_ROWS));
    struct kernel_estimate e = {0};
    for (int64_t i = 0; i < bands; i++) {
        int32_t first = csr_row_at_step(a, csr_steps(a) * (2 * i + 1) / (2 * bands));
        first -= first % BAND_ROWS;
        int32_t last = (int32_t)min64((int64_t)first + BAND_ROWS, a->rows);
        struct subsets_cursor size = {0};
        subsets_encode(encoder, first, last, NULL, &size);
        int64_t steps = a->offsets[last] - a->offsets[first] + last - first;
        double scale = (double)csr_steps(a) / (double)(bands * steps);
        e.stored_bytes +=
            scale * (double)(size.word * sizeof(uint16_t) + size.value * codec_size(&codec));
        e.indexed += scale * (double)(size.word - size.batch * BATCH_HEAD_WORDS);
        e.contiguous += scale * (double)size.value;
        e.pieces += scale * (double)size.batch;
    }
    e.moved_bytes = e.stored_bytes + vector_bytes(a);
    e.unsuited = a->nnz < (int64_t)SHORTEST_MEAN_ROW * a->rows ||
                 e.indexed >= MOST_GATHERED * (double)a->nnz;
    return e;
}

struct encoding {
    const struct subsets_state *s;
    struct subsets_encoder **encoders; /* workers */
};

/* Until the streams exist, it leaves the part's size at the next one's start. */
static void encode_part(const void *state, const struct operands *unused, int part, int worker) {
    (void)unused;
    const struct encoding *e = state;
    const struct subsets_state *s = e->s;
    struct subsets_cursor at = s->words ? s->starts[part] : (struct subsets_cursor){0};
    subsets_encode(e->encoders[worker], s->first_row[part], s->first_row[part + 1],
                   s->words ? s : NULL, &at);
    if (!s->words) s->starts[part + 1] = at;
}

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    SCOPED_POOL(scratch);
    const struct split split = split_work(csr_steps(a), setup->threads);
    struct codec codec;
    choose_codec(a, setup, CODEC_EXACT, &codec);
    struct subsets_state s = {.parallel = {split, LOOP_FOR(subsets_loop, a->type, setup->isa)},
                              .coding = codec.coding,
                              .first_row = split_rows(a, split.parts, pool),
                              .starts = pool_take_zeroed(pool, split.parts + 1L, sizeof *s.starts)};
    struct encoding e = {&s, pool_take(&scratch, split.workers, sizeof(struct subsets_encoder *))};
    for (int i = 0; !scratch.failed && i < split.workers; i++)
        e.encoders[i] = subsets_new_encoder(&codec, true, &scratch);
    if (pool->failed || scratch.failed) return NULL;
    run_parts(split, encode_part, &e, NULL);
    for (int part = 0; part < split.parts; part++) {
        s.starts[part + 1].word += s.starts[part].word;
        s.starts[part + 1].value += s.starts[part].value;
    }
    const struct subsets_cursor end = s.starts[split.parts];
    s.words = pool_take(pool, end.word, sizeof *s.words);
    s.values = list_values(setup, pool_take(pool, end.value, codec_size(&codec)), end.value);
    if (pool->failed) return NULL;
    run_parts(split, encode_part, &e, NULL);
    return pool_copy(pool, &s, 1, sizeof s);
}

const struct kernel kernel_subsets = {
    .name = "subsets",
    .estimate = estimate,
    .build = build,
    .apply = run_loop,
};
