/* SpMM's kinds of work: what each demands, and its price. */
#include "select/model/prices.h"
#include "select/spmm/cost_model.h"

static const struct term list[WORK_KINDS] = {
    [WORK_PASSES] = {"passes", RESOURCE_EXTRA, 1},
    [WORK_ENTRIES] = {"entries", RESOURCE_CORE, 2},
    [WORK_ENTRY_VECTORS] = {"entry_vectors", RESOURCE_CORE, 1.5},
    [WORK_TILE_COLUMNS] = {"tile_columns", RESOURCE_CORE, 2},
    [WORK_TILE_COLUMN_VECTORS] = {"tile_column_vectors", RESOURCE_CORE, 1},
    [WORK_TILE_VALUE_VECTORS] = {"tile_value_vectors", RESOURCE_CORE, 1},
    [WORK_RUNS] = {"runs", RESOURCE_CORE, 10},
    [WORK_UNEVEN_RUNS] = {"uneven_runs", RESOURCE_CORE, 5},
    [WORK_STAGED_VECTORS] = {"staged_vectors", RESOURCE_CORE, 5},
    [WORK_MATRIX_LINES] = {"matrix_lines", RESOURCE_STREAM, 1},
    [WORK_LINES_PAST_L1] = {"lines_past_l1", RESOURCE_CORE, 1},
    [WORK_LINES_PAST_L2] = {"lines_past_l2", RESOURCE_STREAM, 1},
    [WORK_LINES_PAST_SHARE_OF_L3] = {"lines_past_share_of_l3", RESOURCE_STREAM, 0.3},
    [WORK_LINES_PAST_L3] = {"lines_past_l3", RESOURCE_STREAM, 1},
    [WORK_JUMPS_PAST_L2] = {"jumps_past_l2", RESOURCE_WAIT, 0.1},
    [WORK_JUMPS_PAST_L3] = {"jumps_past_l3", RESOURCE_WAIT, 0.3},
    [WORK_PREFETCHED_JUMPS_PAST_L3] = {"prefetched_jumps_past_l3", RESOURCE_WAIT, 0.15},
    [WORK_PREFETCHES] = {"prefetches", RESOURCE_CORE, 1},
    [WORK_Y_LINES] = {"y_lines", RESOURCE_CORE, 5},
    [WORK_Y_LINES_PAST_L3] = {"y_lines_past_l3", RESOURCE_STREAM, 1.5},
    [WORK_Y_LINES_STREAMED] = {"y_lines_streamed", RESOURCE_STREAM, 1},
    [WORK_Y_JUMPS] = {"y_jumps", RESOURCE_WAIT, 0.15},
    [WORK_COPIED_LINES] = {"copied_lines", RESOURCE_EXTRA, 15},
    [WORK_COPIED_LINES_PAST_L3] = {"copied_lines_past_l3", RESOURCE_EXTRA, 1},
    [WORK_TRANSPOSED_LINES] = {"transposed_lines", RESOURCE_EXTRA, 10},
    [WORK_SCATTERED_ELEMENTS] = {"scattered_elements", RESOURCE_EXTRA, 3},
    [WORK_AWAITED_LINES_PAST_L1] = {"awaited_lines_past_l1", RESOURCE_WAIT, 1},
    [WORK_AWAITED_LINES_PAST_L2] = {"awaited_lines_past_l2", RESOURCE_WAIT, 0.3}};

const struct terms spmm_terms = {list, WORK_KINDS};

/* The entries' worth of one thread's work that a pass begins with. */
static const double PASS_ENTRIES = 500;

void spmm_unit_prices(const struct machine *m, double *ns) {
    for (int kind = 0; kind < WORK_KINDS; kind++) ns[kind] = 1;
    if (m->target == LARTUNE_TARGET_CUDA) return;
    const struct prices p = prices_for(m, m->threads);
    const double *streamed = p.line[READ_STREAMED], *chased = p.line[READ_CHASED];
    double in_l3 = 2.0 * (double)m->l2_bytes * m->threads, in_memory = 4.0 * (double)m->l3_bytes;
    in_l3 = fmin(in_l3, (double)m->l3_bytes);
    for (int kind = 0; kind < WORK_KINDS; kind++)
        ns[kind] = list[kind].resource == RESOURCE_STREAM ? curve_at(streamed, in_memory) : p.entry;
    ns[WORK_PASSES] = p.team + PASS_ENTRIES * p.entry * p.workers;
    ns[WORK_LINES_PAST_L2] = ns[WORK_AWAITED_LINES_PAST_L2] = curve_at(streamed, in_l3);
    ns[WORK_COPIED_LINES_PAST_L3] = curve_at(streamed, in_memory);
    ns[WORK_JUMPS_PAST_L2] = curve_at(chased, in_l3);
    ns[WORK_JUMPS_PAST_L3] = ns[WORK_PREFETCHED_JUMPS_PAST_L3] = ns[WORK_Y_JUMPS] =
        curve_at(chased, in_memory);
}
