#include "sweep/row_update.h"
#include "sweep/runs.h"

enum { VALUES_AHEAD = 2048, VECTORS_AHEAD = 1024 }; /* bytes */

/* The rows from `row` to row + count. */
struct strip {
    const struct diagonal_run *run;
    const real *values;
    int64_t row;
    int count;
    bool is_lower, has_pivots;
};

ALWAYS_INLINE lanes load(const real *p, int count) {
    return count == LANES ? lanes_load(p) : lanes_load_first(p, count);
}

ALWAYS_INLINE void store(real *p, lanes a, int count) {
    if (count == LANES)
        lanes_store(p, a);
    else
        lanes_store_first(p, a, count);
}

ALWAYS_INLINE lanes diagonal(struct strip s, int64_t d) {
    prefetch_ahead(s.values + d * s.count, VALUES_AHEAD);
    return load(s.values + d * s.count, s.count);
}

ALWAYS_INLINE lanes sum_diagonals(struct strip s, const real *x, int32_t diagonals) {
    lanes sum = lanes_broadcast(0);
    for (int32_t d = 0; d < diagonals; d++)
        sum = lanes_fma(diagonal(s, d), load(x + s.row + s.run->offsets[d], s.count), sum);
    return sum;
}

/* x_i = known_i + factor_i x_(i - 1), in the sweep's order. Returns the last. */
ALWAYS_INLINE real recur(struct strip s, real *x, lanes known, lanes factors, real previous) {
    real knowns[LANES], each_factor[LANES];
    lanes_store(knowns, known);
    lanes_store(each_factor, factors);
    for (int step = 0; step < s.count; step++) {
        int i = s.is_lower ? step : s.count - 1 - step;
        x[s.row + i] = previous = each_factor[i] * previous + knowns[i];
    }
    return previous;
}

ALWAYS_INLINE real update_strip(const struct update *u, struct strip s, real previous) {
    int32_t far = s.run->diagonals - s.run->has_recurrence;
    lanes own = sum_diagonals(s, u->x, far), known = own, scale = lanes_broadcast(u->gain);
    uintptr_t ahead = s.is_lower ? VECTORS_AHEAD : -(uintptr_t)VECTORS_AHEAD;
    prefetch_ahead(u->x + s.row, ahead);
    if (u->b) {
        prefetch_ahead(u->b + s.row, ahead);
        known = lanes_fma(lanes_broadcast(u->b_scale), load(u->b + s.row, s.count), known);
    }
    if (u->sums) known = lanes_add(known, load(u->sums + s.row, s.count));
    if (s.has_pivots) scale = lanes_multiply(scale, diagonal(s, s.run->diagonals));
    known = lanes_multiply(scale, known);
    if (u->keeps) known = lanes_fma(lanes_broadcast(u->keep), load(u->x + s.row, s.count), known);
    if (s.run->has_recurrence) {
        lanes near = diagonal(s, far);
        previous = recur(s, u->x, known, lanes_multiply(scale, near), previous);
        if (u->sums) own = lanes_fma(near, load(u->x + s.row + s.run->offsets[far], s.count), own);
    } else {
        store(u->x + s.row, known, s.count);
    }
    if (u->sums) store(u->sums + s.row, own, s.count);
    return previous;
}

/* `edge` is the run's first row, or in an upper side the one after its last. */
ALWAYS_INLINE void update_run(const struct update *u, struct strip s, int64_t edge) {
    const struct diagonal_run *run = s.run;
    int64_t stride = run->diagonals + s.has_pivots;
    real previous = run->has_recurrence ? u->x[s.is_lower ? edge - 1 : edge] : 0;
    int done = 0;
    for (s.count = LANES; !u->only_sums && run->width == LANES && done + LANES <= run->rows;
         done += LANES, s.values += stride * LANES) {
        s.row = s.is_lower ? edge + done : edge - done - LANES;
        previous = update_strip(u, s, previous);
    }
    for (; done < run->rows; done += s.count, s.values += stride * s.count) {
        s.count = run->rows - done < run->width ? run->rows - done : run->width;
        s.row = s.is_lower ? edge + done : edge - done - s.count;
        if (u->only_sums)
            store(u->sums + s.row, sum_diagonals(s, u->x, run->diagonals), s.count);
        else
            previous = update_strip(u, s, previous);
    }
}

ALWAYS_INLINE void update_side(const struct runs_side *r, const struct pass *pass, bool is_lower) {
    const struct update u = update_of(pass);
    int64_t edge = is_lower ? 0 : r->rows;
    for (int32_t i = 0; i < r->count; i++) {
        const struct diagonal_run run = r->runs[i];
        update_run(&u, (struct strip){&run, run.values, 0, 0, is_lower, r->has_pivots}, edge);
        edge += is_lower ? run.rows : -run.rows;
    }
}

void VARIANT(runs_pass)(const void *layout, const struct pass *pass) {
    const struct runs_side *r = layout;
    if (r->side == SIDE_LOWER)
        update_side(r, pass, true);
    else
        update_side(r, pass, false);
}
