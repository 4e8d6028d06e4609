#include "io/bytes.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "core/file.h"

enum { CHUNK = 1 << 20 };

static bool fail_in_archive(struct archive *archive) {
    const char *cause = archive_error_string(archive);
    return fail("cannot be read or decompressed: %s", cause ? cause : "truncated or damaged data");
}

static bool drain(struct archive *archive, int descriptor, struct bytes *content) {
    struct archive_entry *entry = NULL;
    if (archive_read_open_fd(archive, descriptor, CHUNK) != ARCHIVE_OK)
        return fail_in_archive(archive);
    int status = archive_read_next_header(archive, &entry);
    if (status == ARCHIVE_EOF) return true;
    if (status != ARCHIVE_OK) return fail_in_archive(archive);
    for (size_t capacity = 0;;) {
        if (capacity - content->size <= CHUNK) {
            capacity += capacity / 2 + 2 * (size_t)CHUNK;
            char *grown = realloc(content->data, capacity);
            if (!grown) {
                error_set(LARTUNE_OUT_OF_MEMORY, "out of memory after %zu bytes", content->size);
                return false;
            }
            content->data = grown;
        }
        la_ssize_t got = archive_read_data(archive, content->data + content->size, CHUNK);
        if (got < 0) return fail_in_archive(archive);
        content->size += got;
        content->data[content->size] = '\0';
        if (got == 0) return true;
    }
}

bool bytes_read(const char *path, struct bytes *content) {
    if (is_folder(path)) return fail("is a folder, not a file");
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return fail("%s", strerror(errno));
    struct archive *archive = archive_read_new();
    bool ok = archive || fail("out of memory");
    if (ok) {
        archive_read_support_filter_all(archive);
        archive_read_support_format_raw(archive);
        archive_read_support_format_empty(archive);
        ok = drain(archive, descriptor, content);
    }
    archive_read_free(archive);
    close(descriptor);
    return ok;
}
