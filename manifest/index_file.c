#include "manifest/index_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "core/npy.h"

enum { HASH_DIGITS = 16 };

static void make_name(const char *kind, const int32_t *items, int32_t n, char *name) {
    snprintf(name, INDEX_FILE_NAME_LENGTH, "%s-%016" PRIx64 ".npy", kind,
             XXH3_64bits(items, n * sizeof *items));
}

bool index_file_is_own_name(const char *name) {
    const char *hash = strchr(name, '-');
    return (has_prefix(name, "order-") || has_prefix(name, "rewrites-")) &&
           strspn(hash + 1, "0123456789abcdef") == HASH_DIGITS &&
           strcmp(hash + 1 + HASH_DIGITS, ".npy") == 0;
}

struct index_file index_file_of(const char *kind, const int32_t *items, int32_t n) {
    struct index_file file = {.items = items, .n = n};
    make_name(kind, items, n, file.name);
    return file;
}

size_t index_file_bytes(const struct index_file *file) {
    return NPY_HEADER_BYTES + file->n * sizeof *file->items;
}

bool index_file_print(FILE *file, const void *content) {
    const struct index_file *p = content;
    char header[NPY_HEADER_BYTES];
    npy_header("<i4", p->n, header);
    fwrite(header, 1, sizeof header, file);
    fwrite(p->items, sizeof *p->items, p->n, file);
    return true;
}

static bool read_npy(const char *manifest, const char *name, const char *what, int32_t n,
                     int32_t *items) {
    char expected[NPY_HEADER_BYTES], header[NPY_HEADER_BYTES];
    struct stat status;
    int descriptor = file_open_beside(manifest, name, &status);
    if (descriptor < 0) return false;
    FILE *file = fdopen(descriptor, "rb");
    if (!file) {
        close(descriptor);
        return fail_memory();
    }
    npy_header("<i4", n, expected);
    bool fits = status.st_size == NPY_HEADER_BYTES + n * (off_t)sizeof *items;
    bool ok = fits && fread(header, 1, sizeof header, file) == sizeof header &&
              memcmp(header, expected, sizeof header) == 0 &&
              fread(items, sizeof *items, n, file) == (size_t)n;
    fclose(file);
    if (!fits) return fail("truncated, or not the size of %s", what);
    return ok || fail("not a NumPy array of %d int32", n);
}

bool index_file_read(const char *manifest, const char *name, const char *what, int32_t n,
                     int32_t *items) {
    return read_npy(manifest, name, what, n, items) || fail_at_index_file(manifest, name);
}

bool index_file_check(const char *name, const int32_t *items, int32_t n) {
    char expected[INDEX_FILE_NAME_LENGTH];
    make_name("", items, n, expected);
    return !index_file_is_own_name(name) || has_suffix(name, expected) ||
           fail("the content does not match the hash in its name");
}

bool index_files_named_in(const char *manifest, name_visitor *visit, void *context) {
    FILE *file = fopen(manifest, "rbe");
    if (!file) return false;
    char *text = NULL;
    size_t room = 0;
    for (ssize_t length; (length = getdelim(&text, &room, '"', file)) > 0;) {
        text[length - 1] = '\0';
        if (has_suffix(text, ".npy")) visit(text, context);
    }
    bool is_whole = feof(file);
    free(text);
    fclose(file);
    return is_whole;
}
