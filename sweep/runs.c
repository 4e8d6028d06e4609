#include "sweep/runs.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "core/inline.h"
#include "kernel/lanes/count.h"
#include "kernel/store.h"

/* A longer run is cut, so that the stretches of a grid line with constant values are equal. */
enum { MOST_RUN_ROWS = 128 };
enum { SCALAR_TERMS = 16 }; /* outside the strips, so many cost as much as starting a run */

struct builder {
    const struct splitting *s;
    enum side side;
    struct store values, offsets;
};

static int32_t row_at(const struct builder *b, int32_t step) {
    return in_sweep_order(b->side, step, b->s->a.rows);
}

static int32_t run_length(const struct builder *b, int32_t step) {
    int32_t row = row_at(b, step), rows = 1;
    struct half_row first = half_row(b->s, b->side, row);
    for (; rows < MOST_RUN_ROWS && rows < b->s->a.rows - step; rows++) {
        int32_t other = row_at(b, step + rows), differences = 0;
        struct half_row next = half_row(b->s, b->side, other);
        if (next.length != first.length) break;
        for (int32_t k = 0; k < first.length; k++)
            differences |= (next.columns[k] - first.columns[k]) ^ (other - row);
        if (differences) break;
    }
    return rows;
}

/* The recurrence multiplies its value by the pivot first, which must not leave the normal range. */
static bool can_recur(const struct builder *b, int32_t step, int32_t rows) {
    const struct csr *a = &b->s->a;
    double least = a->type == LARTUNE_F64 ? DBL_MIN : FLT_MIN;
    bool can = true;
    for (int32_t i = 0; b->s->form.has_pivots[b->side] && i < rows; i++) {
        int32_t row = row_at(b, step + i);
        struct half_row h = half_row(b->s, b->side, row);
        double value = csr_value(a, h.first + in_sweep_order(b->side, h.length - 1, h.length));
        double size = fabs(value * value_get(b->s->pivots, a->type, row));
        can &= value == 0 || (size >= least && size <= 1 / least);
    }
    return can;
}

static bool write_offsets(struct builder *b, int32_t step, struct diagonal_run *run) {
    struct half_row h = half_row(b->s, b->side, row_at(b, step));
    int32_t *offsets = store_room(&b->offsets, h.length * sizeof *offsets);
    if (!offsets) return false;
    for (int32_t d = 0; d < h.length; d++)
        offsets[d] = h.columns[in_sweep_order(b->side, d, h.length)] - row_at(b, step);
    run->diagonals = h.length;
    run->has_recurrence =
        h.length > 0 && abs(offsets[h.length - 1]) == 1 && can_recur(b, step, run->rows);
    int32_t far = h.length - run->has_recurrence;
    run->vector_rows = far && abs(offsets[far - 1]) < LANES ? 0 : run->rows / LANES * LANES;
    run->offsets = store_keep(&b->offsets, h.length * sizeof *offsets);
    return true;
}

ALWAYS_INLINE void write_strips(const struct builder *b, int32_t step,
                                const struct diagonal_run *run, lartune_value_type type, void *to) {
    const struct splitting *s = b->s;
    const enum side side = b->side;
    const int64_t diagonals = run->diagonals, has_pivots = s->form.has_pivots[side];
    for (int64_t done = 0, at = 0, count = 0; done < run->rows; done += count) {
        count = done < run->vector_rows ? LANES : 1;
        int32_t lowest = row_at(b, step + (int32_t)(side == SIDE_LOWER ? done : done + count - 1));
        for (int32_t i = 0; i < count; i++) {
            int64_t first = half_row(s, side, lowest + i).first;
            for (int64_t d = 0; d < diagonals; d++)
                value_set(to, type, at + d * count + i,
                          -value_get(s->a.values, type,
                                     first + (side == SIDE_LOWER ? d : diagonals - 1 - d)));
            if (has_pivots)
                value_set(to, type, at + diagonals * count + i,
                          value_get(s->pivots, type, lowest + i));
        }
        at += (diagonals + has_pivots) * count;
    }
}

static bool write_values(struct builder *b, int32_t step, struct diagonal_run *run) {
    size_t bytes = value_size(b->s->a.type) * run->rows *
                   ((size_t)run->diagonals + b->s->form.has_pivots[b->side]);
    void *values = store_room(&b->values, bytes);
    if (!values) return false;
    if (b->s->a.type == LARTUNE_F64)
        write_strips(b, step, run, LARTUNE_F64, values);
    else
        write_strips(b, step, run, LARTUNE_F32, values);
    run->values = store_keep(&b->values, bytes);
    return true;
}

static bool lay_out(const struct side_job *job, struct laid_side *laid) {
    SCOPED_POOL(scratch);
    const struct splitting *s = job->splitting;
    struct builder *b = pool_take_zeroed(&scratch, 1, sizeof *b);
    struct runs_side r = {job->side, s->form.has_pivots[job->side], s->a.rows,
                          .runs = pool_take(&scratch, s->a.rows, sizeof *r.runs)};
    if (!b || !r.runs) return false;
    b->s = s;
    b->side = job->side;
    b->values.pool = b->offsets.pool = job->pool;
    for (int32_t step = 0; step < r.rows;) {
        struct diagonal_run *run = &r.runs[r.count++];
        run->rows = (uint8_t)run_length(b, step);
        if (!write_offsets(b, step, run) || !write_values(b, step, run)) return false;
        laid->pieces += 1 + (run->rows - run->vector_rows) * (run->diagonals + 4L) / SCALAR_TERMS;
        step += run->rows;
    }
    r.runs = pool_copy(job->pool, r.runs, r.count, sizeof *r.runs);
    laid->loop = LOOP_OF_TYPE(pass_loop, runs_pass, s->a.type, job->setup->isa);
    laid->layout = pool_copy(job->pool, &r, 1, sizeof r);
    return !job->pool->failed;
}

const struct side_format runs_format = {.takes = has_plain_pivots, .lay_out = lay_out};
