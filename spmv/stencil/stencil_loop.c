#include "kernel/wide.h"
#include "spmv/stencil/stencil.h"

enum { PREFETCH_BYTES = 2048, CHAINS = 4 };

static inline void sum_by_row(struct stencil_run run, const int32_t *columns, const real *values,
                              const real *x, real *sums) {
    for (int row = 0; row < run.rows; row++, values += run.length) {
        real even = 0, odd = 0;
        int32_t k = 0;
        for (; k + 1 < run.length; k += 2) {
            even += values[k] * x[columns[k] + row];
            odd += values[k + 1] * x[columns[k + 1] + row];
        }
        if (k < run.length) even += values[k] * x[columns[k] + row];
        sums[row] = even + odd;
    }
}

/* With nothing to stream, the additions set the pace, so several vectors go at once. Returns the
 * first row that is not done. */
ALWAYS_INLINE int sum_constant_groups(struct stencil_run run, const int32_t *columns,
                                      const real *values, const real *x, real *sums, int row,
                                      int chains) {
    for (; row + chains * WIDE_LANES <= run.rows; row += chains * WIDE_LANES) {
        wide sum[CHAINS];
        for (int i = 0; i < chains; i++) sum[i] = wide_broadcast(0);
        for (int32_t k = 0; k < run.length; k++) {
            wide value = wide_broadcast(values[k]);
            for (int64_t i = 0; i < chains; i++)
                sum[i] = wide_fma(value, wide_load(x + row + columns[k] + i * WIDE_LANES), sum[i]);
        }
        for (int64_t i = 0; i < chains; i++) {
            if (run.length > 0)
                prefetch_ahead(x + row + columns[run.length - 1] + i * WIDE_LANES, PREFETCH_BYTES);
            wide_store(sums + row + i * WIDE_LANES, sum[i]);
        }
    }
    return row;
}

/* `row` is a multiple of LANES. */
ALWAYS_INLINE lanes slot_values(struct stencil_run run, const real *values, int64_t row, int64_t k,
                                enum run_values kind) {
    int64_t n = run.length, slot = row * n + k * LANES;
    if (kind == RUN_CONSTANT) return lanes_broadcast(values[k]);
    if (kind == RUN_TRIMMED) {
        const char *bytes = (const char *)(values + n) + slot * (sizeof(real) - 1);
        prefetch_ahead(bytes, PREFETCH_BYTES);
        return lanes_load_trimmed(bytes, values[k]);
    }
    prefetch_ahead(values, slot * sizeof(real) + PREFETCH_BYTES + LANES * n * sizeof(real));
    if (kind == RUN_BY_SLOT) return lanes_load(values + slot);
    const real *v = values + run_group_start(run, row) * n + k;
    return lanes_of(v[0], v[n], v[2 * n], v[3 * n], v[4 * n], v[5 * n], v[6 * n], v[7 * n]);
}

ALWAYS_INLINE void sum_groups(struct stencil_run run, const int32_t *columns, const real *values,
                              const real *x, real *sums, enum run_values kind) {
    int row = 0;
    if (kind == RUN_CONSTANT) {
        row = sum_constant_groups(run, columns, values, x, sums, row, CHAINS);
        row = sum_constant_groups(run, columns, values, x, sums, row, CHAINS / 2);
    }
    for (; row < run.rows; row += LANES) {
        int64_t start = run_group_start(run, row);
        lanes sum = lanes_broadcast(0);
        if (run.length > 0) prefetch_ahead(x + start + columns[run.length - 1], PREFETCH_BYTES);
        for (int32_t k = 0; k < run.length; k++)
            sum = lanes_fma(slot_values(run, values, row, k, kind),
                            lanes_load(x + start + columns[k]), sum);
        lanes_store(sums + start, sum);
    }
}

ALWAYS_INLINE void sum_run(struct stencil_run run, const int32_t *columns, const real *values,
                           const real *x, real *sums) {
    if (run.rows < LANES)
        sum_by_row(run, columns, values, x, sums);
    else if (run.values == RUN_CONSTANT)
        sum_groups(run, columns, values, x, sums, RUN_CONSTANT);
    else if (run.values == RUN_BY_ROW)
        sum_groups(run, columns, values, x, sums, RUN_BY_ROW);
    else if (run.values == RUN_BY_SLOT)
        sum_groups(run, columns, values, x, sums, RUN_BY_SLOT);
    else
        sum_groups(run, columns, values, x, sums, RUN_TRIMMED);
}

void VARIANT(stencil_loop)(const void *state, const struct operands *operands, int part,
                           int worker) {
    (void)worker;
    const struct stencil_state *s = state;
    const real alpha = (real)operands->alpha, beta = (real)operands->beta;
    const int32_t *columns = s->columns + s->starts[part].column;
    const char *values = s->values + s->starts[part].value;
    real *y = (real *)operands->y + s->first_row[part],
         sums[STENCIL_LONGEST_RUN + 2 * LINE_REALS] = {0};
    int64_t held = 0;
    for (int64_t i = s->starts[part].run, end = s->starts[part + 1].run; i < end; i++) {
        struct stencil_run run = s->runs[i];
        sum_run(run, columns, (const real *)values, operands->x, sums + held);
        columns += run.length;
        values += run_value_bytes(run, sizeof(real));
        held += run.rows;
        if (held < LINE_REALS) continue;
        /* The sums past the last whole cache line of y wait for the next run. */
        uintptr_t start = beta == 0 ? (uintptr_t)y / sizeof(real) : 0;
        int64_t ready = held - (int64_t)((start + held) % LINE_REALS);
        put_block(y, alpha, sums, beta, ready, s->streams_y);
        memmove(sums, sums + ready, LINE_REALS * sizeof *sums);
        y += ready;
        held -= ready;
    }
    put_rows(y, alpha, sums, beta, held);
    if (s->streams_y) lanes_fence();
}
