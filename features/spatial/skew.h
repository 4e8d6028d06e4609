#pragma once

#include <stdint.h>

#include "features/list.h"

/* Adds NAME_mean, _deviation, _variance, _min, _max, _nonempty, _gini and _p_ratio. */
bool skew_features(const char *name, const int64_t *counts, int64_t n, struct features *features);
