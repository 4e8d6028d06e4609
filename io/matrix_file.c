#include "io/matrix_file.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/numeric.h"
#include "io/formats.h"

static const struct format {
    const char *extension;
    bool (*recognises)(const struct bytes *content);
    bool (*read)(const struct bytes *content, struct pool *pool, struct csr *a);
    file_writer *write;
} formats[] = {
    {".mtx", market_recognises, market_read, market_write},
    {".petsc", petsc_recognises, petsc_read, petsc_write},
};

static bool parse(const struct bytes *content, struct pool *pool, struct csr *a) {
    if (content->size == 0) return fail("the file is empty");
    for (int i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].recognises(content)) return formats[i].read(content, pool, a);
    return fail("unknown format: it starts with neither a %%%%MatrixMarket banner nor a PETSc "
                "matrix header");
}

bool matrix_read(const char *path, struct pool *pool, struct csr *a) {
    struct bytes content = {0};
    bool ok = bytes_read(path, &content) && parse(&content, pool, a);
    free(content.data);
    return ok || fail_at("%s", path);
}

static const struct format *output_format(const char *path) {
    for (int i = 0; i < COUNT_OF(formats); i++)
        if (has_suffix(path, formats[i].extension)) return &formats[i];
    error_set(LARTUNE_INVALID_INPUT, "%s: the name must end in .mtx or .petsc", path);
    return NULL;
}

bool matrix_check_extension(const char *path) {
    return output_format(path) != NULL;
}

bool matrix_write(const char *path, const struct csr *a) {
    const struct format *format = output_format(path);
    return format && file_replace(path, format->write, a);
}

/* Allows one more extension, for the compression. */
static bool has_matrix_extension(const char *name) {
    const char *last = strrchr(name, '.');
    for (int i = 0; last && i < COUNT_OF(formats); i++) {
        const char *extension = formats[i].extension;
        size_t length = strlen(extension);
        if (strcmp(last, extension) == 0) return true;
        if ((size_t)(last - name) > length && strncmp(last - length, extension, length) == 0)
            return true;
    }
    return false;
}

char **matrix_list(const char *folder, struct pool *pool) {
    char **paths = folder_list(folder, "", pool);
    if (!paths) return NULL;
    int kept = 0;
    for (char **path = paths; *path; path++)
        if (has_matrix_extension(path_name(*path))) paths[kept++] = *path;
    paths[kept] = NULL;
    if (kept > 0) return paths;
    error_set(LARTUNE_INVALID_INPUT, "%s: the folder has no .mtx or .petsc file", folder);
    return NULL;
}
