#include "sweep/plain.h"
#include "sweep/row_update.h"

ALWAYS_INLINE real own_sum(const struct plain_side *p, const real *x, int32_t row) {
    const real *values = p->values;
    real sum = 0;
    for (int64_t k = p->offsets[row]; k < p->offsets[row + 1]; k++)
        sum -= values[k] * x[p->columns[k]];
    return sum;
}

static void pass_by_rows(const struct plain_side *p, const struct pass *pass) {
    const struct update u = update_of(pass);
    const real *pivots = p->pivots;
    for (int32_t step = 0; step < p->blocks; step++) {
        int32_t row = in_sweep_order(p->side, step, p->blocks);
        real own = own_sum(p, u.x, row);
        if (p->must_divide && !u.only_sums)
            put_unknown(&u, row, u.gain * (take_remainder(&u, row, own) / pivots[row]));
        else
            update_row(&u, row, own, pivots ? pivots[row] : 1);
    }
}

static void pass_by_blocks(const struct plain_side *p, const struct pass *pass) {
    const struct update u = update_of(pass);
    real remainders[MAX_BLOCK_SIZE];
    for (int32_t step = 0; step < p->blocks; step++) {
        int32_t block = in_sweep_order(p->side, step, p->blocks), first = p->starts[block];
        int32_t size = p->starts[block + 1] - first;
        if (u.only_sums || !p->pivots) {
            for (int32_t row = first; row < first + size; row++)
                update_row(&u, row, own_sum(p, u.x, row), 1);
            continue;
        }
        const real *inverse = (const real *)p->pivots + p->pivot_starts[block];
        for (int32_t i = 0; i < size; i++)
            remainders[i] = take_remainder(&u, first + i, own_sum(p, u.x, first + i));
        for (int32_t i = 0; i < size; i++) {
            real solved = 0;
            for (int32_t j = 0; j < size; j++) solved += inverse[j * size + i] * remainders[j];
            put_unknown(&u, first + i, u.gain * solved);
        }
    }
}

void VARIANT(plain_pass)(const void *layout, const struct pass *pass) {
    const struct plain_side *p = layout;
    (p->starts ? pass_by_blocks : pass_by_rows)(p, pass);
}
