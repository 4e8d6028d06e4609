/* Features of the spectrum of the sparsity pattern. */
#pragma once

#include "features/list.h"
#include "matrix/csr.h"

/* The scales are full size, capped at 2,048; 1,024; and 256, the coarse one. The first two cost as
 * much as hundreds of products in cache, whatever the matrix. */
enum spectra { SPECTRA_ALL, SPECTRA_COARSE };

/* Adds the 33 features of log(1 + |FFT(density map)|) at each scale, named fft_SCALE_*. */
bool spectral_features(const struct csr *a, enum spectra spectra, struct features *features);

/* Whether SPECTRA_COARSE leaves it out. */
bool is_of_fine_spectrum(const char *feature);
