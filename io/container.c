/* Finds the matrix in a file: the file itself, the arrays of a .npz, or one member of a tar or zip
 * file. */
#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"
#include "io/formats.h"
#include "io/input.h"

enum { NAME_LENGTH = 256 };

struct search {
    struct archive *archive;
    double memory;
    struct graph_reading *graph;
    struct pool *pool;
    struct csr *a;
    int candidates;
    char names[2][NAME_LENGTH]; /* of the first two */
    char failure[ERROR_LENGTH]; /* of the first, which matters only if it stays alone */
};

static bool read_member(const struct search *s) {
    SCOPED_SOURCE(source) = {.archive = s->archive, .memory = s->memory};
    return member_read(&source, s->graph, s->pool, s->a);
}

static bool add_array(const struct search *s, struct npz *npz, const char *path) {
    SCOPED_SOURCE(source) = {.archive = s->archive, .memory = s->memory};
    return npz_add(npz, path, &source) || fail_at("%s", path);
}

/* In a SuiteSparse bundle NAME/NAME.mtx is the matrix, and NAME/NAME_b.mtx and the like go with it.
 * Returns what follows NAME, or "" if the file's name does not start with its folder's. */
static const char *after_folder_name(const char *path) {
    const char *name = path_name(path), *folder = name - (name > path);
    while (folder > path && folder[-1] != '/') folder--;
    int64_t length = name - folder - 1;
    return length > 0 && strncmp(folder, name, length) == 0 ? name + length : "";
}

static void consider(struct search *s, const char *path) {
    if (s->candidates < 2) snprintf(s->names[s->candidates], NAME_LENGTH, "%s", path);
    if (s->candidates++ == 0 && !read_member(s))
        snprintf(s->failure, sizeof s->failure, "%s", error_message());
}

static bool conclude(const struct search *s) {
    if (s->candidates == 0) return fail("the archive has no file with a matrix's extension");
    if (s->candidates > 1)
        return fail("the archive has several matrices, such as %s and %s; extract one", s->names[0],
                    s->names[1]);
    return !*s->failure || fail("%s: %s", s->names[0], s->failure);
}

static bool find_matrix(struct search *s) {
    SCOPED_NPZ(npz);
    for (struct archive_entry *entry = NULL;;) {
        int status = archive_read_next_header(s->archive, &entry);
        int format = archive_format(s->archive);
        if (status < ARCHIVE_WARN) return fail_in_archive(s->archive);
        if (format == ARCHIVE_FORMAT_EMPTY) return fail("the file is empty");
        if (format == ARCHIVE_FORMAT_RAW) return read_member(s);
        if (status == ARCHIVE_EOF) break;
        const char *path = archive_entry_pathname(entry);
        if (!path || archive_entry_filetype(entry) != AE_IFREG || *path_name(path) == '.') continue;
        const char *rest = after_folder_name(path), *extension = matrix_extension(path);
        if (has_suffix(path, ".npy") && !add_array(s, &npz, path)) return false;
        if (extension && extension == rest) return read_member(s) || fail_at("%s", path);
        if (extension && *rest != '_') consider(s, path);
    }
    if (!npz.has_members || s->candidates > 0) return conclude(s);
    return graph_flags_absent(s->graph, ".npz") && npz_assemble(&npz, s->memory, s->pool, s->a);
}

bool matrix_read_within(const char *path, double memory, struct graph_reading *graph,
                        struct pool *pool, struct csr *a) {
    SCOPED_INPUT(input);
    if (!input_open(path, true, &input)) return false;
    return find_matrix(&(struct search){
        .archive = input.archive, .memory = memory, .graph = graph, .pool = pool, .a = a});
}

bool matrix_read_as(const char *path, struct graph_reading *graph, struct pool *pool,
                    struct csr *a) {
    return matrix_read_within(path, memory_limit(), graph, pool, a) || fail_at("%s", path);
}
