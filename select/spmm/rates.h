/* SpMM's selector. A candidate's time is a sum of kinds of work, each times a rate that was fitted
 * to timings. docs/spmm.md gives the file's format. */
#pragma once

#include "select/spmm/survey.h"

/* A vector is LANES columns, and a line is 64 bytes. */
enum work {
    WORK_PASSES,
    WORK_ENTRIES,
    WORK_ENTRY_VECTORS,
    WORK_TILE_COLUMNS,
    WORK_TILE_COLUMN_VECTORS,
    WORK_TILE_VALUE_VECTORS,
    WORK_RUNS,
    WORK_UNEVEN_RUNS,
    WORK_STAGED_VECTORS,
    WORK_MATRIX_LINES,
    WORK_LINES_PAST_L1,
    WORK_LINES_PAST_L2,
    WORK_LINES_PAST_SHARE_OF_L3,
    WORK_LINES_PAST_L3,
    WORK_JUMPS_PAST_L2,
    WORK_JUMPS_PAST_L3,
    WORK_PREFETCHED_JUMPS_PAST_L3,
    WORK_PREFETCHES,
    WORK_Y_LINES,
    WORK_Y_LINES_PAST_L3,
    WORK_Y_LINES_STREAMED,
    WORK_Y_JUMPS,
    WORK_COPIED_LINES,
    WORK_COPIED_LINES_PAST_L3,
    WORK_TRANSPOSED_LINES,
    WORK_SCATTERED_ELEMENTS,
    WORK_KINDS
};

struct rates {
    char id[MODEL_ID_LENGTH];
    double ns[WORK_KINDS];  /* for one thread */
    double load_ns[2];      /* for each step of the merge path, by kernel */
    struct machine machine; /* that was timed; with no threads if none was */
};

/* With a NULL folder, those that came with the command. A GPU's follow from its bandwidth. */
bool rates_load(const char *folder, const struct machine *machine, struct rates *rates);
/* Sets the id. `origin` says how they were made. */
bool rates_save(const char *folder, struct rates *rates, json_t *origin);

/* Fills one thread's share of each kind of work, and sets the candidate's bytes. */
bool count_work(struct survey *survey, struct candidate *candidate, double *work);
double rates_seconds(const struct rates *rates, const double *work);
/* In percent: how full a tile of the greatest height must be to cost what its entries would. */
int rates_density(const struct rates *rates, const struct survey *survey,
                  const struct candidate *candidate);
