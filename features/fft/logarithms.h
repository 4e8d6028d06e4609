/* Many logarithms at once, to within a few roundings. */
#pragma once

#include <stdint.h>

enum { LOGARITHM_BATCH = 8 };

/* logs[i] = log(offset + x[i]), where the sum is positive, normal and below 2^1023. With an offset
 * of 1 it is as exact as log1p. Both arrays, which may be the same, are of whole batches. */
void logarithms(double offset, const double *x, int64_t count, double *logs);
