/* The shim's side of tuning on first use. A cached plan that has a learner leaves it to say when to
 * build, and what. The check against the library and the race stay the shim's. */
#pragma once

#include "shim/cached_plan.h"

/* For a matrix that has no plan. Returns the fallback reason, or NULL once one is ready. */
const char *learning_start_plan(struct cached_plan *cached, const struct host_view *view);

/* The rest do nothing for a cached plan that has no learner. */

/* For one that has a current plan: gives it a challenger if it is time. Returns as above. */
const char *learning_challenge(struct cached_plan *cached, const struct host_view *view);
/* Takes the time of a whole call. It may change the plan. */
void learning_record(struct cached_plan *cached, enum racer racer, const struct operands *operands,
                     double seconds);
/* For new values: when they are announced, and when the plan has taken them. */
void learning_see_change(struct cached_plan *cached);
void learning_see_refresh(struct cached_plan *cached);
/* Destroys the plans. With a share above 0, the present one has lost to the library so. */
void learning_drop(struct cached_plan *cached, double lost_share);
/* These store the history: at the end of the matrix, and at the end of the process. */
void learning_end(struct cached_plan *cached);
void learning_save(struct cached_plan *cached);
