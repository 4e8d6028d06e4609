/* The Fourier transform of a picture. It is summed directly, since a picture is small, and FFTW may
 * not enter a user's process. */
#pragma once

#include <stdbool.h>

/* Replaces the pixels, which go by rows, with their transform's magnitudes. Zero frequency is at
 * the centre. */
bool spectrum_of_pixels(double *pixels, int height, int width);
