/* Features of where the nonzeros lie. */
#pragma once

#include "features/list.h"
#include "matrix/csr.h"

enum { WIDE_BALL = 8192, NEAR_BALL = 256 };

/* Statistics of a few sampled breadth-first balls, since reuse distance alone cannot tell a
 * scrambled mesh from a random graph. They and the overlap are 0 for a rectangular matrix. */
struct balls {
    double compactness; /* the interior's share: near 1 for meshes, near 0 for random graphs */
    double spread;      /* the cache lines of x that they lie on, over their vertices */
};

bool sampled_balls(const struct csr *a, int size, int64_t elements_in_line, struct balls *balls);
/* From two small balls: whether an ordering would find locality. */
bool looks_like_mesh(const struct csr *a, bool *is_mesh);
/* Over sampled links (i, j): the mean share of row j's other columns that row i has too. */
bool sampled_overlap(const struct csr *a, double *overlap);

/* Adds NAME_mean, _deviation, _variance, _min, _max, _nonempty, _gini and _p_ratio. */
bool skew_features(const char *name, const int64_t *counts, int64_t n, struct features *features);

struct symmetry {
    double share;     /* of the entries, those off the diagonal that equal their mirror images */
    double far_share; /* those of them that are FAR_PAIR or more from the diagonal */
};

enum { FAR_PAIR = 1 << 16 };

struct symmetry sampled_symmetry(const struct csr *a);

/* The WISE set (Yesil et al., 2023), on a grid of 128 x 128 tiles. */
bool wise_features(const struct csr *a, struct features *features);
