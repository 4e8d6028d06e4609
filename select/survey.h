/* The tuner's light half: what is worth trying on a matrix, for about the cost of one call. It
 * enumerates as the command does, with predictors that read only samples. It times nothing. */
#pragma once

#include "kernel/kernel.h"
#include "reorder/ordering.h"

enum { MAX_PROSPECTS = 8, MAX_HOPES = 3 };

/* Times are for a call, or for a build, on the machine's threads. */
struct prospect {
    const struct kernel *kernel;
    int ordering; /* its index in orderings[] */
    int parameters[MAX_PARAMETERS];
    double seconds, load_seconds, bytes;
};

/* A guess at the best plan under an ordering that has not been computed. */
struct hope {
    int ordering;
    double seconds, load_seconds;
    double order_seconds; /* to compute the ordering, and to survey under it */
    double bytes;
};

struct survey {
    struct prospect baseline;                 /* the same under every ordering */
    struct prospect prospects[MAX_PROSPECTS]; /* the fastest first; some may lose to the baseline */
    int count;
    struct hope hopes[MAX_HOPES]; /* only in the original order */
    int hope_count;
    const int32_t *old_index;  /* in the pool, as a product's builder takes it; NULL for none */
    const struct csr *ordered; /* likewise: the matrix under it, if the survey had to make that */
};

/* `a` is the matrix as applied, for a CPU, with vectors in the original order. It may be in blocks.
 * It computes the ordering of this index, and lists only prospects on that. It fails if the problem
 * or the values rule the ordering out, or if no kernel takes the matrix under it. baseline_seconds
 * is a pass of the baseline as measured, which tells what misses cost on this machine; or 0. */
bool survey_take(const struct csr *a, const struct problem *problem, const struct machine *machine,
                 lartune_values values, int ordering, double baseline_seconds, struct pool *pool,
                 struct survey *survey);
