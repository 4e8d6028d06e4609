/* The forward sweep is computed here. The backward one is then checked row by row, on the kernel's
 * own x, so that its errors are not amplified. Those of the forward sweep may be, so each element
 * of that carries a first-order bound on its error. */
#include "select/sweep/residual.h"

#include <float.h>
#include <math.h>

enum { SLACK = 8 };

struct bounded {
    double value, error;
};

struct check {
    const struct splitting *s;
    double epsilon, tiny, huge;
    const void *b, *x;
    struct bounded *forward; /* rows */
};

/* A sum of this size may overflow in the kernel, and spoil every row that needs it. */
static struct bounded unless_huge(const struct check *c, struct bounded sum, double size) {
    return (struct bounded){sum.value, size < c->huge ? sum.error : INFINITY};
}

/* start - the side's row times the forward sweep's result, or in the upper side the kernel's x. */
static struct bounded subtract_row(const struct check *c, enum side side, int32_t row,
                                   struct bounded start) {
    const struct csr *a = &c->s->a;
    struct half_row h = half_row(c->s, side, row);
    double size = fabs(start.value);
    for (int32_t k = 0; k < h.length; k++) {
        struct bounded known = side == SIDE_LOWER
                                   ? c->forward[h.columns[k]]
                                   : (struct bounded){value_get(c->x, a->type, h.columns[k]), 0};
        double value = csr_value(a, h.first + k);
        start.value -= value * known.value;
        start.error += fabs(value) * known.error;
        size += fabs(value * known.value);
    }
    start.error += (h.length + c->s->form.block_size + 4) * (c->epsilon * size + c->tiny);
    return unless_huge(c, start, size);
}

/* Row i of the block's inverse, times the remainders. */
static struct bounded solve_row(const struct check *c, int32_t block, int32_t size, int32_t i,
                                const struct bounded *remainders) {
    const struct splitting *s = c->s;
    struct bounded solved = {0, c->tiny};
    for (int64_t j = 0, at = s->starts ? s->pivot_starts[block] : block; j < size; j++) {
        double pivot = value_get(s->pivots, s->a.type, at + j * size + i);
        solved.value += s->must_divide ? remainders[j].value / pivot : remainders[j].value * pivot;
        solved.error +=
            fabs(s->must_divide ? remainders[j].error / pivot : remainders[j].error * pivot);
    }
    return unless_huge(c, solved, solved.error / c->epsilon);
}

static bool agrees(const struct check *c, int32_t row, struct bounded expected) {
    return !isfinite(expected.error) ||
           fabs(value_get(c->x, c->s->a.type, row) - expected.value) <= SLACK * expected.error;
}

/* A relaxation's backward sweep adds to the forward one's result, and a factor's starts from it. */
static bool check_block(const struct check *c, enum side side, int32_t block) {
    const struct splitting *s = c->s;
    int32_t first = s->starts ? s->starts[block] : block;
    int32_t size = s->starts ? s->starts[block + 1] - first : 1;
    bool relaxes = s->form.has_pivots[SIDE_LOWER];
    struct bounded remainders[MAX_BLOCK_SIZE];
    for (int32_t i = 0; i < size; i++) {
        struct bounded start = {side == SIDE_LOWER ? value_get(c->b, s->a.type, first + i) : 0, 0};
        if (side == SIDE_UPPER && !relaxes) start = c->forward[first + i];
        remainders[i] = subtract_row(c, side, first + i, start);
    }
    for (int32_t i = 0; i < size; i++) {
        struct bounded *forward = &c->forward[first + i];
        struct bounded solved =
            s->form.has_pivots[side] ? solve_row(c, block, size, i, remainders) : remainders[i];
        if (side == SIDE_LOWER) *forward = solved;
        if (side == SIDE_UPPER && relaxes)
            solved = (struct bounded){solved.value + forward->value, solved.error + forward->error};
        if (side == SIDE_UPPER && !agrees(c, first + i, solved)) return false;
    }
    return true;
}

bool sweeps_are_right(const struct splitting *s, const void *b, const void *x, void *scratch) {
    bool is_double = s->a.type == LARTUNE_F64;
    struct check c = {s,
                      is_double ? DBL_EPSILON : FLT_EPSILON,
                      is_double ? DBL_MIN : FLT_MIN,
                      (is_double ? DBL_MAX : FLT_MAX) / 4,
                      b,
                      x,
                      scratch};
    for (enum side side = 0; side < SIDES; side++)
        for (int32_t step = 0; step < s->blocks; step++)
            if (!check_block(&c, side, in_sweep_order(side, step, s->blocks))) return false;
    return true;
}
