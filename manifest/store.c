#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "core/file.h"
#include "core/numeric.h"
#include "manifest/index_file.h"
#include "manifest/manifest.h"

/* Leaves *earlier empty if there is none. An empty file, as mktemp makes, holds nothing to lose. */
static bool read_earlier(const char *path, const struct matrix_identity *matrix,
                         struct manifest *earlier) {
    struct stat status;
    if (stat(path, &status) != 0) return true;
    if (!S_ISREG(status.st_mode)) return fail("%s: cannot write: not a regular file", path);
    if (status.st_size == 0) return true;
    if (!manifest_read(path, earlier))
        return fail("%s; delete the file or choose another name", error_message());
    return matrix_identity_equal(&earlier->matrix, matrix) ||
           fail("%s: holds the plans of another matrix; delete it or choose another name", path);
}

bool manifest_check_replaceable(const char *path, const struct matrix_identity *matrix) {
    SCOPED_MANIFEST(earlier);
    return read_earlier(path, matrix, &earlier);
}

/* The list's other elements stay as the JSON that was read, with any fields that this version does
 * not know. `index` is that of the one to replace, or -1. */
static bool put(json_t *list, int index, json_t *object) {
    if (index >= 0) return json_array_set_new(list, index, object) == 0;
    return json_array_append_new(list, object) == 0;
}

static bool put_plan(json_t *root, const struct manifest *earlier, const struct plan_entry *plan) {
    json_t *gainless = json_object_get(root, "gainless");
    int outdated = manifest_find_gainless(earlier, &plan->key);
    if (outdated >= 0) json_array_remove(gainless, outdated);
    if (json_array_size(gainless) == 0) json_object_del(root, "gainless");
    return put(json_object_get(root, "plans"), manifest_find_plan(earlier, &plan->key),
               plan_entry_to_json(plan));
}

static bool put_gainless(json_t *root, const struct manifest *earlier,
                         const struct plan_entry *plan) {
    int outdated = manifest_find_plan(earlier, &plan->key);
    if (outdated >= 0) json_array_remove(json_object_get(root, "plans"), outdated);
    if (!json_object_get(root, "gainless")) json_object_set_new(root, "gainless", json_array());
    return put(json_object_get(root, "gainless"), manifest_find_gainless(earlier, &plan->key),
               gainless_entry_to_json(plan));
}

json_t *identity_to_json(const struct matrix_identity *matrix) {
    return json_pack("{s:I, s:I, s:I, s:s}", "rows", (json_int_t)matrix->rows, "cols",
                     (json_int_t)matrix->cols, "nnz", (json_int_t)matrix->nnz, "fingerprint",
                     matrix->fingerprint);
}

struct storing {
    const char *path, *folder;
    const struct matrix_identity *matrix;
    struct folder_lock *lock;
    char names[3][INDEX_FILE_NAME_LENGTH]; /* of the new plan's two orders, and its rewrites */
};

static bool write_files(struct storing *s, const struct manifest *earlier,
                        const struct new_plan *plan) {
    json_auto_t *root = earlier->root
                            ? json_deep_copy(earlier->root)
                            : json_pack("{s:i, s:o, s:[]}", "format_version", MANIFEST_VERSION,
                                        "matrix", identity_to_json(s->matrix), "plans");
    struct plan_entry entry = plan->entry;
    if (plan->is_gainless)
        return put_gainless(root, earlier, &entry) ? json_file_write(s->path, root)
                                                   : fail_memory() || fail_at("%s", s->path);
    const int32_t *order = plan->old_index;
    int32_t rows = plan_rows(s->matrix, &entry.key), cols = plan_cols(s->matrix, &entry.key);
    entry.permutation = order ? s->names[0] : NULL;
    entry.column_permutation = order && rows != cols ? s->names[1] : NULL;
    if ((order && !index_file_write(s->folder, "order", order, rows, s->names[0])) ||
        (entry.column_permutation &&
         !index_file_write(s->folder, "order", order + rows, cols, s->names[1])))
        return false;
    entry.rewrite_count = plan->rewrites.count;
    entry.rewrites = entry.rewrite_count ? s->names[2] : NULL;
    if (entry.rewrites &&
        !index_file_write(s->folder, "rewrites", (const int32_t *)plan->rewrites.list,
                          2 * entry.rewrite_count, s->names[2]))
        return false;
    /* So that a power cut cannot keep the manifest alone. */
    if (order || entry.rewrites) fsync(s->lock->descriptor);
    if (!put_plan(root, earlier, &entry) ||
        (plan->pattern && json_object_set(root, "pattern", plan->pattern)))
        return fail_memory() || fail_at("%s", s->path);
    return json_file_write(s->path, root);
}

static void retire_unless_kept(struct sweep *sweep, const struct storing *s, const char *name) {
    for (int i = 0; name && i < COUNT_OF(s->names); i++)
        if (strcmp(name, s->names[i]) == 0) return;
    sweep_retire(sweep, name);
}

static bool store_under_lock(struct sweep *sweep, const char *path,
                             const struct matrix_identity *matrix, const struct new_plan *plan) {
    SCOPED_FOLDER_LOCK(lock);
    SCOPED_MANIFEST(earlier);
    struct storing s = {path, sweep->folder, matrix, &lock, {""}};
    if (!folder_lock(s.folder, &lock) || !read_earlier(path, matrix, &earlier)) return false;
    sweep_begin(sweep, lock.is_exclusive);
    bool stored = write_files(&s, &earlier, plan);
    if (!has_suffix(path, ".json")) return stored; /* no search would find what it uses */

    int replaced = manifest_find_plan(&earlier, &plan->entry.key);
    if (stored && replaced >= 0) {
        retire_unless_kept(sweep, &s, earlier.plans[replaced].permutation);
        retire_unless_kept(sweep, &s, earlier.plans[replaced].column_permutation);
        retire_unless_kept(sweep, &s, earlier.plans[replaced].rewrites);
    }
    for (int i = 0; !stored && i < COUNT_OF(s.names); i++) sweep_retire(sweep, s.names[i]);
    return stored;
}

bool manifest_store_among(struct sweep *sweep, const char *path,
                          const struct matrix_identity *matrix, const struct new_plan *plan) {
    bool stored = store_under_lock(sweep, path, matrix, plan);
    sweep_if_due(sweep);
    return stored;
}

bool manifest_store(const char *path, const struct matrix_identity *matrix,
                    const struct new_plan *plan) {
    SCOPED_POOL(scratch);
    struct sweep sweep = {.folder = path_folder(path, &scratch)};
    bool stored = sweep.folder && store_under_lock(&sweep, path, matrix, plan);
    sweep_finish(&sweep);
    return stored;
}
