/* Moves a vector between two orders: y[i] = alpha x[source[i]] + beta y[i]. A small one is gathered
 * directly. Any other is first sent to bins, each of which is then gathered from within the cache.
 * Each line of x is then read by one core, in order. */
#pragma once

#include "kernel/parts.h"
#include "kernel/shuffle/messages.h"

struct shuffle {
    struct split split;
    part_loop *send, *gather; /* send is NULL for a direct gather */
    int64_t n;
    const int32_t *source; /* n, when direct */
    uint16_t *places;      /* n, each within its bin, when not */
    int32_t bin_length;    /* the elements of y that a bin serves */
    bool is_large;         /* neither the bins nor y would stay in cache */
    struct messages messages;
};

/* source is a permutation of [0, n), and is not kept. */
bool shuffle_build(const int32_t *source, int32_t n, lartune_value_type type,
                   const struct kernel_setup *setup, struct pool *pool, struct shuffle *shuffle);
/* Gives two shuffles that never run together their scratch space. Each needs it before it is
 * applied, and one that was not built may be zero. */
bool shuffles_share_scratch(struct shuffle *a, struct shuffle *b, lartune_value_type type,
                            struct pool *pool);
void shuffle_apply(const struct shuffle *shuffle, const struct operands *operands);

part_loop LOOP_VARIANTS(shuffle_direct), LOOP_VARIANTS(shuffle_send), LOOP_VARIANTS(shuffle_gather);
