#include "manifest/sweep.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "core/numeric.h"
#include "core/partial.h"
#include "core/stamp.h"
#include "manifest/index_file.h"
#include "manifest/recording.h"

/* A pass may read this many files for each that it could delete. */
enum { READS_PER_RETIRED_FILE = 16 };

/* Version 0.1.0 wrote to PATH.PID.partial, and held no lock on it but the folder's. */
static void remove_numbered_partials(const char *folder) {
    static const char *const patterns[] = {"*.json.[0-9]*", "order-*.npy.[0-9]*",
                                           "rewrites-*.npy.[0-9]*"};
    SCOPED_POOL(scratch);
    for (char **path = folder_list(folder, PARTIAL_SUFFIX, &scratch); path && *path; path++)
        for (int i = 0; i < COUNT_OF(patterns); i++)
            if (fnmatch(patterns[i], path_name(*path), 0) == 0) unlink(*path);
}

void sweep_begin(struct sweep *sweep, bool is_lock_exclusive) {
    if (sweep->has_begun) return;
    sweep->has_begun = true;
    partials_remove_abandoned(sweep->folder);
    if (is_lock_exclusive) remove_numbered_partials(sweep->folder);
}

static bool read_stamp(const char *path, struct stamp *stamp) {
    struct stat status;
    if (!path || lstat(path, &status) != 0) return false;
    *stamp = stamp_of(&status);
    return true;
}

void sweep_retire(struct sweep *sweep, const char *name) {
    SCOPED_POOL(scratch);
    struct stamp stamp;
    if (!name || !index_file_is_own_name(name) ||
        !read_stamp(path_join(sweep->folder, name, &scratch), &stamp))
        return;
    if (!sweep->retired) sweep->retired = json_object();
    json_object_set_new(sweep->retired, name,
                        json_stringn_nocheck((const char *)&stamp, sizeof stamp));
}

static void spare(const char *name, void *retired) {
    json_object_del(retired, name);
}

/* A copy of a manifest, kept for diff, shares its files. When in doubt a file stays. */
static bool spare_those_in_use(struct sweep *sweep) {
    SCOPED_POOL(scratch);
    char **paths = NULL;
    {
        SCOPED_FOLDER_LOCK(lock); /* a listing can miss a file that is being replaced */
        if (folder_lock(sweep->folder, &lock))
            paths = folder_list(sweep->folder, ".json", &scratch);
    }
    if (!paths) return false;
    for (sweep->last_length = 0; *paths; paths++, sweep->last_length++)
        if (json_object_size(sweep->retired) && !has_suffix(*paths, RECORDING_SUFFIX) &&
            !index_files_named_in(*paths, spare, sweep->retired))
            return false;
    return true;
}

/* The manifests were read without the lock. Any store that has taken up a file since it was retired
 * has also written it again, which its stamp shows. */
static void remove_retired(const struct sweep *sweep) {
    SCOPED_FOLDER_LOCK(lock);
    if (!folder_lock(sweep->folder, &lock)) return;
    const char *name = NULL;
    json_t *bytes = NULL;
    json_object_foreach(sweep->retired, name, bytes) {
        SCOPED_POOL(scratch);
        struct stamp then, now;
        const char *path = path_join(sweep->folder, name, &scratch);
        memcpy(&then, json_string_value(bytes), sizeof then);
        if (path && read_stamp(path, &now) && stamp_equal(&then, &now)) unlink(path);
    }
}

void sweep_finish(struct sweep *sweep) {
    if (!sweep->retired) return;
    struct saved_error earlier;
    save_error(&earlier);
    if (spare_those_in_use(sweep)) remove_retired(sweep);
    json_decref(sweep->retired);
    sweep->retired = NULL;
    (void)restore_error(&earlier);
}

void sweep_if_due(struct sweep *sweep) {
    if (READS_PER_RETIRED_FILE * json_object_size(sweep->retired) >= sweep->last_length)
        sweep_finish(sweep);
}
