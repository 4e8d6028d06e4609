/* New values for a plan. The first update lays a CPU copy out so that later ones only write them.
 */
#include "runtime/plan.h"

/* Beyond this, compression was saving more than refreshing in place would. */
static const double MOST_GROWTH = 1.1;

void built_release(struct built *built) {
    product_release(&built->product);
    gpu_product_release(&built->gpu);
    pool_release(&built->converted);
    pool_release(&built->refresh.pool);
    *built = (struct built){0};
}

static bool build_refreshable(const lartune_plan *plan, const struct csr *a, struct built *built) {
    SCOPED_POOL(scratch);
    struct kernel_setup setup = plan->setup;
    plan_input tagged = {0};
    setup.stored = &built->refresh.stored;
    built->is_refreshable =
        refresh_tag(a, plan->kernel, &built->refresh, &scratch, &tagged.host) &&
        plan_build(plan, &setup, &tagged, built) &&
        (double)built->product.pool.bytes <= MOST_GROWTH * (double)plan->built.product.pool.bytes &&
        refresh_trace(&built->refresh, a->type) && refresh_values(&built->refresh, a);
    if (!built->is_refreshable) built_release(built);
    return built->is_refreshable;
}

bool plan_update(lartune_plan *plan, plan_input *a, struct built *built) {
    if (plan->built.is_refreshable && refresh_values(&plan->built.refresh, &a->host)) return true;
    bool may_refresh = plan->machine.target == LARTUNE_TARGET_CPU && !plan->setup.live &&
                       !plan->always_rebuilds && !plan_solves(plan);
    if (!may_refresh || !build_refreshable(plan, &a->host, built)) {
        if (!plan_build(plan, &plan->setup, a, built)) return false;
        plan->always_rebuilds = true;
    }
    struct built old = plan->built;
    plan->built = *built;
    *built = old;
    if (plan_solves(plan)) plan_describe_refusal(plan);
    return true;
}
