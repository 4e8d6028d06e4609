#include "manifest/cache_files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "manifest/cache.h"
#include "manifest/index_file.h"
#include "manifest/label.h"

/* A larger file of JSON is the user's data, and no manifest. */
enum { LARGEST_MANIFEST_BYTES = 4 << 20 };

static bool kind_of(const char *name, enum cache_file_kind *kind) {
    struct label label;
    *kind = label_from_name(name, HISTORY_SUFFIX, &label)    ? CACHED_HISTORY
            : label_from_name(name, MANIFEST_SUFFIX, &label) ? CACHED_MANIFEST
                                                             : CACHED_INDEX_FILE;
    return *kind != CACHED_INDEX_FILE || index_file_is_own_name(name);
}

static void leave_out(const char *name, void *context) {
    struct cache_files *files = context;
    for (int i = 0; i < files->count; i++)
        if (files->list[i].kind == CACHED_INDEX_FILE &&
            strcmp(path_name(files->list[i].path), name) == 0)
            files->list[i] = files->list[--files->count];
}

/* A manifest under a name of the user's choosing keeps the files that it names. */
static void leave_out_shared(char **paths, struct cache_files *files) {
    struct stat status;
    for (enum cache_file_kind kind; *paths; paths++)
        if (has_suffix(*paths, ".json") && !kind_of(path_name(*paths), &kind) &&
            stat(*paths, &status) == 0 && status.st_size <= LARGEST_MANIFEST_BYTES)
            index_files_named_in(*paths, leave_out, files);
}

/* In one tick of the clock, a manifest comes before the files that it needs. */
static int by_use(const void *left, const void *right) {
    const struct cache_file *a = left, *b = right;
    if (a->used.tv_sec != b->used.tv_sec) return a->used.tv_sec < b->used.tv_sec ? -1 : 1;
    if (a->used.tv_nsec != b->used.tv_nsec) return a->used.tv_nsec < b->used.tv_nsec ? -1 : 1;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->path, b->path);
}

bool cache_files_list(const char *folder, struct pool *pool, struct cache_files *files) {
    struct stat status;
    *files = (struct cache_files){0};
    if (stat(folder, &status) != 0 && errno == ENOENT) return true;
    char **paths = folder_list(folder, "", pool);
    if (!paths) return false;
    size_t count = 0;
    while (paths[count]) count++;
    files->list = pool_take(pool, count, sizeof *files->list);
    if (!files->list) return false;
    bool has_index_files = false;
    for (size_t i = 0; i < count; i++) {
        enum cache_file_kind kind;
        if (!kind_of(path_name(paths[i]), &kind) || lstat(paths[i], &status) != 0) continue;
        files->list[files->count++] =
            (struct cache_file){paths[i], kind, status.st_size, status.st_mtim};
        has_index_files |= kind == CACHED_INDEX_FILE;
    }
    if (has_index_files) leave_out_shared(paths, files);
    qsort(files->list, files->count, sizeof *files->list, by_use);
    return true;
}
