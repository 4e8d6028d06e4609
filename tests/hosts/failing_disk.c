/* Preloaded, this numbers the calls by which lartune changes files. At call $KILL_AT it kills the
 * process, and from call $FULL_FROM on the disk is full. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#define REPLACEMENT __attribute__((visibility("default")))
#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static long setting(const char *name) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

static bool is_full(void) {
    static long calls;
    if (++calls == setting("KILL_AT")) raise(SIGKILL);
    if (setting("FULL_FROM") == 0 || calls < setting("FULL_FROM")) return false;
    errno = ENOSPC;
    return true;
}

REPLACEMENT int open(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return flags & O_CREAT && is_full() ? -1 : REAL(open)(path, flags, mode);
}

REPLACEMENT int fflush(FILE *file) {
    return file != stdout && is_full() ? EOF : REAL(fflush)(file);
}

REPLACEMENT int fsync(int descriptor) {
    return is_full() ? -1 : REAL(fsync)(descriptor);
}

REPLACEMENT int rename(const char *from, const char *to) {
    return is_full() ? -1 : REAL(rename)(from, to);
}

REPLACEMENT int renameat2(int from_folder, const char *from, int to_folder, const char *to,
                          unsigned flags) {
    return is_full() ? -1 : REAL(renameat2)(from_folder, from, to_folder, to, flags);
}

REPLACEMENT int unlink(const char *path) {
    is_full();
    return REAL(unlink)(path);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
