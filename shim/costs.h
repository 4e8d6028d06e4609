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

/* The work of a call, in passes over the matrix. It is 1, but for a relaxation. There a sweep reads
 * both triangles, less one that meets only a zero guess or whose sums the sweep before has left. */
static inline double passes_of(const struct operands *o) {
    if (o->iterations < 1) return 1;
    double triangles = (o->sweep == LARTUNE_SWEEP_SYMMETRIC ? 3.0 : 2.0) * o->iterations;
    return (triangles - (o->beta == 0)) / 2;
}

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
