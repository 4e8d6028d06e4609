/* Where most uses of X hit the cache, a prefetch for each entry is mostly waste. Such a band lists
 * the rows of X that it will miss, in their order, and asks only for those. A worker's lists are
 * adjacent, so that one band can ask for the next one's. */
#pragma once

#include "spmm/bands.h"

/* A band with more misses than these allow gets no list. */
enum { ENTRIES_PER_MISS = 3, MISSES_PER_ROW = 4 };

/* Sets the state's `misses`, and each band's share of them. Returns false when out of memory. */
bool list_misses(struct bands_state *s, struct pool *pool);
