/* Orders that keep a sweep's result, and use the cache well. */
#pragma once

#include "matrix/csr.h"

/* Takes the rows in the `wanted` order, but each only after its neighbours of lower index. No entry
 * then crosses the diagonal, so both sweeps compute what they did. Nearby rows that are independent
 * are then put together. NULL when out of memory. */
const int32_t *topological_order(const struct csr *a, const int32_t *wanted, struct pool *pool);
