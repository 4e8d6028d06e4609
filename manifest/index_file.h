/* A permutation or a list of rewrites, as a NumPy file of int32 beside a manifest. It is named
 * order-HASH.npy or rewrites-HASH.npy, after its elements. */
#pragma once

#include "core/error.h"
#include "core/file.h"

enum { INDEX_FILE_NAME_LENGTH = 32 };

struct index_file {
    char name[INDEX_FILE_NAME_LENGTH];
    const int32_t *items; /* borrowed; NULL where a plan has no such file */
    int32_t n;
};

/* `kind` starts the name. */
struct index_file index_file_of(const char *kind, const int32_t *items, int32_t n);
size_t index_file_bytes(const struct index_file *file);
file_writer index_file_print;

/* Fails unless the file holds n elements. `what` they are goes in the message. */
bool index_file_read(const char *manifest, const char *name, const char *what, int32_t n,
                     int32_t *items);
/* Fails if the name has a hash, and not that of these. */
bool index_file_check(const char *name, const int32_t *items, int32_t n);
/* Whether lartune would give a file this name. */
bool index_file_is_own_name(const char *name);

/* Visits each name of a NumPy file that is between quotes in a manifest. That is much quicker than
 * parsing, and it also works on one that is damaged, or from a later version. */
typedef void name_visitor(const char *name, void *context);
bool index_files_named_in(const char *manifest, name_visitor *visit, void *context);

static inline bool fail_at_index_file(const char *manifest, const char *name) {
    return fail_at("%.*s%s", (int)(path_name(manifest) - manifest), manifest, name);
}
