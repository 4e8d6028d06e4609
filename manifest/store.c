#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "core/file.h"
#include "manifest/addition.h"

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

static bool write_files(const char *path, const char *folder, const struct folder_lock *lock,
                        const struct addition *addition, const struct manifest *earlier) {
    SCOPED_POOL(scratch);
    const char *beside = NULL;
    for (const struct index_file *f = addition->files; f < addition->files + PLAN_FILES; f++) {
        if (!f->items) continue;
        beside = pool_print(&scratch, "%s/%s", folder, f->name);
        if (!beside || !file_replace(beside, index_file_print, f)) return false;
    }
    if (beside) fsync(lock->descriptor); /* so that a power cut cannot keep the manifest alone */
    json_auto_t *root = addition_apply(addition, earlier);
    return root ? json_file_write(path, root) : fail_at("%s", path);
}

static void retire_unless_kept(struct sweep *sweep, const struct addition *addition,
                               const char *name) {
    for (int i = 0; name && i < PLAN_FILES; i++)
        if (strcmp(name, addition->files[i].name) == 0) return;
    sweep_retire(sweep, name);
}

static bool store_under_lock(struct sweep *sweep, const char *path,
                             const struct matrix_identity *matrix, const struct new_plan *plan) {
    SCOPED_FOLDER_LOCK(lock);
    SCOPED_MANIFEST(earlier);
    if (!folder_lock(sweep->folder, &lock) || !read_earlier(path, matrix, &earlier)) return false;
    sweep_begin(sweep, lock.is_exclusive);
    struct addition addition = addition_of(matrix, plan);
    bool stored = write_files(path, sweep->folder, &lock, &addition, &earlier);
    if (!has_suffix(path, ".json")) return stored; /* no search would find what it uses */

    int replaced = manifest_find_plan(&earlier, &plan->entry.key);
    if (stored && replaced >= 0) {
        retire_unless_kept(sweep, &addition, earlier.plans[replaced].permutation);
        retire_unless_kept(sweep, &addition, earlier.plans[replaced].column_permutation);
        retire_unless_kept(sweep, &addition, earlier.plans[replaced].rewrites);
    }
    for (int i = 0; !stored && i < PLAN_FILES; i++) sweep_retire(sweep, addition.files[i].name);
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
