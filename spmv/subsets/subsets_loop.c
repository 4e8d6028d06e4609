/* Each subset has a loop of its own, so that the band's sums stay in registers. */
#include "kernel/real.h"
#include "spmv/subsets/subsets.h"

struct streams {
    const uint16_t *words;
    const char *values;
};

ALWAYS_INLINE lanes next_slot(struct streams *at, enum coding coding) {
    const char *slot = at->values;
    at->values += LANES << coding;
    if (coding == CODING_HALF) return lanes_load_halves((const uint16_t *)slot);
    if (coding == CODING_FLOAT) return lanes_load_floats((const float *)slot);
    return lanes_load((const real *)slot);
}

ALWAYS_INLINE void multiply_pieces(struct streams *at, int64_t count, int subset, const real *x,
                                   lanes *sums, enum coding coding) {
    for (const uint16_t *end = at->words + count * LANES; at->words < end; at->words += LANES) {
        lanes factors = lanes_gather16(x, at->words);
#pragma GCC unroll 4
        for (int r = 0; r < BAND_ROWS; r++)
            if (subset >> r & 1) sums[r] = lanes_fma(next_slot(at, coding), factors, sums[r]);
    }
}

ALWAYS_INLINE void multiply_batch(struct streams *at, const struct batch_head *head, const real *x,
                                  lanes *sums, enum coding coding) {
#pragma GCC unroll 16
    for (int subset = 1; subset < SUBSETS; subset++)
        multiply_pieces(at, head->counts[subset], subset, x, sums, coding);
#pragma GCC unroll 4
    for (int r = 0; r < BAND_ROWS; r++) {
        if (head->partial_lengths[r] == 0) continue;
        lanes factors = lanes_keep_first(lanes_gather16(x, at->words), head->partial_lengths[r]);
        sums[r] = lanes_fma(next_slot(at, coding), factors, sums[r]);
        at->words += LANES;
    }
}

ALWAYS_INLINE void multiply_bands(const struct subsets_state *s, const struct operands *operands,
                                  int part, enum coding coding) {
    const real alpha = (real)operands->alpha, beta = (real)operands->beta, *x = operands->x;
    real *y = operands->y;
    struct streams at = {s->words + s->starts[part].word,
                         (const char *)s->values + (s->starts[part].value << coding)};
    for (int64_t row = s->first_row[part], last = s->first_row[part + 1]; row < last;
         row += BAND_ROWS) {
        lanes sums[BAND_ROWS];
        for (int r = 0; r < BAND_ROWS; r++) sums[r] = lanes_broadcast(0);
        for (bool has_ended = false; !has_ended;) {
            const struct batch_head *head = (const struct batch_head *)at.words;
            at.words += BATCH_HEAD_WORDS;
            multiply_batch(&at, head, x + ((int64_t)head->panel << PANEL_BITS), sums, coding);
            has_ended = head->ends_band;
        }
#pragma GCC unroll 4
        for (int r = 0; r < BAND_ROWS; r++)
            if (row + r < last) put_row(y + row + r, alpha, lanes_sum(sums[r]), beta);
    }
}

void VARIANT(subsets_loop)(const void *state, const struct operands *operands, int part,
                           int worker) {
    (void)worker;
    const struct subsets_state *s = state;
    if (s->coding == CODING_HALF)
        multiply_bands(s, operands, part, CODING_HALF);
    else if (REAL_BITS == 64 && s->coding == CODING_DOUBLE)
        multiply_bands(s, operands, part, CODING_DOUBLE);
    else
        multiply_bands(s, operands, part, CODING_FLOAT);
}
