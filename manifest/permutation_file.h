/* A permutation as a NumPy file of int32, named order-HASH.npy after its elements. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { PERMUTATION_NAME_LENGTH = 32 };

/* Sets name, of PERMUTATION_NAME_LENGTH. */
bool permutation_write(const char *folder, const int32_t *old_index, int32_t n, char *name);
/* Fails unless the file, beside the manifest, holds a bijection on [0, n) that matches its name. */
bool permutation_read(const char *manifest, const char *name, int32_t n, int32_t *old_index);
/* Whether lartune would give a file this name. */
bool permutation_is_own_name(const char *name);
