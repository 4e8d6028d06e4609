/* New values for a plan. The first update lays a CPU copy out so that later ones only write them.
 */
#include <string.h>

#include "matrix/block_csr.h"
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

/* Tags are never compressed, so this is known before they are built on. */
static bool is_too_compact(const lartune_plan *plan) {
    double least = (double)plan->nnz * (double)value_size(plan->shape.type) /
                   (plan->kernel->stores_pairs_once ? 2 : 1);
    return least > MOST_GROWTH * (double)plan->built.product.pool.bytes;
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

struct new_values {
    const struct refresh *refresh;
    const struct csr *a;
};

static void write_alone(const void *data) {
    const struct new_values *v = data;
    refresh_write_alone(v->refresh, v->a);
}

static bool refresh_in_place(const struct built *built, const struct csr *a) {
    if (!built->is_refreshable || !refresh_fits(&built->refresh, a)) return false;
    struct change change = {.redo = write_alone, .data = &(struct new_values){&built->refresh, a}};
    change_begin(&change);
    refresh_write(&built->refresh, a);
    change_end(&change);
    return true;
}

struct new_layout {
    lartune_plan *plan;
    const struct built *built;
    bool changes_refusal; /* if not, the description is left alone, since a thread may read it */
};

static void install(const void *data) {
    const struct new_layout *layout = data;
    layout->plan->built = *layout->built;
    if (layout->changes_refusal) plan_describe_refusal(layout->plan);
}

static void exchange(lartune_plan *plan, struct built *built) {
    struct built old = plan->built;
    struct new_layout layout = {plan, built, strcmp(old.refusal, built->refusal) != 0};
    struct change change = {.redo = install, .data = &layout};
    change_begin(&change);
    install(change.data);
    change_end(&change);
    *built = old;
}

void plan_shed_layout(lartune_plan *plan) {
    if (plan->built.is_refreshable) return;
    size_t bytes = plan->built.product.pool.bytes; /* which the update compares with */
    product_release(&plan->built.product);
    plan->built.product.pool.bytes = bytes;
}

bool plan_update(lartune_plan *plan, plan_input *a, struct built *built) {
    if (!plan->kernel->rebuilds_cheaply && !plan->shape.on_gpu && !csr_expand(&a->host, &a->pool))
        return false;
    if (refresh_in_place(&plan->built, &a->host)) return true;
    bool may_refresh = plan->machine.target == LARTUNE_TARGET_CPU && !plan->setup.live &&
                       !plan->always_rebuilds && plan->operation->can_be_refreshed &&
                       !plan->kernel->rebuilds_cheaply && !is_too_compact(plan);
    if (!may_refresh || !build_refreshable(plan, &a->host, built)) {
        if (!plan_build(plan, &plan->setup, a, built)) return false;
        plan->always_rebuilds = true;
    }
    exchange(plan, built);
    return true;
}
