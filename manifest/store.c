#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "core/file.h"
#include "manifest/manifest.h"
#include "manifest/permutation_file.h"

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

static bool uses_permutation(const struct manifest *manifest, const char *name) {
    for (int i = 0; i < manifest->plan_count; i++) {
        const char *rows = manifest->plans[i].permutation,
                   *columns = manifest->plans[i].column_permutation;
        if ((rows && strcmp(rows, name) == 0) || (columns && strcmp(columns, name) == 0))
            return true;
    }
    return false;
}

/* A copy of a manifest, kept for diff, shares its permutations. When in doubt the file stays. */
static void remove_if_unused(const char *folder, const char *name) {
    if (!name) return;
    SCOPED_POOL(scratch);
    char **paths = folder_list(folder, ".json", &scratch);
    const char *file = pool_print(&scratch, "%s/%s", folder, name);
    if (!paths || !file || !permutation_is_own_name(name)) return;
    for (; *paths; paths++) {
        SCOPED_MANIFEST(other);
        if (manifest_read(*paths, &other) ? uses_permutation(&other, name)
                                          : has_suffix(*paths, MANIFEST_SUFFIX))
            return;
    }
    unlink(file);
}

/* The other plans stay as the JSON that was read, with any fields that this version does not know.
 */
static bool put_plan(json_t *list, const struct manifest *earlier, const struct plan_entry *plan) {
    json_t *object = plan_entry_to_json(plan);
    int index = manifest_find_plan(earlier, &plan->key);
    if (index >= 0) return json_array_set_new(list, index, object) == 0;
    return json_array_append_new(list, object) == 0;
}

json_t *identity_to_json(const struct matrix_identity *matrix) {
    return json_pack("{s:I, s:I, s:I, s:s}", "rows", (json_int_t)matrix->rows, "cols",
                     (json_int_t)matrix->cols, "nnz", (json_int_t)matrix->nnz, "fingerprint",
                     matrix->fingerprint);
}

static bool store_locked(const char *path, const char *folder, const struct matrix_identity *matrix,
                         const struct new_plan *plans, int count) {
    SCOPED_MANIFEST(earlier);
    if (!read_earlier(path, matrix, &earlier)) return false;
    json_auto_t *root = earlier.root
                            ? json_deep_copy(earlier.root)
                            : json_pack("{s:i, s:o, s:[]}", "format_version", MANIFEST_VERSION,
                                        "matrix", identity_to_json(matrix), "plans");
    for (int i = 0; i < count; i++) {
        char name[PERMUTATION_NAME_LENGTH], column_name[PERMUTATION_NAME_LENGTH];
        struct plan_entry entry = plans[i].entry;
        const int32_t *order = plans[i].old_index;
        int32_t rows = plan_rows(matrix, &entry.key), cols = plan_cols(matrix, &entry.key);
        entry.permutation = order ? name : NULL;
        entry.column_permutation = order && rows != cols ? column_name : NULL;
        if ((order && !permutation_write(folder, order, rows, name)) ||
            (entry.column_permutation &&
             !permutation_write(folder, order + rows, cols, column_name)))
            return false;
        if (!put_plan(json_object_get(root, "plans"), &earlier, &entry))
            return fail("%s: cannot put the plan into JSON", path);
    }
    if (!json_file_write(path, root)) return false;
    for (int i = 0; has_suffix(path, ".json") && i < earlier.plan_count; i++) {
        remove_if_unused(folder, earlier.plans[i].permutation);
        remove_if_unused(folder, earlier.plans[i].column_permutation);
    }
    return true;
}

bool manifest_store(const char *path, const struct matrix_identity *matrix,
                    const struct new_plan *plans, int count) {
    SCOPED_POOL(scratch);
    const char *folder = path_folder(path, &scratch);
    SCOPED_FOLDER_LOCK(lock);
    return folder && folder_lock(folder, &lock) && store_locked(path, folder, matrix, plans, count);
}
