/* A CPU kernel's time, without trees: its core's work and its streams, which overlap, and then the
 * reads of x that miss. */
#pragma once

#include "features/rd/misses.h"
#include "select/tune/tuning.h"

/* What the rates need of a matrix, beside a kernel's estimate. */
struct spmv_work {
    struct misses misses;
    double new_lengths; /* rows whose length is not the last one's, and is not foreseen */
    double chained;     /* entries that wait for their row's sum */
};

struct spmv_work spmv_work_of(const struct csr *a, struct misses misses);

bool spmv_has_rates(const struct kernel *kernel);
/* Whether it takes as long when x misses the cache. */
bool spmv_avoids_misses(const struct kernel *kernel);
/* Whether x is waited for long enough that an ordering might pay. */
bool spmv_waits_for_x(struct misses misses);

/* Sets the predicted times of a candidate whose kernel has rates. */
void spmv_time_by_rates(const struct csr *a, const struct kernel_estimate *e,
                        const struct spmv_work *counts, bool shuffles, struct candidate *c);
