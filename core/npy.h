#pragma once

enum { NPY_HEADER_BYTES = 128 };

/* Fills the header of a NumPy array file, version 1.0, padded as numpy.save pads it. `type` is such
 * as "<i4". A negative count stands for a scalar. */
void npy_header(const char *type, long long count, char *header);
