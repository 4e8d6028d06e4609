/* Piecewise DIA: runs of consecutive rows that lie on the same diagonals. A run stores only its
 * first row's columns, so x is read by plain vector loads. Its rows are taken LANES at a time, and
 * the last group overlaps the one before it in place of padding. */
#pragma once

#include "kernel/lanes/count.h"
#include "kernel/parts.h"

enum { STENCIL_LONGEST_RUN = 512 };

/* What a run has in the value stream. A slot is one diagonal of one group of rows. */
enum run_values {
    RUN_CONSTANT, /* the first row's, which every row shares */
    RUN_BY_ROW,   /* all of them, as in CSR; for a live plan, and for fewer than LANES rows */
    RUN_BY_SLOT,  /* LANES for each slot */
    /* Each diagonal's least bit pattern, and then for each slot LANES differences from it, each a
     * byte shorter than a real. Doubles of one sign fit if they lie within a factor of 65,536. */
    RUN_TRIMMED,
};

struct stencil_run {
    int32_t length; /* of each row */
    uint16_t rows, values;
};

/* Positions in the three streams: in runs, columns and bytes. */
struct stencil_cursor {
    int64_t run, column, value;
    int64_t by_row; /* the entries passed that are stored so; only for estimates */
};

struct stencil_state {
    struct parallel_loop parallel;
    bool streams_y;
    int32_t *first_row;            /* parts + 1 */
    struct stencil_cursor *starts; /* parts + 1 */
    struct stencil_run *runs;
    int32_t *columns;
    const char *values; /* the caller's, in a live plan */
};

static inline int64_t run_value_bytes(struct stencil_run run, int64_t real_size) {
    int64_t groups = (run.rows + LANES - 1) / LANES;
    return run.length * (run.values == RUN_CONSTANT ? real_size
                         : run.values == RUN_BY_ROW ? real_size * run.rows
                         : run.values == RUN_BY_SLOT
                             ? real_size * groups * LANES
                             : real_size + (real_size - 1) * groups * LANES);
}

/* The first row of the group that covers `row`, a multiple of LANES. */
static inline int64_t run_group_start(struct stencil_run run, int64_t row) {
    return row + LANES <= run.rows ? row : run.rows - LANES;
}

struct stencil_encoder {
    const struct csr *a;
    bool live, trims;
    const struct stencil_state *s; /* NULL only measures */
};

/* Encodes rows [first, last) at the cursor, and advances it. */
void stencil_encode(const struct stencil_encoder *encoder, int32_t first, int32_t last,
                    struct stencil_cursor *cursor);

part_loop WIDE_LOOP_VARIANTS(stencil_loop);
