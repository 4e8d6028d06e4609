/* Finds the runs of rows, chooses how each stores its values, and writes the streams. */
#include <string.h>

#include "core/inline.h"
#include "core/numeric.h"
#include "spmv/stencil/stencil.h"

static bool follows(const struct csr *a, int32_t row) {
    int32_t length = csr_row_length(a, row), differences = 0;
    if (length != csr_row_length(a, row - 1)) return false;
    const int32_t *columns = a->indices + a->offsets[row];
    for (int32_t k = 0; k < length; k++) differences |= columns[k] ^ (columns[k - length] + 1);
    return differences == 0;
}

static bool repeats_values(const struct csr *a, int32_t row) {
    size_t size = value_size(a->type), bytes = csr_row_length(a, row) * size;
    const char *values = (const char *)a->values + a->offsets[row] * size;
    return memcmp(values, values - bytes, bytes) == 0;
}

static uint64_t bits_at(const struct csr *a, int64_t k) {
    uint64_t bits = 0;
    if (a->type == LARTUNE_F64)
        memcpy(&bits, (const double *)a->values + k, sizeof(double));
    else
        memcpy(&bits, (const float *)a->values + k, sizeof(float));
    return bits;
}

/* Finds the least bit pattern on the diagonal from entry k. False if the rest are too far off. */
static bool least_bits(const struct csr *a, struct stencil_run run, int64_t k, uint64_t *least) {
    uint64_t low = UINT64_MAX, high = 0;
    for (int row = 0; row < run.rows; row++, k += run.length) {
        uint64_t bits = bits_at(a, k);
        low = bits < low ? bits : low;
        high = bits > high ? bits : high;
    }
    *least = low;
    return (high - low) >> 8 * (value_size(a->type) - 1) == 0;
}

/* A stretch of equal rows becomes a run of its own, once it is long enough to repay that. */
static struct stencil_run find_run(const struct stencil_encoder *e, int32_t first, int32_t last) {
    const struct csr *a = e->a;
    int rows = 1, equal = 1;
    for (; rows < min64(last - first, STENCIL_LONGEST_RUN) && follows(a, first + rows); rows++) {
        bool repeats = !e->live && repeats_values(a, first + rows);
        if (!repeats && equal == rows && rows >= LANES) break;
        if (equal == 2 * LANES && equal < rows) {
            rows -= equal;
            equal = 1;
            break;
        }
        equal = repeats ? equal + 1 : 1;
    }
    struct stencil_run run = {csr_row_length(a, first), (uint16_t)rows, RUN_BY_ROW};
    if (e->live || rows < LANES) return run;
    run.values = equal == rows ? RUN_CONSTANT : e->trims ? RUN_TRIMMED : RUN_BY_SLOT;
    for (int32_t k = 0; run.values == RUN_TRIMMED && k < run.length; k++)
        if (!least_bits(a, run, a->offsets[first] + k, &(uint64_t){0})) run.values = RUN_BY_SLOT;
    return run;
}

ALWAYS_INLINE void write_slots(const struct csr *a, struct stencil_run run, int64_t first,
                               char *values, size_t size) {
    bool trimmed = run.values == RUN_TRIMMED;
    size_t width = trimmed ? size - 1 : size;
    for (int64_t k = 0; k < run.length; k++) {
        uint64_t least = 0;
        if (trimmed) least_bits(a, run, first + k, &least);
        if (trimmed) memcpy(values + k * size, &least, size);
        char *slot = values + (trimmed ? run.length * size : 0) + k * LANES * width;
        for (int row = 0; row < run.rows; row += LANES, slot += width * LANES * run.length) {
            for (int lane = 0; lane < LANES; lane++) {
                int64_t at = first + (run_group_start(run, row) + lane) * run.length + k;
                uint64_t bits = bits_at(a, at) - least;
                if (trimmed)
                    memcpy(slot + lane * width, &bits, size - 1);
                else
                    memcpy(slot + lane * width, &bits, size);
            }
        }
    }
}

static void write_values(const struct csr *a, struct stencil_run run, int64_t first, char *values) {
    int64_t size = (int64_t)value_size(a->type);
    if (run.values <= RUN_BY_ROW)
        memcpy(values, (const char *)a->values + first * size, run_value_bytes(run, size));
    else if (a->type == LARTUNE_F64)
        write_slots(a, run, first, values, sizeof(double));
    else
        write_slots(a, run, first, values, sizeof(float));
}

void stencil_encode(const struct stencil_encoder *e, int32_t first, int32_t last,
                    struct stencil_cursor *cursor) {
    const struct csr *a = e->a;
    while (first < last) {
        struct stencil_run run = find_run(e, first, last);
        if (e->s) {
            e->s->runs[cursor->run] = run;
            memcpy(e->s->columns + cursor->column, a->indices + a->offsets[first],
                   run.length * sizeof *a->indices);
            if (!e->live)
                write_values(a, run, a->offsets[first], (char *)e->s->values + cursor->value);
        }
        cursor->run++;
        cursor->by_row += run.values == RUN_BY_ROW ? (int64_t)run.rows * run.length : 0;
        cursor->column += run.length;
        cursor->value += run_value_bytes(run, (int64_t)value_size(a->type));
        first += run.rows;
    }
}
