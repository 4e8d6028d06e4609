#pragma once

#include "core/error.h"
#include "kernel/kernel.h"
#include "manifest/manifest.h"

/* No plan has been tuned for what was asked, as opposed to one that cannot be read or built. */
#define fail_untuned(...) fail_as(LARTUNE_NOT_TUNED, __VA_ARGS__)

/* Finds the plan nearest to `wanted` for this matrix, in a manifest or a folder of them. Sets
 * *plan to an element of *manifest, which the caller releases. A failure says why there is none.
 * `hardware` is as plan_hardware gives it. */
bool lookup_plan(const char *place, const struct csr *a, const struct plan_key *wanted,
                 const char *hardware, struct manifest *manifest, const struct plan_entry **plan);
/* The manifest's nearest plan, if its distance is below *nearest, which it then lowers; or NULL. */
const struct plan_entry *lookup_nearer(const struct manifest *manifest,
                                       const struct plan_key *wanted, const char *hardware,
                                       double *nearest);
/* Fails with why a search found no plan. `damage` is of an unreadable manifest, or zero. */
bool lookup_fail(const char *place, const struct plan_key *wanted, bool matrix_found,
                 const struct saved_error *damage);
