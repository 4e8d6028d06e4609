/* A Fenwick tree marks each line's latest touch, so a distance is the marks after a position. */
#include "features/rd/reuse.h"

static void add_at(int32_t *tree, int64_t length, int64_t position, int32_t change) {
    for (int64_t i = position + 1; i <= length; i += i & -i) tree[i] += change;
}

static int64_t marks_through(const int32_t *tree, int64_t position) {
    int64_t sum = 0;
    for (int64_t i = position + 1; i > 0; i -= i & -i) sum += tree[i];
    return sum;
}

bool reuse_exact(const struct csr *a, const struct reuse_bins *bins, double *shares) {
    SCOPED_POOL(scratch);
    int64_t *last = reuse_new_last_touches(a, bins, &scratch);
    int32_t *tree = pool_take_zeroed(&scratch, a->nnz + 1, sizeof *tree);
    if (!last || !tree) return false;
    int64_t counts[REUSE_BINS] = {0}, lines_seen = 0;
    for (int64_t k = 0; k < a->nnz; k++) {
        int64_t *previous = &last[a->indices[k] >> bins->line_shift];
        if (*previous < 0) {
            lines_seen++;
        } else {
            counts[reuse_bin_of(bins, lines_seen - marks_through(tree, *previous))]++;
            add_at(tree, a->nnz, *previous, -1);
        }
        add_at(tree, a->nnz, k, 1);
        *previous = k;
    }
    reuse_normalise(counts, shares);
    return true;
}
