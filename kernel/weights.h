/* The values of a kernel that adds its entries one at a time, in an order of its own. */
#pragma once

#include "kernel/codec.h"
#include "kernel/kernel.h"

enum weighting {
    UNWEIGHTED, /* each column has one value, by which x is scaled beforehand */
    LISTED,     /* a byte for each entry indexes the dictionary */
    FULL,
};

struct entry_weights {
    enum weighting weighting;
    void *column_values; /* cols, if unweighted and not all 1; otherwise NULL */
    void *dictionary;    /* NULL unless listed */
    void *values;        /* NULL if unweighted */
};

static inline size_t weight_size(enum weighting weighting, lartune_value_type type) {
    return weighting == FULL ? value_size(type) : weighting == LISTED;
}

/* For estimates. `scales_x` is set if there would be column values. */
enum weighting weights_guess(const struct csr *a, const struct kernel_setup *setup, bool *scales_x);
/* Fills all but the values, and the codec that writes those. */
void weights_choose(const struct csr *a, const struct kernel_setup *setup, struct codec *codec,
                    struct entry_weights *w, struct pool *pool);
/* Takes room for the values, and lists it for refreshing. */
void weights_take(const struct csr *a, const struct kernel_setup *setup, int64_t count,
                  struct entry_weights *w, struct pool *pool);

/* Stores entry k's value, or padding if k is negative. */
static inline void weights_write(const struct entry_weights *w, const struct codec *codec,
                                 int64_t at, int64_t k) {
    if (w->weighting == LISTED)
        codec_write(codec, w->values, at, k < 0 ? -0.0 : codec_value(codec, k));
    else if (w->weighting == FULL)
        value_set(w->values, codec->a->type, at, k < 0 ? 0 : csr_value(codec->a, k));
}
