#include "kernel/codec.h"

#include <math.h>
#include <string.h>

enum { LARGEST_HALF = 65504 };
/* Scaling x reads it and the column values, writes it, and costs a launch. */
enum { SCALING_VECTORS = 4 };

static uint64_t bits_of(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint16_t half_of(double value) {
    float scaled = (float)value / HALF_SCALE;
    uint32_t bits = 0;
    memcpy(&bits, &scaled, sizeof bits);
    return (uint16_t)((bits >> 16 & 0x8000) | (bits >> 13 & 0x7fff));
}

static bool is_half(double value) {
    uint32_t half = half_of(value), bits = (half & 0x8000) << 16 | (half & 0x7fff) << 13;
    float scaled = 0;
    memcpy(&scaled, &bits, sizeof scaled);
    return fabs(value) <= LARGEST_HALF && bits_of(scaled * HALF_SCALE) == bits_of(value);
}

/* The slot that holds the value's code, or else the free one where it would go. */
static int slot_of(const struct codec *c, double value) {
    uint64_t bits = bits_of(value), slot = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15U >> 54;
    while (c->slots[slot] && bits_of(c->dictionary[c->slots[slot]]) != bits)
        slot = (slot + 1) % DICTIONARY_SLOTS;
    return (int)slot;
}

static bool fits(struct codec *c, double value) {
    if (c->coding == CODING_HALF) return is_half(value);
    if (c->coding == CODING_FLOAT) return is_exact_float(value) || isnan(value);
    int slot = slot_of(c, value);
    if (c->slots[slot]) return true;
    if (c->dictionary_length == DICTIONARY_LENGTH) return false;
    c->slots[slot] = (uint8_t)c->dictionary_length;
    c->dictionary[c->dictionary_length++] = value;
    return true;
}

static bool all_fit(struct codec *c, int64_t stride) {
    for (int64_t k = 0; k < c->a->nnz; k += stride)
        if (!fits(c, codec_value(c, k))) return false;
    return true;
}

static struct codec fresh_codec(const struct csr *a) {
    return (struct codec){.a = a, .dictionary_length = 1, .dictionary = {-0.0}};
}

void codec_choose(const struct csr *a, enum coding widest, int64_t samples, struct codec *c) {
    int64_t stride = samples ? a->nnz / samples | 1 : 1;
    *c = fresh_codec(a);
    while (c->coding < widest && !all_fit(c, stride)) c->coding++;
}

void codec_choose_or_scale(const struct csr *a, bool guess, struct pool *pool, struct codec *c) {
    codec_choose(a, full_coding(a->type), guess ? CODEC_SAMPLES : CODEC_EXACT, c);
    const double *column_values = NULL;
    if ((double)a->nnz * (double)codec_size(c) <=
            SCALING_VECTORS * (double)a->cols * (double)value_size(a->type) ||
        c->dictionary_length <= 2 || !csr_column_values(a, guess, pool, &column_values) ||
        !column_values)
        return;
    *c = fresh_codec(a);
    c->column_values = column_values;
    fits(c, 1);
}

void codec_write(const struct codec *c, void *stream, int64_t at, double value) {
    if (c->coding == CODING_DICTIONARY)
        ((uint8_t *)stream)[at] = c->slots[slot_of(c, value)]; /* -0 is in no slot, and gets 0 */
    else if (c->coding == CODING_HALF)
        ((uint16_t *)stream)[at] = half_of(value);
    else
        value_set(stream, c->coding == CODING_FLOAT ? LARTUNE_F32 : LARTUNE_F64, at, value);
}

void *codec_dictionary(const struct codec *c, struct pool *pool) {
    if (c->coding != CODING_DICTIONARY) return NULL;
    void *values = pool_take(pool, DICTIONARY_LENGTH, value_size(c->a->type));
    for (int i = 0; values && i < DICTIONARY_LENGTH; i++)
        value_set(values, c->a->type, i, c->dictionary[i]);
    return values;
}
