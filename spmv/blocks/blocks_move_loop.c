/* Takes x into a renumbered plan's order, and the sums out of it. Each writes in sequence, so
 * threads share no lines. */
#include "core/numeric.h"
#include "kernel/lanes/quads.h"
#include "spmv/blocks/blocks.h"

enum { NODES_AHEAD = 24 };

ALWAYS_INLINE void prefetch_node(const real *first, int64_t side) {
    __builtin_prefetch(first);
    prefetch_ahead(first, (side - 1) * sizeof *first);
}

ALWAYS_INLINE void take_x(const struct blocks_state *s, const real *x, int part, int64_t side,
                          int64_t width) {
    const int64_t last = s->first_row[part + 1] / side;
    const int32_t *old_rows = s->old_rows;
    real *restrict ours = s->x;
    for (int64_t node = s->first_row[part] / side; node < last; node++) {
        prefetch_node(x + old_rows[min64(node + NODES_AHEAD, last)], side);
        for (int r = 0; r < side; r++) ours[node * width + r] = x[old_rows[node] + r];
    }
    for (int r = 0; r < s->first_row[part + 1] % side; r++)
        ours[last * width + r] = x[last * side + r];
}

void VARIANT(blocks_take_x)(const void *state, const struct operands *operands, int part,
                            int worker) {
    (void)worker;
    const struct blocks_state *s = state;
    if (s->width > s->side)
        take_x(s, operands->x, part, PADDED_SIDE, PADDED_WIDTH);
    else
        take_x(s, operands->x, part, s->side, s->side);
}

ALWAYS_INLINE void put_y(const struct blocks_state *s, const struct operands *operands, int part,
                         int64_t side, int64_t width) {
    const real alpha = (real)operands->alpha, beta = (real)operands->beta, *sums = s->sums;
    const int64_t last = s->first_row[part + 1] / side;
    const int32_t *new_rows = s->new_rows;
    real *y = operands->y;
    for (int64_t node = s->first_row[part] / side; node < last; node++) {
        prefetch_node(sums + new_rows[min64(node + NODES_AHEAD, last)], side);
        for (int r = 0; r < side; r++) {
            put_row(y + node * side + r, alpha, sums[new_rows[node] + r], beta);
            keep_floats_apart();
        }
    }
    for (int r = 0; r < s->first_row[part + 1] % side; r++) {
        put_row(y + last * side + r, alpha, sums[last * width + r], beta);
        keep_floats_apart();
    }
}

void VARIANT(blocks_put_y)(const void *state, const struct operands *operands, int part,
                           int worker) {
    (void)worker;
    const struct blocks_state *s = state;
    if (s->width > s->side)
        put_y(s, operands, part, PADDED_SIDE, PADDED_WIDTH);
    else
        put_y(s, operands, part, s->side, s->side);
}
