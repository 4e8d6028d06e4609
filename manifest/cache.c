#include "manifest/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "manifest/addition.h"
#include "manifest/eviction.h"
#include "manifest/label.h"

/* Far more than any manifest or history, so that a stray file cannot exhaust the memory. */
enum { LARGEST_JSON_BYTES = 16 << 20 };

/* A FIFO would block, and another user's file may date from when the folder was open to all. */
static bool check_readable(const char *path, const struct stat *status) {
    if (!S_ISREG(status->st_mode)) return fail("%s: not a regular file", path);
    if (status->st_uid != geteuid()) return fail("%s: belongs to another user", path);
    return status->st_size <= LARGEST_JSON_BYTES || fail("%s: too large", path);
}

static bool is_readable(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 ? check_readable(path, &status) : fail_errno("%s", path);
}

static const char *path_of(const char *folder, const char *name, const char *suffix,
                           struct pool *pool) {
    const char *whole = pool_print(pool, "%s%s", name, suffix);
    return whole ? path_join(folder, whole, pool) : NULL;
}

static const char *manifest_path(const char *folder, const struct matrix_identity *matrix,
                                 struct pool *pool) {
    char label[LABEL_TEXT_LENGTH];
    return path_of(folder, label_text(matrix, label), MANIFEST_SUFFIX, pool);
}

const char *cache_manifest_path(const char *folder, const struct matrix_identity *matrix,
                                struct pool *pool) {
    struct stat status;
    const char *path = manifest_path(folder, matrix, pool);
    return path && (lstat(path, &status) != 0 || check_readable(path, &status)) ? path : NULL;
}

static void touch(const char *path) {
    if (path) utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
}

static void touch_beside(const char *name, void *folder) {
    SCOPED_POOL(scratch);
    if (index_file_is_own_name(name)) touch(path_join(folder, name, &scratch));
}

/* The manifest comes first, so that it is evicted before the files that it needs. */
void cache_touch(const char *path) {
    SCOPED_POOL(scratch);
    char *folder = path_folder(path, &scratch);
    if (!folder || !is_readable(path)) return;
    touch(path);
    index_files_named_in(path, touch_beside, folder);
}

static bool put_file(struct growth *growth, const char *path, size_t bytes, file_writer *writer,
                     const void *content) {
    struct stat earlier;
    if (!file_size_is_allowed(bytes)) return fail_system(EFBIG) || fail_at("%s", path);
    if (!growth_fits(growth, (int64_t)bytes))
        return fail("%s: LARTUNE_CACHE_SIZE leaves no room for it", path);
    bool replaces = lstat(path, &earlier) == 0;
    if (!file_replace_private(path, writer, content)) return false;
    growth_add(growth, replaces ? earlier.st_size : -1, (int64_t)bytes);
    return true;
}

static bool write_text(FILE *file, const void *text) {
    fputs(text, file);
    fputc('\n', file);
    return true;
}

static bool put_json(struct growth *growth, const char *path, const json_t *root) {
    char *text = json_dumps(root, JSON_FILE_FORMAT);
    if (!text) return fail_memory();
    bool is_written = put_file(growth, path, strlen(text) + 1, write_text, text);
    free(text);
    return is_written;
}

/* Where the lock is not had, a plan that another process adds at that moment may be lost. */
static bool put_manifest(struct growth *growth, const char *path, const struct addition *addition) {
    SCOPED_FOLDER_LOCK(lock);
    SCOPED_MANIFEST(earlier);
    folder_lock_briefly(growth->folder, &lock);
    bool is_sound = is_readable(path) && manifest_read(path, &earlier);
    if (!is_sound && error_status() == LARTUNE_OUT_OF_MEMORY) return false;
    if (!is_sound || !matrix_identity_equal(&earlier.matrix, addition->matrix))
        manifest_release(&earlier);
    json_auto_t *root = addition_apply(addition, &earlier);
    return root && put_json(growth, path, root);
}

bool cache_store(const char *folder, const struct matrix_identity *matrix,
                 const struct new_plan *plan) {
    SCOPED_POOL(scratch);
    struct growth growth = {.folder = folder};
    struct addition addition = addition_of(matrix, plan);
    const char *path = manifest_path(folder, matrix, &scratch);
    bool is_stored = path && cache_limit(&growth.limit) && cache_create(folder);
    for (int i = 0; is_stored && i < PLAN_FILES; i++) {
        const struct index_file *file = &addition.files[i];
        if (!file->items) continue;
        const char *beside = path_join(folder, file->name, &scratch);
        is_stored =
            beside && put_file(&growth, beside, index_file_bytes(file), index_file_print, file);
    }
    is_stored = is_stored && put_manifest(&growth, path, &addition);
    if (is_stored) cache_touch(path);
    growth_settle(&growth);
    return is_stored;
}

json_t *cache_read_history(const char *folder, const char *name) {
    SCOPED_POOL(scratch);
    const char *path = path_of(folder, name, HISTORY_SUFFIX, &scratch);
    json_auto_t *root = path && is_readable(path) ? json_file_read(path) : NULL;
    if (root && !json_is_object(root)) return (void)fail("%s: not a JSON object", path), NULL;
    return json_incref(root);
}

bool cache_write_history(const char *folder, const char *name, const json_t *root) {
    SCOPED_POOL(scratch);
    struct growth growth = {.folder = folder};
    const char *path = path_of(folder, name, HISTORY_SUFFIX, &scratch);
    bool is_written =
        path && cache_limit(&growth.limit) && cache_create(folder) && put_json(&growth, path, root);
    growth_settle(&growth);
    return is_written;
}

/* Hosts that share a home folder each find their own. */
static const char *rates_path(const char *folder, const struct machine *m, struct pool *pool) {
    const char *hardware =
        pool_print(pool, "%s %s %lld", m->name, isa_names[m->isa], (long long)m->l3_bytes);
    return hardware ? pool_print(pool, "%s/machine-%016llx.json", folder,
                                 (unsigned long long)XXH3_64bits(hardware, strlen(hardware)))
                    : NULL;
}

void cache_recall_rates(const char *folder, struct machine *machine) {
    SCOPED_POOL(scratch);
    struct machine measured;
    const char *path =
        folder && !machine->alone.threads ? rates_path(folder, machine, &scratch) : NULL;
    json_auto_t *root = path && is_readable(path) ? json_file_read(path) : NULL;
    if (root && machine_from_json(root, &measured) && machine_is_same(&measured, machine))
        machine_take_rates(machine, &measured);
}

bool cache_remember_rates(const char *folder, const struct machine *machine) {
    SCOPED_POOL(scratch);
    const char *path = rates_path(folder, machine, &scratch);
    json_auto_t *root = machine_and_rates_to_json(machine);
    char *text = json_dumps(root, JSON_FILE_FORMAT);
    bool is_written = (text || fail_memory()) && path && cache_create(folder) &&
                      file_replace_private(path, write_text, text);
    free(text);
    return is_written;
}
