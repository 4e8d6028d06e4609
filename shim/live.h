/* A live plan for a matrix whose host library reads the program's arrays at each product. The
 * values may change. The structure is trusted, as the host trusts it, and spot-checked. */
#pragma once

#include <stdbool.h>

#include "lartune.h"

enum { NOTE_LENGTH = 512 };

/* It starts zeroed. Products on one matrix may overlap, and the one that builds the plan publishes
 * it last. A plan is never destroyed during a product, only withdrawn. */
struct live {
    _Atomic long long calls;
    lartune_plan *_Atomic plan;
    const char *_Atomic obstacle; /* if set, there will be no more tuned products */
    lartune_csr view;
    uint64_t sample;
    char note[NOTE_LENGTH];
};

/* The plan for this product, or NULL with *reason set. `description` (NOTE_LENGTH) is filled when
 * the plan is built. */
lartune_plan *live_plan(struct live *live, const lartune_csr *view, int (*threads)(void),
                        char *description, const char **reason);
/* No product may be running. */
void live_end(struct live *live, const char *obstacle);
