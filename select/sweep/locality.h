/* Orders that keep a sweep's result, and how well they use the cache. */
#pragma once

#include "matrix/csr.h"

/* Takes the rows in the `wanted` order, but each only after its neighbours of lower index. No entry
 * then crosses the diagonal, so both sweeps compute what they did. Nearby rows that are independent
 * are then put together. NULL when out of memory. */
const int32_t *topological_order(const struct csr *a, const int32_t *wanted, struct pool *pool);

/* The reads of x that miss a direct-mapped cache of this size, in a pass over the whole matrix.
 * old_index may be NULL. */
bool count_misses(const struct csr *a, const int32_t *old_index, int64_t cache_bytes,
                  int64_t *misses);
