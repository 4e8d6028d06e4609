#include "kernel/weights.h"

#include "kernel/lanes/count.h"

/* Whether the first entries agree with one value for each column. A small table forgets columns. */
static bool seems_by_column(const struct csr *a, int64_t entries) {
    enum { SLOTS = 2048 };
    int32_t latest[SLOTS] = {0}; /* entries */
    for (int32_t k = 0; k < min64(entries, a->nnz); k++) {
        int32_t *before = &latest[a->indices[k] % SLOTS];
        if (a->indices[*before] == a->indices[k] && csr_value(a, *before) != csr_value(a, k))
            return false;
        *before = k;
    }
    return true;
}

static enum weighting listed_or_full(const struct csr *a, int64_t samples, struct codec *codec) {
    codec_choose(a, CODING_HALF, samples, codec);
    return codec->coding == CODING_DICTIONARY ? LISTED : FULL;
}

enum weighting weights_guess(const struct csr *a, const struct kernel_setup *setup,
                             bool *scales_x) {
    SCOPED_POOL(scratch);
    const double *column_values = NULL;
    bool by_column = setup->sampled_steps ? seems_by_column(a, setup->sampled_steps)
                                          : csr_column_values(a, true, &scratch, &column_values);
    *scales_x = column_values != NULL;
    struct codec codec;
    return by_column ? UNWEIGHTED
                     : listed_or_full(a, sample_count(setup, CODEC_SAMPLES, LANES), &codec);
}

void weights_choose(const struct csr *a, const struct kernel_setup *setup, struct codec *codec,
                    struct entry_weights *w, struct pool *pool) {
    SCOPED_POOL(scratch);
    const double *column_values = NULL;
    *codec = (struct codec){.a = a};
    *w = (struct entry_weights){.weighting = FULL};
    if (setup->stored) return;
    w->weighting = csr_column_values(a, false, &scratch, &column_values)
                       ? UNWEIGHTED
                       : listed_or_full(a, CODEC_EXACT, codec);
    if (w->weighting == LISTED) w->dictionary = codec_dictionary(codec, pool);
    if (!column_values) return;
    w->column_values = pool_take(pool, a->cols, value_size(a->type));
    for (int32_t j = 0; w->column_values && j < a->cols; j++)
        value_set(w->column_values, a->type, j, column_values[j]);
}

void weights_take(const struct csr *a, const struct kernel_setup *setup, int64_t count,
                  struct entry_weights *w, struct pool *pool) {
    if (w->weighting != UNWEIGHTED)
        w->values =
            list_values(setup, pool_take(pool, count, weight_size(w->weighting, a->type)), count);
}
