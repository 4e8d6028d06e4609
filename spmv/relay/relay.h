/* Merge-path SpMV (MERBIT) with propagation blocking of x, for live plans whose x misses the cache.
 * A bin is a stretch of tiles, and receives each element of x that they use once. An entry then
 * needs only a 16-bit place in its bin, and the values stay in the caller's order. */
#pragma once

#include "kernel/shuffle/messages.h"
#include "spmv/merbit/merbit.h"

enum { RELAY_BLOCK_COLS = 32768 };

struct relay_state {
    struct merbit_state merbit; /* its entries have no indices */
    struct messages messages;
    part_loop *send;
    int32_t *first_bin;  /* parts + 1; no bin crosses parts */
    int64_t *first_tile; /* bins + 1 */
    uint16_t *places;    /* nnz */
};

/* Estimates the messages for each entry, if a bin is full at `length` distinct columns. */
double relay_sampled_messages(const struct csr *a, int length, int64_t bins);
/* Fills all that follows `send`, and the messages but for their values. */
bool relay_build_bins(const struct csr *a, int length, struct relay_state *s, struct pool *pool);

part_loop LOOP_VARIANTS(relay_send), LOOP_VARIANTS(relay_loop);
