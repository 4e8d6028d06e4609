/* What ties a manifest to a matrix: the set of stored positions. docs/manifest.md defines the
 * hash, and stored manifests depend on it. */
#pragma once

#include "matrix/csr.h"

enum { FINGERPRINT_LENGTH = 32 };

struct matrix_identity {
    int64_t rows, cols;
    int64_t nnz;                              /* distinct positions */
    char fingerprint[FINGERPRINT_LENGTH + 1]; /* hexadecimal */
};

bool matrix_identify(const struct csr *a, struct matrix_identity *identity);
bool matrix_identity_equal(const struct matrix_identity *a, const struct matrix_identity *b);
