#pragma once

#include "core/machine.h"
#include "features/fft/spectral.h"
#include "features/list.h"
#include "matrix/csr.h"

/* Everything that the models read of a matrix with distinct columns in each row, as it would run
 * on this machine. docs/features.md defines each feature. */
bool features_extract(const struct csr *a, const struct machine *machine, bool exact,
                      enum spectra spectra, struct features *features);

/* Adds rd_0 to rd_9, the reuse distances in the paper's bins, for the published gate. */
bool features_add_published_bins(const struct csr *a, bool exact, struct features *features);
