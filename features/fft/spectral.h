/* Features of the spectrum of the sparsity pattern. */
#pragma once

#include "features/list.h"
#include "matrix/csr.h"

/* Adds the 33 features of log(1 + |FFT(density map)|), each named fft_SCALE_*, at three scales:
 * full size, capped at 2,048; 1,024; and 256. */
bool spectral_features(const struct csr *a, struct features *features);
