#include "shim/live.h"

#include <stdio.h>

#include "shim/symbols.h"

/* A handle that is made for a product or two would never repay the loading. */
enum { BUILDING_CALL = 3, SAMPLES = 16 };

static int64_t integer_at(const void *array, lartune_index_type type, int64_t i) {
    return type == LARTUNE_I32 ? ((const int32_t *)array)[i] : ((const int64_t *)array)[i];
}

static int64_t offset_at(const lartune_csr *view, int64_t row) {
    return integer_at(view->offsets, view->offset_type, row) - view->base;
}

static uint64_t sample_structure(const lartune_csr *view) {
    int64_t nnz = offset_at(view, view->rows);
    uint64_t sample = nnz;
    for (int64_t i = 0; nnz > 0 && i < SAMPLES; i++) {
        sample = sample * 1000003 + offset_at(view, (view->rows - 1) * i / (SAMPLES - 1));
        sample = sample * 1000003 +
                 integer_at(view->indices, view->index_type, (nnz - 1) * i / (SAMPLES - 1));
    }
    return sample;
}

/* The host may sort the rows in place, in calls that the shim does not see. That would move the
 * values under the plan, unless they are sorted already. */
static bool is_sorted(const lartune_csr *view) {
    for (int64_t row = 0; row < view->rows; row++)
        for (int64_t k = offset_at(view, row) + 1, end = offset_at(view, row + 1); k < end; k++)
            if (integer_at(view->indices, view->index_type, k - 1) >
                integer_at(view->indices, view->index_type, k))
                return false;
    return true;
}

/* Returns the obstacle, or NULL. */
static const char *build(struct live *live, const lartune_csr *view, int threads,
                         char *description) {
    const struct runtime *runtime = runtime_open();
    lartune_options options = {.size = sizeof options,
                               .threads = threads,
                               .values = LARTUNE_VALUES_LIVE,
                               .require_tuned = 1};
    lartune_plan *plan = NULL;
    if (!runtime) return RUNTIME_MISSING;
    if (runtime->plan_create(&plan, view, &options) != LARTUNE_OK) {
        snprintf(live->note, NOTE_LENGTH, "%s", runtime->last_error());
        return live->note;
    }
    if (!is_sorted(view)) {
        runtime->plan_destroy(plan);
        return "the values may change, and the rows are not sorted";
    }
    snprintf(description, NOTE_LENGTH, "%s", runtime->plan_description(plan));
    live->view = *view;
    live->sample = sample_structure(view);
    live->plan = plan;
    return NULL;
}

static bool is_unchanged(const struct live *live, const lartune_csr *view) {
    return view->offsets == live->view.offsets && view->indices == live->view.indices &&
           view->values == live->view.values && sample_structure(view) == live->sample;
}

lartune_plan *live_plan(struct live *live, const lartune_csr *view, int (*threads)(void),
                        char *description, const char **reason) {
    if (!live->obstacle && !live->plan && ++live->calls == BUILDING_CALL) {
        const char *obstacle = build(live, view, threads(), description);
        if (obstacle) live->obstacle = obstacle;
    }
    lartune_plan *plan = live->plan;
    if (plan && !live->obstacle && !is_unchanged(live, view))
        live->obstacle = "the structure was changed in place";
    *reason = live->obstacle;
    if (*reason) return NULL;
    *reason = "a live plan is built at the third product";
    return plan;
}

void live_end(struct live *live, const char *obstacle) {
    if (live->plan) runtime_open()->plan_destroy(live->plan);
    live->plan = NULL;
    live->obstacle = obstacle;
}
