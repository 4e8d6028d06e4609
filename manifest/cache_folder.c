/* Where the cache is, and whether it can be trusted. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/error.h"
#include "core/file.h"
#include "core/privacy.h"
#include "manifest/cache.h"
#include "manifest/eviction.h"

static const char *absolute_path(const char *path, struct pool *pool) {
    char current[PATH_MAX];
    if (*path == '/') return pool_print(pool, "%s", path);
    if (getcwd(current, sizeof current)) return path_join(current, path, pool);
    return (void)fail_errno("%s: cannot find the current folder", path), NULL;
}

/* By XDG's rules, a relative path counts as none. */
static const char *users_folder(struct pool *pool) {
    const char *named = secure_getenv("LARTUNE_CACHE"), *caches = secure_getenv("XDG_CACHE_HOME"),
               *home = secure_getenv("HOME");
    if (named && *named) return absolute_path(named, pool);
    if (caches && *caches == '/') return path_join(caches, "lartune", pool);
    if (home && *home == '/') return path_join(home, ".cache/lartune", pool);
    return (void)fail("none of LARTUNE_CACHE, XDG_CACHE_HOME and HOME names a folder"), NULL;
}

static bool check_folder(const char *folder, bool may_be_missing) {
    struct stat status;
    if (stat(folder, &status) != 0)
        return (may_be_missing && errno == ENOENT) || fail_errno("%s", folder);
    return (S_ISDIR(status.st_mode) || fail("%s: not a folder", folder)) &&
           check_private(folder, &status);
}

const char *cache_locate(const char *given, struct pool *pool) {
    if (given && !*given) return (void)fail("the cache's name is empty"), NULL;
    return given ? absolute_path(given, pool) : users_folder(pool);
}

const char *cache_open(const char *given, struct pool *pool) {
    const char *folder = cache_locate(given, pool);
    return folder && cache_limit(&(int64_t){0}) && check_folder(folder, true) ? folder : NULL;
}

/* Another user may have made it since it was opened. */
bool cache_create(const char *folder) {
    return folder_create_private(folder) && check_folder(folder, false);
}
