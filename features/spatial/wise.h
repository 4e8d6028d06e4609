#pragma once

#include "features/list.h"
#include "matrix/csr.h"

/* The WISE set (Yesil et al., 2023), on a grid of 128 x 128 tiles. */
bool wise_features(const struct csr *a, struct features *features);
