#include "core/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/error.h"
#include "core/partial.h"

bool has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool has_suffix(const char *text, const char *suffix) {
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

size_t whole_characters(const char *text, size_t room) {
    size_t length = strnlen(text, room);
    while (length > 0 && (text[length] & 0xC0) == 0x80) length--;
    return length;
}

bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_regular_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(const char *path, struct pool *pool) {
    char *copy = pool_print(pool, "%s", path);
    return copy ? dirname(copy) : NULL;
}

char *path_join(const char *folder, const char *name, struct pool *pool) {
    return pool_print(pool, has_suffix(folder, "/") ? "%s%s" : "%s/%s", folder, name);
}

char *path_from_command(const char *relative, struct pool *pool) {
    char command[PATH_MAX];
    if (realpath("/proc/self/exe", command))
        return pool_print(pool, "%s/%s", dirname(dirname(command)), relative);
    return (void)fail_errno("cannot find the command's own folder"), NULL;
}

static bool create_with_mode(const char *path, mode_t mode) {
    if (is_folder(path)) return true;
    SCOPED_POOL(scratch);
    const char *parent = path_folder(path, &scratch);
    if (!parent || (strcmp(parent, path) != 0 && !create_with_mode(parent, mode))) return false;
    if (mkdir(path, mode) == 0) return true;
    int error = errno;
    return is_folder(path) || fail_system(error) || fail_at("%s: cannot create the folder", path);
}

bool folder_create(const char *path) {
    return create_with_mode(path, 0777);
}

bool folder_create_private(const char *path) {
    return create_with_mode(path, 0700);
}

bool folder_check_writable(const char *folder) {
    return access(folder, W_OK) == 0 || fail_errno("%s: cannot write there", folder);
}

bool folder_lock(const char *folder, struct folder_lock *lock) {
    lock->descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock->descriptor < 0) return fail_errno("%s", folder);
    while (!(lock->is_exclusive = flock(lock->descriptor, LOCK_EX) == 0) && errno == EINTR)
        continue;
    return lock->is_held = true;
}

void folder_lock_briefly(const char *folder, struct folder_lock *lock) {
    enum { TRIES = 20, PAUSE_NANOSECONDS = 500000 };
    lock->descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    lock->is_held = lock->is_brief = lock->descriptor >= 0;
    for (int i = 0; lock->is_held && i < TRIES; i++) {
        lock->is_exclusive = flock(lock->descriptor, LOCK_EX | LOCK_NB) == 0;
        if (lock->is_exclusive || errno != EWOULDBLOCK) return;
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
    }
}

void folder_unlock(const struct folder_lock *lock) {
    if (!lock->is_held) return;
    if (!lock->is_brief) fsync(lock->descriptor);
    flock(lock->descriptor, LOCK_UN); /* a child forked meanwhile shares the descriptor */
    close(lock->descriptor);
}

static int by_bytes(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

char **folder_list(const char *folder, const char *suffix, struct pool *pool) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, by_bytes);
    if (count < 0) return (void)fail_errno("%s", folder), NULL;
    char **paths = pool_take_zeroed(pool, (size_t)count + 1, sizeof *paths);
    for (int i = 0, kept = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (paths && name[0] != '.' && has_suffix(name, suffix)) {
            char *path = path_join(folder, name, pool);
            if (path && is_regular_file(path)) paths[kept++] = path;
        }
        free(entries[i]);
    }
    free(entries);
    return pool->failed ? NULL : paths;
}

/* Whether `path` lies under the folder; both are resolved. */
static bool is_under(const char *path, const char *folder) {
    size_t length = strcmp(folder, "/") ? strlen(folder) : 0;
    return strncmp(path, folder, length) == 0 && path[length] == '/';
}

int file_open_beside(const char *neighbour, const char *name, struct stat *status) {
    SCOPED_POOL(scratch);
    char file[PATH_MAX], home[PATH_MAX], target[PATH_MAX];
    const char *folder = path_folder(neighbour, &scratch);
    const char *path = folder ? pool_print(&scratch, "%s/%s", folder, name) : NULL;
    if (!path) return -1;
    if (!realpath(path, file) || !realpath(folder, home) || stat(file, status) != 0)
        return error_set_system(errno), -1;
    if (!is_under(file, home) && !(realpath(neighbour, target) && is_under(file, dirname(target))))
        return error_set(LARTUNE_INVALID_INPUT, "it leads outside the folder"), -1;
    if (!S_ISREG(status->st_mode))
        return error_set(LARTUNE_INVALID_INPUT, "not a regular file"), -1;
    int descriptor = open(file, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0) error_set_system(errno);
    return descriptor;
}

bool file_size_is_allowed(size_t bytes) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || bytes <= limit.rlim_cur;
}

typedef bool file_placer(FILE *file, const char *partial, const char *path);

static bool place_durably(FILE *file, const char *partial, const char *path) {
    return fsync(fileno(file)) == 0 && rename(partial, path) == 0;
}

/* A rename over a file makes ext4 write the new one out, which can take milliseconds. An exchange
 * does not. */
static bool place_quickly(FILE *file, const char *partial, const char *path) {
    (void)file;
    if (!is_regular_file(path) || renameat2(AT_FDCWD, partial, AT_FDCWD, path, RENAME_EXCHANGE))
        return rename(partial, path) == 0;
    unlink(partial);
    return true;
}

static bool replace(const char *path, mode_t mode, file_placer *place, file_writer *writer,
                    const void *content) {
    SCOPED_POOL(scratch);
    const char *folder = path_folder(path, &scratch), *partial = NULL;
    if (!folder) return false;
    FILE *file = partial_create(folder, mode, &scratch, &partial);
    if (!file) return fail_errno("%s: cannot write", path);
    bool produced = writer(file, content);
    /* The file stays open until it is renamed, or another process could take it for abandoned. */
    bool stored = produced && fflush(file) == 0 && !ferror(file) && place(file, partial, path);
    if (produced && !stored) stored = fail_errno("%s: cannot write", path);
    fclose(file);
    if (!stored) unlink(partial);
    return stored;
}

bool file_replace(const char *path, file_writer *writer, const void *content) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail("%s: cannot write: not a regular file", path);
    return replace(path, 0666, place_durably, writer, content);
}

bool file_replace_private(const char *path, file_writer *writer, const void *content) {
    return replace(path, 0600, place_quickly, writer, content);
}
