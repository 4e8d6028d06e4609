/* Moves a vector between two orders: y[i] = alpha x[source[i]] + beta y[i]. */
#pragma once

#include "spmv/parts.h"

struct shuffle {
    void (*apply)(const void *state, const struct operands *operands);
    const void *state;
};

/* source is a permutation of [0, n), and is not kept. */
bool shuffle_build(const int32_t *source, int32_t n, lartune_value_type type,
                   const struct kernel_setup *setup, struct pool *pool, struct shuffle *shuffle);

struct direct_shuffle {
    struct split split;
    part_loop *loop;
    int64_t n;
    const int32_t *source; /* n */
};

part_loop LOOP_VARIANTS(shuffle_loop);
