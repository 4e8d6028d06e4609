#include "spmv/real.h"
#include "sptrsv/plain.h"

ALWAYS_INLINE void solve_copy(const struct plain_state *s, const struct operands *o, bool upper) {
    const real alpha = (real)o->alpha, *b = o->x, *values = s->values, *diagonal = s->diagonal;
    const int32_t *indices = s->indices, *lengths = s->lengths;
    real *x = o->y;
    for (int64_t place = 0, k = 0, rows = s->rows; place < rows; place++) {
        int64_t row = upper ? rows - 1 - place : place;
        real sum = alpha * b[row];
        for (int64_t end = k + lengths[place]; k < end; k++) sum -= values[k] * x[indices[k]];
        x[row] = sum / diagonal[place];
    }
}

/* An upper triangle is read backwards, so that a sorted row has its nearest entry last. */
ALWAYS_INLINE void solve_live(const struct plain_state *s, const struct operands *o, bool upper) {
    const real alpha = (real)o->alpha, *b = o->x, *values = s->values;
    real *x = o->y;
    int64_t step = upper ? -1 : 1, k = upper ? s->nnz - 1 : 0;
    for (int32_t place = 0; place < s->rows; place++) {
        int32_t row = upper ? s->rows - 1 - place : place;
        real sum = alpha * b[row], diagonal = 0;
        for (int64_t end = k + step * s->lengths[row]; k != end; k += step) {
            int32_t column = s->indices[k];
            if (upper ? column > row : column < row)
                sum -= values[k] * x[column];
            else if (column == row)
                diagonal += values[k];
        }
        if (diagonal == 0 && !s->form.unit_diagonal) *o->zero_row = row;
        x[row] = s->form.unit_diagonal ? sum : sum / diagonal;
    }
}

void VARIANT(plain_loop)(const void *state, const struct operands *operands, int part, int worker) {
    (void)part, (void)worker;
    const struct plain_state *s = state;
    bool upper = s->form.triangle == LARTUNE_TRIANGLE_UPPER;
    if (s->diagonal && upper)
        solve_copy(s, operands, true);
    else if (s->diagonal)
        solve_copy(s, operands, false);
    else if (upper)
        solve_live(s, operands, true);
    else
        solve_live(s, operands, false);
}
