/* Reuse distance of x: the number of distinct cache lines that a CSR product touches between two
 * touches of one line. First touches have none, and are left out. */
#pragma once

#include "core/machine.h"
#include "features/rd/reads.h"
#include "matrix/csr.h"

enum { REUSE_BINS = 10 };

struct reuse_bins {
    int line_shift;                /* column >> line_shift is the cache line */
    int64_t edges[REUSE_BINS - 1]; /* ascending; bin b + 1 starts at edges[b] lines */
};

/* The reordering paper's bins: an RTX 4090's caches, at 32 elements a line. */
extern const struct reuse_bins published_bins;
struct reuse_bins reuse_bins_for(const struct machine *machine, lartune_value_type type);

/* Each fills REUSE_BINS shares, which sum to 1, or to 0 when nothing is reused. */
bool reuse_exact(const struct csr *a, const struct reuse_bins *bins, double *shares);
bool reuse_sampled(const struct csr *a, const struct reuse_bins *bins, double *shares);
/* Never on a GPU. */
bool reuse_sampled_with_reads(const struct csr *a, const struct reuse_bins *bins, double *shares,
                              struct reads *reads);
/* From few positions, and never on a GPU. */
bool reuse_sampled_briefly(const struct csr *a, const struct reuse_bins *bins, double *shares);

int reuse_bin_of(const struct reuse_bins *bins, int64_t distance);
void reuse_normalise(const int64_t *counts, double *shares);
/* One element a line, each -1: where in the trace the line was last touched. */
int64_t *reuse_new_last_touches(const struct csr *a, const struct reuse_bins *bins,
                                struct pool *pool);
