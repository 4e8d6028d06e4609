/* SpMM's selector, which prices kinds of work as select/model/demand.h says. docs/spmm.md gives the
 * file's format. */
#pragma once

#include "select/spmm/profile.h"
#include "select/tune/candidate.h"

/* A vector is LANES columns, and a line is 64 bytes. An awaited line was not prefetched. */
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
    WORK_AWAITED_LINES_PAST_L1, /* from here on, a file of format 1 may lack the rate, which is then
                                   0 */
    WORK_AWAITED_LINES_PAST_L2,
    WORK_KINDS
};

_Static_assert(WORK_KINDS <= (int)MAX_TERMS, "a factor for each kind");
extern const struct terms spmm_terms;
/* Fills the whole team's nanoseconds for a unit of each kind. A GPU's are 1. */
void spmm_unit_prices(const struct machine *machine, double *ns);

struct cost_model {
    char id[MODEL_ID_LENGTH];
    double factors[MAX_TERMS];
    bool is_additive;       /* the factors were found with no stream overlapping the cores' work */
    double load_ns[2];      /* for each step of the merge path, by kernel */
    struct machine machine; /* that was timed; with no threads if none was */
};

bool cost_model_from_json(json_t *root, struct cost_model *costs);
/* Sets the id. `origin` says how they were made. */
bool cost_model_save(const char *folder, struct cost_model *costs, json_t *origin);

/* Fills each kind of work, at its price, and sets the candidate's bytes. */
bool count_work(struct locality_profile *profile, struct candidate *candidate, double *work);
struct demand cost_model_demand(const struct cost_model *costs, const double *work);
/* In percent: how full a tile of the greatest height must be to cost what its entries would. */
int cost_model_density(const struct cost_model *costs, const struct locality_profile *profile,
                       const struct candidate *candidate);
