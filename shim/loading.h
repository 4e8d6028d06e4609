/* Building a cached plan, and judging when that will pay. Those that give text return the fallback
 * reason, or NULL once the plan is ready. */
#pragma once

#include "shim/cached_plan.h"

#define GPU_UNREADABLE "the GPU's arrays cannot be read"

/* Refreshing a copy checks its structure, but a live plan has nothing to refresh. */
static inline bool view_needs_hashing(const struct host_view *view) {
    return view->edits_may_restructure && view->values == LARTUNE_VALUES_LIVE;
}

/* On a CPU, whether it is time for a build or a refresh that takes so long. */
bool cached_repays(const struct cached_plan *cached, double seconds);
/* Builds the plan now, or gives it the present values. */
const char *cached_load(struct cached_plan *cached, const struct host_view *view);
/* Each builds a new plan if it is time to, or with `at_once` in any case. */
const char *cached_build_on_cpu(struct cached_plan *cached, const struct host_view *view,
                                bool at_once);
const char *cached_build_on_gpu(struct cached_plan *cached, const struct host_view *view,
                                bool at_once);
/* At its end. If it had too few calls to repay a plan, later matrices of its size wait for more. */
void cached_note_if_wasted(const struct cached_plan *cached);
void cached_destroy_plan(struct cached_plan *cached);
