#pragma once

#include "matrix/csr.h"

struct symmetry {
    double share;     /* of the entries, those off the diagonal that equal their mirror images */
    double far_share; /* those of them that are FAR_PAIR or more from the diagonal */
};

enum { FAR_PAIR = 1 << 16 };

struct symmetry sampled_symmetry(const struct csr *a);
