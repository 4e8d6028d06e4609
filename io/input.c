#include "io/input.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "core/file.h"
#include "core/memory.h"

enum { READ_BYTES = 1 << 17 }; /* stays in cache until it is copied on */

bool input_open(const char *path, bool has_members, struct input *input) {
    if (is_folder(path)) return fail("is a folder, not a file");
    input->descriptor = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
    if (input->descriptor < 0) return fail("%s", strerror(errno));
    struct archive *archive = input->archive = archive_read_new();
    if (!archive) return fail("out of memory");
    archive_read_support_filter_all(archive);
    if (has_members) {
        archive_read_support_format_tar(archive);
        archive_read_support_format_zip_streamable(archive);
    }
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    return archive_read_open_fd(archive, input->descriptor, READ_BYTES) == ARCHIVE_OK ||
           fail_in_archive(archive);
}

void input_close(const struct input *input) {
    archive_read_free(input->archive);
    if (input->descriptor >= 0) close(input->descriptor);
}

bool bytes_read(const char *path, struct bytes *content) {
    SCOPED_INPUT(input);
    if (!input_open(path, false, &input)) return false;
    int status = archive_read_next_header(input.archive, &(struct archive_entry *){NULL});
    if (status != ARCHIVE_OK) return status == ARCHIVE_EOF || fail_in_archive(input.archive);
    struct source source = {.archive = input.archive, .memory = memory_limit()};
    bool ok = source_fill_all(&source);
    *content = source.held;
    return ok;
}
