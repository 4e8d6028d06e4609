#include "manifest/permutation_file.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "core/error.h"
#include "core/file.h"
#include "core/npy.h"
#include "matrix/permute.h"

struct permutation {
    const int32_t *old_index;
    int32_t n;
};

static void make_name(const int32_t *old_index, int32_t n, char *name) {
    snprintf(name, PERMUTATION_NAME_LENGTH, "order-%016" PRIx64 ".npy",
             XXH3_64bits(old_index, n * sizeof *old_index));
}

bool permutation_is_own_name(const char *name) {
    return fnmatch("order-????????????????.npy", name, 0) == 0;
}

static bool write_npy(FILE *file, const void *content) {
    const struct permutation *p = content;
    char header[NPY_HEADER_BYTES];
    npy_header("<i4", p->n, header);
    fwrite(header, 1, sizeof header, file);
    fwrite(p->old_index, sizeof *p->old_index, p->n, file);
    return true;
}

bool permutation_write(const char *folder, const int32_t *old_index, int32_t n, char *name) {
    SCOPED_POOL(scratch);
    make_name(old_index, n, name);
    const char *path = pool_print(&scratch, "%s/%s", folder, name);
    return path && file_replace(path, write_npy, &(struct permutation){old_index, n});
}

static bool read_npy(const char *manifest, const char *name, int32_t n, int32_t *old_index) {
    char expected[NPY_HEADER_BYTES], header[NPY_HEADER_BYTES];
    struct stat status;
    int descriptor = file_open_beside(manifest, name, &status);
    if (descriptor < 0) return false;
    FILE *file = fdopen(descriptor, "rb");
    if (!file) {
        close(descriptor);
        return fail_system(ENOMEM);
    }
    npy_header("<i4", n, expected);
    bool fits = status.st_size == NPY_HEADER_BYTES + n * (off_t)sizeof *old_index;
    bool ok = fits && fread(header, 1, sizeof header, file) == sizeof header &&
              memcmp(header, expected, sizeof header) == 0 &&
              fread(old_index, sizeof *old_index, n, file) == (size_t)n;
    fclose(file);
    if (!fits) return fail("truncated, or not the size of a permutation of %d rows", n);
    return ok || fail("not a NumPy array of %d int32", n);
}

static bool check(const int32_t *old_index, int32_t n, const char *name) {
    SCOPED_POOL(scratch);
    char expected[PERMUTATION_NAME_LENGTH];
    if (!permutation_invert(old_index, n, &scratch)) return false;
    make_name(old_index, n, expected);
    return !permutation_is_own_name(name) || strcmp(name, expected) == 0 ||
           fail("the content does not match the hash in its name");
}

bool permutation_read(const char *manifest, const char *name, int32_t n, int32_t *old_index) {
    return (read_npy(manifest, name, n, old_index) && check(old_index, n, name)) ||
           fail_at("%.*s%s", (int)(path_name(manifest) - manifest), manifest, name);
}
