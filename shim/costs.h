/* Whether building or refreshing a plan would pay. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "runtime/shim_support.h"

struct costs {
    double library, plan, build,
        refresh;   /* the least seconds seen, or 0; the first two of a pass */
    double passes; /* of the latest call; 0 stands for 1 */
};

/* Under --repeatable these typical costs, in the library's calls, stand in for all times. */
static const struct costs TYPICAL_COSTS = {.library = 1, .plan = 0.75, .build = 16, .refresh = 2};

void cost_keep_least(double *least, double seconds, double typical);
/* Whether the gain on so many calls would repay work that takes `seconds`. */
bool costs_repay(const struct costs *costs, int64_t calls, double seconds);
/* The same, for a plan that has won a race with this share of the library's time. `calls` have
 * followed the latest change, and `calls_before` the one before it. */
bool costs_repay_winner(const struct costs *costs, double share, int64_t calls,
                        int64_t calls_before, double seconds);
/* As costs_repay, for a build on a GPU, which may take as long as thousands of products. */
bool costs_repay_on_gpu(const struct costs *costs, int64_t calls);
