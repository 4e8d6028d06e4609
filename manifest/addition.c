#include "manifest/addition.h"

struct addition addition_of(const struct matrix_identity *matrix, const struct new_plan *plan) {
    struct addition a = {.matrix = matrix, .plan = plan};
    if (plan->is_gainless) return a;
    const int32_t *order = plan->old_index;
    int32_t rows = plan_rows(matrix, &plan->entry.key), cols = plan_cols(matrix, &plan->entry.key);
    if (order) a.files[ROW_ORDER_FILE] = index_file_of("order", order, rows);
    if (order && rows != cols)
        a.files[COLUMN_ORDER_FILE] = index_file_of("order", order + rows, cols);
    if (plan->rewrites.count)
        a.files[REWRITES_FILE] = index_file_of("rewrites", (const int32_t *)plan->rewrites.list,
                                               2 * plan->rewrites.count);
    return a;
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

static const char *name_or_null(const struct index_file *file) {
    return file->items ? file->name : NULL;
}

json_t *addition_apply(const struct addition *a, const struct manifest *earlier) {
    json_auto_t *root = earlier->root
                            ? json_deep_copy(earlier->root)
                            : json_pack("{s:i, s:o, s:[]}", "format_version", MANIFEST_VERSION,
                                        "matrix", identity_to_json(a->matrix), "plans");
    struct plan_entry entry = a->plan->entry;
    entry.permutation = name_or_null(&a->files[ROW_ORDER_FILE]);
    entry.column_permutation = name_or_null(&a->files[COLUMN_ORDER_FILE]);
    entry.rewrites = name_or_null(&a->files[REWRITES_FILE]);
    entry.rewrite_count = a->plan->rewrites.count;
    json_t *pattern = a->plan->pattern;
    bool is_added = a->plan->is_gainless
                        ? put_gainless(root, earlier, &entry)
                        : put_plan(root, earlier, &entry) &&
                              (!pattern || json_object_set(root, "pattern", pattern) == 0);
    return is_added ? json_incref(root) : ((void)fail_memory(), NULL);
}
