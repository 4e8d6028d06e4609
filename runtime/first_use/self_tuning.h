/* A public plan that tunes on use. It keeps the matrix for a learner, whose plans take its calls.
 */
#pragma once

#include "runtime/plan.h"

/* The matrix as it is applied, so transposed if the problem is. */
struct kept_matrix {
    struct csr a;
    struct pool pool;
};

struct self_tuning {
    struct learner *learner;
    struct kept_matrix kept;
    bool borrows; /* the caller's arrays outlast their use */
};

/* In place of building the plan. It may take the arrays of `a` and of plan->built. */
bool self_tuning_start(lartune_plan *plan, plan_input *a, const lartune_options *options);
void self_tuning_release(struct self_tuning *self);

/* These three are called under the plan's lock. The second is like plan_update. */
bool self_tuning_apply(lartune_plan *plan, const struct operands *operands);
bool self_tuning_update(lartune_plan *plan, plan_input *a, struct built *built);
bool self_tuning_save(lartune_plan *plan, const char *path);
