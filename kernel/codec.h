/* The shortest lossless coding of a matrix's values. */
#pragma once

#include <math.h>

#include "matrix/csr.h"

enum { DICTIONARY_LENGTH = 256, DICTIONARY_SLOTS = 1024 };
enum { CODEC_EXACT = 0, CODEC_SAMPLES = 1 << 14 };

struct codec {
    const struct csr *a;
    enum coding coding;
    bool verbatim; /* no stretch of the values may be shortened either */
    /* Unless NULL, each column's one value: x is scaled by these, and every stored value is 1. */
    const double *column_values;
    int dictionary_length;
    double dictionary[DICTIONARY_LENGTH]; /* the padding comes first */
    uint8_t slots[DICTIONARY_SLOTS];      /* a hash table of codes, with 0 for a free slot */
};

/* Codings from `widest` on are not tried. A number of samples gives a guess, for estimates. */
void codec_choose(const struct csr *a, enum coding widest, int64_t samples, struct codec *codec);
/* Tries every coding of the matrix's type, and then scaling x. */
void codec_choose_or_scale(const struct csr *a, bool guess, struct pool *pool, struct codec *codec);

static inline size_t codec_size(const struct codec *codec) {
    return (size_t)1 << codec->coding;
}

/* Subnormal floats are left out: a program that flushes them to zero would lose the value. */
static inline bool is_exact_float(double value) {
    return (float)value == value && fpclassify((float)value) != FP_SUBNORMAL;
}

/* What is stored for entry k. Adding 0 turns -0, which means padding, into +0. */
static inline double codec_value(const struct codec *codec, int64_t k) {
    return codec->column_values ? 1 : csr_value(codec->a, k) + 0.0;
}

/* The value is codec_value's, or -0 for padding. */
void codec_write(const struct codec *codec, void *stream, int64_t at, double value);
/* DICTIONARY_LENGTH values of the matrix's type; NULL for another coding, or if the pool fails. */
void *codec_dictionary(const struct codec *codec, struct pool *pool);
