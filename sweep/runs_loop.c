#include "sweep/row_update.h"
#include "sweep/runs.h"

enum { VALUES_AHEAD = 2048, VECTORS_AHEAD = 1024 }; /* bytes */

struct strip {
    const real *values;
    const int32_t *offsets;
    int64_t row;            /* its lowest */
    int32_t far, diagonals; /* the first leaves out the recurrence's */
    bool is_lower, has_pivots;
};

ALWAYS_INLINE lanes diagonal(struct strip s, int64_t d) {
    prefetch_ahead(s.values + d * LANES, VALUES_AHEAD);
    return lanes_load(s.values + d * LANES);
}

ALWAYS_INLINE lanes sum_diagonals(struct strip s, const real *x, int32_t diagonals) {
    lanes sum = lanes_broadcast(0);
    for (int32_t d = 0; d < diagonals; d++)
        sum = lanes_fma(diagonal(s, d), lanes_load(x + s.row + s.offsets[d]), sum);
    return sum;
}

/* x_i = known_i + factor_i x_(i - 1), in the sweep's order. Returns the last. */
ALWAYS_INLINE real recur(struct strip s, real *x, lanes known, lanes factor, real previous) {
    real knowns[LANES], factors[LANES];
    lanes_store(knowns, known);
    lanes_store(factors, factor);
    for (int step = 0; step < LANES; step++) {
        int i = s.is_lower ? step : LANES - 1 - step;
        x[s.row + i] = previous = factors[i] * previous + knowns[i];
    }
    return previous;
}

ALWAYS_INLINE real update_strip(const struct update *u, struct strip s, real previous) {
    lanes own = sum_diagonals(s, u->x, s.far), scale = lanes_broadcast(u->gain);
    uintptr_t ahead = s.is_lower ? VECTORS_AHEAD : -(uintptr_t)VECTORS_AHEAD;
    prefetch_ahead(u->x + s.row, ahead);
    if (u->b) prefetch_ahead(u->b + s.row, ahead);
    if (s.has_pivots) scale = lanes_multiply(scale, diagonal(s, s.diagonals));
    lanes known = updated_lanes(u, s.row, own, scale);
    if (s.far < s.diagonals) {
        lanes near = diagonal(s, s.far);
        previous = recur(s, u->x, known, lanes_multiply(scale, near), previous);
        if (u->sums) own = lanes_fma(near, lanes_load(u->x + s.row + s.offsets[s.far]), own);
    } else {
        lanes_store(u->x + s.row, known);
    }
    if (u->sums) lanes_store(u->sums + s.row, own);
    return previous;
}

ALWAYS_INLINE real update_lone_row(const struct update *u, struct strip s, real previous) {
    real own = 0, pivot = s.has_pivots ? s.values[s.diagonals] : 1;
    int32_t summed = u->sums ? s.diagonals : s.far;
    for (int32_t d = 0; d < summed; d++) own += s.values[d] * u->x[s.row + s.offsets[d]];
    if (summed == s.diagonals) {
        update_row(u, s.row, own, pivot);
        return previous; /* which is not needed */
    }
    real known = u->gain * pivot * take_remainder(u, s.row, own);
    if (u->keeps) known += u->keep * u->x[s.row];
    return u->x[s.row] = u->gain * pivot * s.values[s.far] * previous + known;
}

/* `edge` is the run's first row, or in an upper side the one after its last. */
ALWAYS_INLINE void update_run(const struct update *u, struct diagonal_run run, struct strip s,
                              int64_t edge) {
    int64_t stride = run.diagonals + s.has_pivots;
    real previous = run.has_recurrence ? u->x[s.is_lower ? edge - 1 : edge] : 0;
    int done = 0;
    for (; done < run.vector_rows; done += LANES, s.values += stride * LANES) {
        s.row = s.is_lower ? edge + done : edge - done - LANES;
        if (u->only_sums)
            lanes_store(u->sums + s.row, sum_diagonals(s, u->x, s.diagonals));
        else
            previous = update_strip(u, s, previous);
    }
    for (; done < run.rows; done++, s.values += stride) {
        s.row = s.is_lower ? edge + done : edge - done - 1;
        previous = update_lone_row(u, s, previous);
    }
}

ALWAYS_INLINE void update_side(struct runs_side r, struct update u, bool is_lower) {
    int64_t edge = is_lower ? 0 : r.rows;
    for (const struct diagonal_run *run = r.runs; run < r.runs + r.count; run++) {
        struct strip s = {
            run->values,    run->offsets, 0,           run->diagonals - run->has_recurrence,
            run->diagonals, is_lower,     r.has_pivots};
        update_run(&u, *run, s, edge);
        edge += is_lower ? run->rows : -run->rows;
    }
}

/* A solve's passes are compiled without the tests for a relaxation's, which frees registers. */
void VARIANT(runs_pass)(const void *layout, const struct pass *pass) {
    const struct runs_side *r = layout;
    const struct update u = update_of(pass);
    const struct update solve = {.b = u.b, .x = u.x, .b_scale = u.b_scale, .gain = u.gain};
    bool solves = u.b && !u.sums && !u.keeps;
    if (r->side == SIDE_LOWER && solves)
        update_side(*r, solve, true);
    else if (r->side == SIDE_LOWER)
        update_side(*r, u, true);
    else if (solves)
        update_side(*r, solve, false);
    else
        update_side(*r, u, false);
}
