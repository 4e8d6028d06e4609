#pragma once

#include "reorder/ordering.h"

/* An ordering's `compute`. Only the command links METIS, so in the libraries this is NULL. */
__attribute__((weak, visibility("hidden"))) bool order_by_metis(const struct graph *graph,
                                                                int32_t *old_index);
