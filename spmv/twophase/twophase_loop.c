#include "kernel/shuffle/messages_send.h"
#include "kernel/weights_apply.h"
#include "spmv/twophase/twophase.h"

enum { PREFETCH_BYTES = 2048 };

/* Reading the block in order is what brings it into the cache at full speed. */
static void load_block(const struct twophase_state *s, const real *x, int block, real *loaded) {
    int64_t first = (int64_t)block * s->messages.block_cols,
            count = min64(s->messages.block_cols, s->messages.cols - first);
    if (s->weights.column_values)
        scale_columns(&s->weights, x, first, count, loaded);
    else
        memcpy(loaded, x + first, count * sizeof *x);
}

static void sum_long_rows(const struct twophase_long_rows *l, int64_t block, const real *x) {
    const real *values = l->values;
    const int32_t *groups = l->groups + block * l->count;
    real *sums = (real *)l->sums + block * l->count;
    for (int64_t i = 0, k = l->first_entry[block]; i < l->count; i++) {
        lanes sum = lanes_broadcast(0);
        for (int32_t left = groups[i]; left > 0; left--, k += LANES) {
            prefetch_ahead(l->columns + k, PREFETCH_BYTES / 2);
            if (values) prefetch_ahead(values + k, PREFETCH_BYTES);
            lanes factors = lanes_gather16(x, l->columns + k);
            sum =
                values ? lanes_fma(lanes_load(values + k), factors, sum) : lanes_add(factors, sum);
        }
        sums[i] = lanes_sum(sum);
    }
}

void VARIANT(twophase_scatter)(const void *state, const struct operands *operands, int part,
                               int worker) {
    const struct twophase_state *s = state;
    real *x = (real *)s->blocks + worker * s->block_length;
    load_block(s, operands->x, part, x);
    x[s->messages.block_cols] = 0;
    send_messages(&s->messages, part, x);
    sum_long_rows(&s->long_rows, part, x);
}

ALWAYS_INLINE void add_entries(const struct twophase_state *s, int block, real *sums,
                               enum weighting weighting, bool shares) {
    const real *messages = s->messages.values;
    const struct entry_weights w = s->weights;
    const uint8_t *advances = s->advances;
    const uint16_t *rows = s->entry_rows;
    int64_t at = s->messages.first_in_bin[block] - 1;
    for (int64_t k = s->first_entry[block], end = s->first_entry[block + 1]; k < end; k += LANES) {
        prefetch_ahead(messages + (at + 1), PREFETCH_BYTES);
        prefetch_ahead(rows + k, PREFETCH_BYTES / 2);
        prefetch_weights(w, weighting, k);
        unsigned bits = shares ? advances[(uint64_t)k / LANES] : 0xff;
        for (int lane = 0; lane < LANES; lane++)
            sums[rows[k + lane]] +=
                weighted(w, weighting, k + lane, messages[at += bits >> lane & 1]);
    }
}

ALWAYS_INLINE void add_bin(const struct twophase_state *s, int block, real *sums,
                           enum weighting weighting) {
    if (s->advances)
        add_entries(s, block, sums, weighting, true);
    else
        add_entries(s, block, sums, weighting, false);
}

void VARIANT(twophase_gather)(const void *state, const struct operands *operands, int part,
                              int worker) {
    const struct twophase_state *s = state;
    const struct twophase_long_rows *l = &s->long_rows;
    real *sums = (real *)s->blocks + worker * s->block_length;
    int64_t first = (int64_t)part * s->tile_rows, count = min64(s->tile_rows, s->rows - first);
    memset(sums, 0, count * sizeof *sums);
    sums[s->tile_rows] = 0;
    if (s->weights.weighting == LISTED)
        add_bin(s, part, sums, LISTED);
    else if (s->weights.weighting == FULL)
        add_bin(s, part, sums, FULL);
    else
        add_bin(s, part, sums, UNWEIGHTED);
    for (int64_t c = 0; l->first[part] < l->first[part + 1] && c < s->messages.col_blocks; c++)
        for (int32_t i = l->first[part]; i < l->first[part + 1]; i++)
            sums[l->rows[i] - first] += ((const real *)l->sums)[c * l->count + i];
    put_block((real *)operands->y + first, (real)operands->alpha, sums, (real)operands->beta, count,
              s->streams_y);
    lanes_fence();
}
