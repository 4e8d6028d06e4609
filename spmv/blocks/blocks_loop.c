/* A block's rows are multiplied by x element by element, and summed across only at the end of the
 * row of blocks. So its transpose needs no shuffles: that is a sum of its rows, each scaled. */
#include "core/numeric.h"
#include "kernel/lanes/quads.h"
#include "spmv/blocks/blocks.h"

enum { PREFETCH_BYTES = 2048, ROWS_AHEAD_BYTES = 512 };

/* A block's row is one or two quads. Spare elements are multiplied by 0, so cannot trap. */
ALWAYS_INLINE void keep_first(quad *q, int count) {
    if (count < QUAD)
        *q = (quad)((quad_bits)*q & (quad_bits)((quad_bits){0, 1, 2, 3} < (real_bits)count));
}

/* These two touch only `count` elements, or QUAD if that is less. */
ALWAYS_INLINE void load_first(quad *q, const real *p, int count) {
    pair low = {p[0], 0};
    if (count >= 2) memcpy(&low, p, sizeof low);
    *q = (quad){low[0], low[1], count > 2 ? p[2] : 0, 0};
    if (count >= QUAD) memcpy(q, p, sizeof *q);
}

ALWAYS_INLINE void store_first(real *p, const quad *q, int count) {
    if (count >= QUAD)
        memcpy(p, q, sizeof *q);
    else if (count >= 2)
        memcpy(p, &(pair){(*q)[0], (*q)[1]}, sizeof(pair));
    if (count == 1 || count == 3) p[count - 1] = (*q)[count - 1];
}

/* For a pair, also adds the block's transpose times `own` to `mirrored`. */
ALWAYS_INLINE void multiply_block(const real *block, const real *x, quad *totals, const quad *own,
                                  real *mirrored, bool is_pair, int side) {
#pragma GCC unroll 2
    for (int c = 0; c < side; c += QUAD) {
        quad factors, sums;
        load_first(&factors, x + c, side - c);
        if (is_pair) load_first(&sums, mirrored + c, side - c);
#pragma GCC unroll 8
        for (int64_t r = 0; r < side; r++) {
            quad entries, scale;
            memcpy(&entries, block + r * side + c, sizeof entries);
            if (c > 0) keep_first(&entries, side - c); /* or an Inf would spoil the first's sums */
            totals[r] += entries * factors;
            if (!is_pair) continue;
            scale = own[r];
            if (c > 0) keep_first(&scale, side - c);
            sums += entries * scale;
        }
        if (is_pair) store_first(mirrored + c, &sums, side - c);
    }
}

ALWAYS_INLINE real sum_across(const quad *q, int side) {
    real sum = (*q)[0] + (*q)[1];
    return side == 2 ? sum : side == 3 ? sum + (*q)[2] : sum + ((*q)[2] + (*q)[3]);
}

ALWAYS_INLINE void prefetch_block(const real *block, int32_t column_ahead, const real *x,
                                  const real *sums, bool pairs, int side) {
    for (size_t line = 0; line < sizeof(real) * side * side; line += 64)
        prefetch_ahead(block, PREFETCH_BYTES + line);
    if (pairs) column_ahead ^= column_ahead >> 31;
    prefetch_ahead(x + column_ahead, side / 2 * sizeof *x);
    if (pairs) prefetch_ahead(sums + column_ahead, side / 2 * sizeof *x);
}

ALWAYS_INLINE real sum_plain_row(const int32_t *columns, const real *values, int32_t length,
                                 const real *x) {
    real sum = 0;
    for (int32_t k = 0; k < length; k++) sum += values[k] * x[columns[k]];
    return sum;
}

/* In cache, one chain of additions would set the pace. Takes an even number of a row's blocks. */
ALWAYS_INLINE void multiply_by_twos(const int32_t **columns, const int32_t *end, const real **block,
                                    const real *x, quad *totals, int64_t side) {
    quad others[QUAD] = {{0}};
    for (; end - *columns >= 2; *columns += 2, *block += 2 * side * side) {
        multiply_block(*block, x + (*columns)[0], totals, NULL, NULL, false, (int)side);
        multiply_block(*block + side * side, x + (*columns)[1], others, NULL, NULL, false,
                       (int)side);
    }
    for (int r = 0; r < side; r++) totals[r] += others[r];
}

/* With pairs it adds A x to y, and ignores alpha and beta. */
ALWAYS_INLINE void multiply_rows(const struct blocks_state *s, const struct operands *operands,
                                 int part, bool pairs, int side) {
    const real alpha = (real)operands->alpha, beta = (real)operands->beta, *x = operands->x;
    const struct block_row *row = s->rows + s->starts[part].row;
    const int32_t *columns = s->columns + s->starts[part].column;
    const bool prefetches = s->prefetches;
    real *y = operands->y;
    for (const struct block_row *last = s->rows + s->ends[part].row; row < last; row++) {
        int64_t i = row->row;
        if (prefetches) prefetch_ahead(row, ROWS_AHEAD_BYTES);
        const real *block = (const real *)s->values + row->first_value;
        const int32_t *end = columns + row->length;
        if (i < 0) {
            real sum = sum_plain_row(columns, block, row->length, x);
            put_row(y + ~i, pairs ? 1 : alpha, sum, pairs ? 1 : beta);
            columns = end;
            continue;
        }
        quad totals[BLOCKS_MAX_SIDE], own[BLOCKS_MAX_SIDE];
#pragma GCC unroll 8
        for (int r = 0; r < side; r++) {
            real element = pairs ? x[i + r] : 0;
            totals[r] = (quad){0};
            own[r] = (quad){element, element, element, element};
            keep_first(&own[r], side);
        }
        if (!pairs && !prefetches && side <= QUAD) {
            prefetch_ahead(columns, PREFETCH_BYTES);
            prefetch_ahead(columns, PREFETCH_BYTES + 64);
            multiply_by_twos(&columns, end, &block, x, totals, side);
        }
        for (; columns < end; columns++, block += (int64_t)side * side) {
            if (prefetches) prefetch_block(block, columns[BLOCKS_COLUMNS_AHEAD], x, y, pairs, side);
            if (pairs && *columns < 0)
                multiply_block(block, x + ~*columns, totals, own, y + ~*columns, true, side);
            else
                multiply_block(block, x + *columns, totals, NULL, NULL, false, side);
        }
#pragma GCC unroll 8
        for (int r = 0; r < side; r++) {
            real sum = sum_across(&totals[r], side);
            put_row(y + i + r, pairs ? 1 : alpha, sum, pairs ? 1 : beta);
            keep_floats_apart();
        }
    }
}

/* Its rows' spare elements meet the padding of x and of `own`, which is 0. */
ALWAYS_INLINE void multiply_padded_block(const real *block, const real *x, quad *totals,
                                         const quad *own, real *mirrored, bool is_pair) {
    quad factors, entries, sums;
    for (size_t line = 0; line < sizeof(real) * PADDED_SIDE * PADDED_SIDE; line += 64)
        prefetch_ahead(block, PREFETCH_BYTES + line);
    quad_load_once(&factors, x);
    if (is_pair) memcpy(&sums, mirrored, sizeof sums);
    for (int64_t r = 0; r < PADDED_SIDE; r++) {
        quad_load_once(&entries, block + r * PADDED_SIDE);
        quad_add_product(&totals[r], &entries, &factors);
        if (is_pair) quad_add_product(&sums, &entries, &own[r]);
    }
    if (is_pair) memcpy(mirrored, &sums, sizeof sums);
}

/* Adds A x to the sums, where both vectors are the plan's own, and padded. */
static void multiply_padded_part(const struct blocks_state *s, int part) {
    const struct block_row *row = s->rows + s->starts[part].row;
    const int32_t *columns = s->columns + s->starts[part].column;
    const real *x = s->x, *values = s->values;
    real *sums = s->sums;
    for (const struct block_row *last = s->rows + s->ends[part].row; row < last; row++) {
        const int64_t i = row->row;
        const real *block = values + row->first_value;
        const int32_t *end = columns + row->length;
        if (i < 0) {
            sums[~i] += sum_plain_row(columns, block, row->length, x);
            columns = end;
            continue;
        }
        prefetch_ahead(row, ROWS_AHEAD_BYTES);
        prefetch_ahead(columns, ROWS_AHEAD_BYTES);
        quad totals[QUAD] = {{0}}, own[PADDED_SIDE], across, node;
        for (int r = 0; r < PADDED_SIDE; r++) {
            own[r] = (quad){x[i + r], x[i + r], x[i + r], x[i + r]};
            keep_first(&own[r], PADDED_SIDE);
        }
        for (; columns < end; columns++, block += (int64_t)PADDED_SIDE * PADDED_SIDE) {
            const int64_t column = *columns;
            if (__builtin_expect(column < 0, true))
                multiply_padded_block(block, x + ~column, totals, own, sums + ~column, true);
            else
                multiply_padded_block(block, x + column, totals, NULL, NULL, false);
        }
        for (int r = 0; r < PADDED_SIDE; r++) keep_first(&totals[r], PADDED_SIDE);
        quad_sum_each(&across, totals);
        memcpy(&node, sums + i, sizeof node);
        node += across;
        memcpy(sums + i, &node, sizeof node);
    }
}

ALWAYS_INLINE void multiply_part(const struct blocks_state *s, const struct operands *operands,
                                 int part, bool pairs) {
    if (s->side == 2) multiply_rows(s, operands, part, pairs, 2);
    if (s->side == 3) multiply_rows(s, operands, part, pairs, 3);
    if (s->side == 4) multiply_rows(s, operands, part, pairs, 4);
    if (s->side == 5) multiply_rows(s, operands, part, pairs, 5);
    if (s->side == 6) multiply_rows(s, operands, part, pairs, 6);
    if (s->side == 7) multiply_rows(s, operands, part, pairs, 7);
    if (s->side == 8) multiply_rows(s, operands, part, pairs, 8);
}

void VARIANT(blocks_loop)(const void *state, const struct operands *operands, int part,
                          int worker) {
    (void)worker;
    const struct blocks_state *s = state;
    if (s->width > s->side) {
        int64_t first = s->first_row[part] / PADDED_SIDE;
        int64_t nodes = divide_up(s->first_row[part + 1], PADDED_SIDE) - first;
        memset((real *)s->sums + first * PADDED_WIDTH, 0, nodes * sizeof(quad));
        multiply_padded_part(s, part);
        return;
    }
    if (!s->has_pairs) {
        multiply_part(s, operands, part, false);
        return;
    }
    const real alpha = (real)operands->alpha, beta = (real)operands->beta;
    int64_t first = s->first_row[part], count = s->first_row[part + 1] - first;
    real *y = operands->y, *sums = beta == 0 ? y : s->sums;
    memset(sums + first, 0, count * sizeof *sums);
    multiply_part(s, &(struct operands){.x = operands->x, .y = sums}, part, true);
    if (alpha != 1 || beta != 0) put_rows(y + first, alpha, sums + first, beta, count);
}
