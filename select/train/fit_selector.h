/* From timings to the selector. */
#pragma once

#include "select/train/training.h"

/* Fits the factors, the kernels' trees and the load times. `known` lists the features that every
 * timing has. */
bool selector_fit(const struct timed_matrix *matrices, int count, const struct tree_inputs *known,
                  enum feature_set set, struct models *models);
