/* A permutation or a list of rewrites, as a NumPy file of int32 beside a manifest. It is named
 * order-HASH.npy or rewrites-HASH.npy, after its elements. */
#pragma once

#include "core/error.h"
#include "core/file.h"

enum { INDEX_FILE_NAME_LENGTH = 32 };

/* `kind` starts the name, which is set, and is of INDEX_FILE_NAME_LENGTH. */
bool index_file_write(const char *folder, const char *kind, const int32_t *items, int32_t n,
                      char *name);
/* Fails unless the file holds n elements. `what` they are goes in the message. */
bool index_file_read(const char *manifest, const char *name, const char *what, int32_t n,
                     int32_t *items);
/* Fails if the name has a hash, and not that of these. */
bool index_file_check(const char *name, const int32_t *items, int32_t n);
/* Whether lartune would give a file this name. */
bool index_file_is_own_name(const char *name);

static inline bool fail_at_index_file(const char *manifest, const char *name) {
    return fail_at("%.*s%s", (int)(path_name(manifest) - manifest), manifest, name);
}
