/* Building a cached plan, and judging when that will pay. Those that give text return the fallback
 * reason, or NULL once the plan is ready. */
#pragma once

#include "shim/cached_plan.h"

#define GPU_UNREADABLE "the GPU's arrays cannot be read"
#define NO_RUNTIME "liblartune.so cannot be opened from the shim's folder"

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

/* The rest are the steps of a load, for shim/learning.c. */

lartune_options cached_options(const struct cached_plan *cached, const struct host_view *view);
/* Above 1 where the runtime builds a product straight from blocks, which is quicker than
 * assembling them. */
int view_unassembled_side(const struct host_view *view);
/* view_whole_matrix, unless the runtime takes the blocks. */
const char *view_for_plan(const struct host_view *view, lartune_csr *csr, void **memory);
/* Notes what later calls are compared with. Returns the fallback reason, or NULL. */
const char *cached_bind_to_view(struct cached_plan *cached, const struct host_view *view);
void cached_note_load(struct cached_plan *cached, bool refreshes, double seconds);
/* The plan is to be timed and raced afresh. */
void cached_forget_speed(struct cached_plan *cached);
/* Its plans now hold so much. */
void cached_hold_bytes(struct cached_plan *cached, int64_t bytes);
