#include "core/partial.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <xxhash.h>

#include "core/file.h"
#include "core/stamp.h"

#define PREFIX "lartune-"

enum { HOST_PREFIX_LENGTH = 32, IDLE_SECONDS = 3600 };

static void host_prefix(char *prefix) {
    struct utsname host = {0};
    uname(&host);
    snprintf(prefix, HOST_PREFIX_LENGTH, PREFIX "%08" PRIx32 "-",
             (uint32_t)XXH3_64bits(host.nodename, strlen(host.nodename)));
}

/* Fails if another process took the file for abandoned before it could be locked. */
static bool lock_new_file(FILE *file) {
    struct stat status;
    if (flock(fileno(file), LOCK_EX | LOCK_NB) != 0) return errno != EWOULDBLOCK;
    return fstat(fileno(file), &status) != 0 || status.st_nlink > 0;
}

static FILE *create_new(const char *path, mode_t mode) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (file || descriptor < 0) return file;
    close(descriptor);
    unlink(path);
    return errno = ENOMEM, NULL;
}

FILE *partial_create(const char *folder, mode_t mode, struct pool *pool, const char **path) {
    char prefix[HOST_PREFIX_LENGTH];
    host_prefix(prefix);
    for (uint64_t random = 0; getentropy(&random, sizeof random) == 0;) {
        *path = pool_print(pool, "%s/%s%016" PRIx64 PARTIAL_SUFFIX, folder, prefix, random);
        if (!*path) return errno = ENOMEM, NULL;
        FILE *file = create_new(*path, mode);
        if (!file || lock_new_file(file)) return file;
        fclose(file);
    }
    return NULL;
}

/* A lock may not reach other hosts, so their files must also have lain idle. */
static void remove_if_abandoned(const char *path, bool is_of_this_host) {
    struct stat status;
    int descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0) return;
    bool is_locked_here = flock(descriptor, LOCK_EX | LOCK_NB) == 0;
    if ((is_locked_here || errno != EWOULDBLOCK) && fstat(descriptor, &status) == 0) {
        struct stamp stamp = stamp_of(&status);
        if ((is_locked_here && is_of_this_host) || stamp_age_seconds(&stamp) > IDLE_SECONDS)
            unlink(path);
    }
    close(descriptor);
}

void partials_remove_abandoned(const char *folder) {
    SCOPED_POOL(scratch);
    char prefix[HOST_PREFIX_LENGTH];
    host_prefix(prefix);
    for (char **path = folder_list(folder, PARTIAL_SUFFIX, &scratch); path && *path; path++)
        if (has_prefix(path_name(*path), PREFIX))
            remove_if_abandoned(*path, has_prefix(path_name(*path), prefix));
}
