#include <string.h>

#include "core/numeric.h"
#include "core/sort.h"
#include "features/rd/reuse.h"

const struct reuse_bins published_bins = {
    5, {1, 112, 512, 18432, 36864, 73728, 147456, 294912, 589824}};

struct reuse_bins reuse_bins_for(const struct machine *machine, lartune_value_type type) {
    int64_t line = machine->line_bytes, l1 = machine->l1_bytes / line;
    int64_t l2 = machine->l2_bytes / line, l3 = machine->l3_bytes / line;
    int64_t tlb = machine->tlb_bytes / line;
    struct reuse_bins bins = {0, {1, l1 / 4, l1, l2, 4 * l2, tlb / 2, tlb, l3 / 2, l3}};
    if (machine->target == LARTUNE_TARGET_CUDA) /* spaced as the paper's are */
        bins =
            (struct reuse_bins){0, {1, l1 / 4, l1, l2 / 32, l2 / 16, l2 / 8, l2 / 4, l2 / 2, l2}};
    while ((int64_t)value_size(type) << (bins.line_shift + 1) <= line) bins.line_shift++;
    sort_int64(bins.edges, REUSE_BINS - 1);
    return bins;
}

int reuse_bin_of(const struct reuse_bins *bins, int64_t distance) {
    int bin = 0;
    for (int edge = 0; edge < REUSE_BINS - 1; edge++) bin += distance >= bins->edges[edge];
    return bin;
}

void reuse_normalise(const int64_t *counts, double *shares) {
    int64_t total = 0;
    for (int bin = 0; bin < REUSE_BINS; bin++) total += counts[bin];
    for (int bin = 0; bin < REUSE_BINS; bin++)
        shares[bin] = ratio((double)counts[bin], (double)total);
}

int64_t *reuse_new_last_touches(const struct csr *a, const struct reuse_bins *bins,
                                struct pool *pool) {
    size_t lines = (size_t)(a->cols >> bins->line_shift) + 1;
    int64_t *last = pool_take(pool, lines, sizeof *last);
    return last ? memset(last, -1, lines * sizeof *last) : NULL;
}
