/* Rewriting as a decision process, after "Reinforcement Learning-Guided Graph
 * Transformations for SpTRSV Optimization". An action names a source level. Its cheapest row then
 * moves to a target that a fixed rule picks.
 *
 * Sources come from one span of levels at a time, so that a step's cost, and the policy, do not
 * depend on the matrix's size. */
#pragma once

#include "select/sptrsv/graph.h"

enum { SPAN = 64, LEVEL_FEATURES = 6, GLOBAL_FEATURES = 9 };

struct observation {
    float levels[SPAN][LEVEL_FEATURES];
    float globals[GLOBAL_FEATURES];
    bool allowed[SPAN];
};

struct level_memory {
    float source_affinity, target_affinity;
    int32_t first_rows;  /* when it was last taken up as a source */
    int32_t first_touch; /* the step of that, or 0 */
};

struct environment {
    struct level_graph graph;
    struct level_memory *memory; /* by level */
    double thin_cost, mean_rows, first_cost_cv, first_rows_cv;
    int32_t first, end; /* the span */
    int32_t first_thin; /* its thin levels, on entering */
    int32_t steps, last_collapse, last_source;
};

bool environment_open(struct environment *e, const struct triangle *t, double thin,
                      struct pool *pool);
void environment_enter(struct environment *e, int32_t first_level);
/* False once the span is finished. */
bool environment_observe(const struct environment *e, struct observation *observation);
/* The action is an allowed level's place in the span. Returns the reward. */
double environment_step(struct environment *e, int action);
