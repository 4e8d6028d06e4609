/* For several fields on a grid. A node is `side` rows, and a run is consecutive nodes whose columns
 * each lie `side` further on. A slot is one entry of each node of a run. It stores a value for each
 * node, or one for all, or none if all are 0, as most are between fields that are not coupled.
 *
 * The stretches of x that a run reads are first dealt into planes, one for each field, so that a
 * slot is read by vector loads. Slots of zeros are multiplied only if those hold an Inf or a NaN.
 * The nodes are taken LANES at a time, and the last group overlaps the one before it. */
#pragma once

#include "kernel/lanes/count.h"
#include "kernel/parts.h"

enum { FIELDS_MAX_SIDE = 8, FIELDS_LONGEST_RUN = 12 * LANES, FIELDS_PLANES_LENGTH = 8192 };

enum slot_kind { SLOT_VARYING, SLOT_CONSTANT, SLOT_ZERO, SLOT_KINDS };

/* In the stream of words, a run is this, its stretches, and each slot's place in the planes, by
 * kind and then by row. Its values are the constant slots', and then the varying ones', by group
 * and then by row. A row that is in no run is the complement of its length, and its columns. */
struct field_run {
    int32_t nodes, stretches;
    int32_t slots[]; /* SLOT_KINDS x side counts */
};

/* Element i goes to place i / side of plane i % side. Its planes follow the last stretch's. */
struct stretch {
    int32_t first, length;
};

static inline int32_t plane_length(struct stretch stretch, int side) {
    return (stretch.length + side - 1) / side;
}

static inline int group_start(int nodes, int group) {
    return (group + 1) * LANES <= nodes ? group * LANES : nodes - LANES;
}

/* Positions in the two streams. */
struct fields_cursor {
    int64_t word, value;
};

struct fields_state {
    struct parallel_loop parallel;
    int32_t side;
    bool streams_y;
    int32_t *first_row;                  /* parts + 1 */
    struct fields_cursor *starts, *ends; /* parts */
    int32_t *words;
    void *values;
    void *planes; /* workers x FIELDS_PLANES_LENGTH; scratch */
};

/* Of some rows: the size of their streams, and their entries that are in runs and are dropped. */
struct fields_tally {
    struct fields_cursor at;
    int64_t in_runs, zeros;
};

/* Whether the row's columns are those of the row `side` before it, plus `side`. */
bool row_follows(const struct csr *a, int32_t row, int side);
/* Encodes rows [first, last) at the tally's cursor, and adds them to it. With no streams in the
 * state, it only counts. */
void fields_encode(const struct csr *a, const struct fields_state *s, int32_t first, int32_t last,
                   struct fields_tally *tally);

part_loop LOOP_VARIANTS(fields_loop);
