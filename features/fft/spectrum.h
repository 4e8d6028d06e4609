/* An image's Fourier transform, a column at a time. The image is real, so F(-u, -v) is the
 * conjugate of F(u, v), and only the columns from 0 to width / 2 are given. */
#pragma once

#include <fftw3.h>

#include "features/fft/density.h"

struct spectrum {
    int height;
    int64_t stride;
    fftw_complex *points;  /* in the image's memory */
    fftw_plan column_plan; /* NULL if the columns are already transformed */
};

/* It overwrites the image. A spectrum that was made must be released. */
bool spectrum_of(struct image *image, struct spectrum *spectrum);
/* |F| down a column. Both arrays are of its height, and scratch is aligned as a pool's memory is.
 * Threads may call it at once. */
void spectrum_magnitudes(const struct spectrum *spectrum, int column, fftw_complex *scratch,
                         double *magnitudes);
void spectrum_release(struct spectrum *spectrum);
