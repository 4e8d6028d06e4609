/* For the sweeps' *_loop.c files: what a pass does with one row, once it has the row's own sum. */
#pragma once

#include "kernel/real.h"
#include "sweep/pass.h"

/* A pass in the loop's own type. As a local copy it stays in registers. */
struct update {
    const real *b;
    real *x, *sums;
    real b_scale, keep, gain;
    bool keeps, only_sums;
};

ALWAYS_INLINE struct update update_of(const struct pass *p) {
    return (struct update){p->b,          p->x,          p->sums,      (real)p->b_scale,
                           (real)p->keep, (real)p->gain, p->keep != 0, p->only_sums};
}

/* What the pivot is applied to. */
ALWAYS_INLINE real take_remainder(const struct update *u, int64_t row, real own) {
    real remainder = u->b ? u->b_scale * u->b[row] + own : own;
    if (!u->sums) return remainder;
    remainder += u->sums[row];
    u->sums[row] = own;
    return remainder;
}

ALWAYS_INLINE real put_unknown(const struct update *u, int64_t row, real change) {
    return u->x[row] = u->keeps ? u->keep * u->x[row] + change : change;
}

ALWAYS_INLINE void update_row(const struct update *u, int64_t row, real own, real pivot) {
    if (u->sums && u->only_sums)
        u->sums[row] = own;
    else
        put_unknown(u, row, u->gain * pivot * take_remainder(u, row, own));
}

/* The new unknowns of LANES rows. `scale` is the gain times their pivots. It writes nothing. */
ALWAYS_INLINE lanes updated_lanes(const struct update *u, int64_t row, lanes own, lanes scale) {
    if (u->b) own = lanes_fma(lanes_broadcast(u->b_scale), lanes_load(u->b + row), own);
    if (u->sums) own = lanes_add(own, lanes_load(u->sums + row));
    lanes change = lanes_multiply(scale, own);
    return u->keeps ? lanes_fma(lanes_broadcast(u->keep), lanes_load(u->x + row), change) : change;
}
