/* What the predictors that count work and bytes share. */
#pragma once

#include <math.h>

#include "core/machine.h"
#include "core/numeric.h"
#include "features/rd/reads.h"
#include "matrix/csr.h"

/* With fewer misses for each entry, what would avoid them is not looked at. */
static const double FEW_MISSES = 0.1;

static inline bool misses_often(const struct machine *machine, const struct reads *reads) {
    return reads_missing(reads, machine->l2_bytes / 2) >= FEW_MISSES;
}

/* The steps that a survey reads for each kernel, so that all of it costs about one call. */
static inline int64_t brief_sample_steps(const struct csr *a) {
    enum { SHARE = 128, LEAST = 4096, MOST = 65536 };
    return min64(max64(csr_steps(a) / SHARE, LEAST), MOST);
}

/* How much of so many bytes is gone from the last cache by the next call. Others use it too. */
static inline double share_evicted(const struct machine *machine, double bytes) {
    return fmin(fmax(log2(4 * bytes / (double)machine->l3_bytes + 1e-9) / 3, 0), 1);
}
