#include "kernel/weights_apply.h"
#include "spmv/onephase/onephase.h"

enum { PREFETCH_BYTES = 1024 };

void VARIANT(onephase_scale)(const void *state, const struct operands *operands, int part,
                             int worker) {
    (void)worker;
    const struct onephase_state *s = state;
    int64_t first = (int64_t)s->cols * part / s->split.workers;
    int64_t end = (int64_t)s->cols * (part + 1) / s->split.workers;
    scale_columns(&s->weights, operands->x, first, end - first, (real *)s->scaled_x + first);
}

ALWAYS_INLINE void add_entry(struct entry_weights w, enum weighting weighting, int64_t k,
                             uint32_t entry, const real *x, real *sums) {
    sums[(uint16_t)entry] += weighted(w, weighting, k, x[entry >> ONEPHASE_SHIFT]);
}

/* Loads are what it runs short of, so the entries come two to a load. */
ALWAYS_INLINE void add_band(const struct onephase_state *s, enum weighting weighting, int64_t band,
                            const real *all_x, real *sums) {
    const struct entry_weights w = s->weights;
    const uint32_t *entries = s->entries;
    const int64_t *first_entry = s->first_entry + band * s->col_blocks;
    for (int64_t block = 0; block < s->col_blocks; block++) {
        const real *x = all_x + block * ONEPHASE_SIDE;
        int64_t k = first_entry[block], end = first_entry[block + 1];
        for (; k + LANES <= end; k += LANES) {
            prefetch_ahead(entries + k, PREFETCH_BYTES);
            prefetch_weights(w, weighting, k);
            uint64_t pairs[LANES / 2];
            for (int64_t i = 0; i < LANES / 2; i++)
                memcpy(pairs + i, entries + k + 2 * i, sizeof *pairs);
            for (int i = 0; i < LANES; i++)
                add_entry(w, weighting, k + i, (uint32_t)(pairs[i / 2] >> i % 2 * 32), x, sums);
        }
        for (; k < end; k++) add_entry(w, weighting, k, entries[k], x, sums);
    }
}

void VARIANT(onephase_loop)(const void *state, const struct operands *operands, int part,
                            int worker) {
    const struct onephase_state *s = state;
    const real *x = s->scaled_x ? s->scaled_x : operands->x;
    real *sums = (real *)s->sums + worker * s->sums_length;
    int32_t first = s->first_row[part], count = s->first_row[part + 1] - first;
    memset(sums, 0, count * sizeof *sums);
    if (s->weights.weighting == LISTED)
        add_band(s, LISTED, part, x, sums);
    else if (s->weights.weighting == FULL)
        add_band(s, FULL, part, x, sums);
    else
        add_band(s, UNWEIGHTED, part, x, sums);
    put_rows((real *)operands->y + first, (real)operands->alpha, sums, (real)operands->beta, count);
}
