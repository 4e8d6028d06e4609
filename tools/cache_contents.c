#include "tools/cache_contents.h"

#include "core/error.h"
#include "core/file.h"
#include "manifest/cache.h"
#include "manifest/cache_files.h"
#include "manifest/eviction.h"

struct contents {
    json_t *matrices; /* a list */
    json_t *by_key;   /* the same objects, by fingerprint, or by size while that is unknown */
};

/* The matrix's object, which is added if it is new. */
static json_t *matrix_of(struct contents *c, json_t *root) {
    SCOPED_POOL(scratch);
    json_int_t rows = 0, cols = 0, nnz = 0;
    if (!json_take(root, "matrix", "{s:{s:I, s:I, s:I}}", "matrix", "rows", &rows, "cols", &cols,
                   "nnz", &nnz))
        return NULL;
    const char *fingerprint =
        json_string_value(json_object_get(json_object_get(root, "matrix"), "fingerprint"));
    const char *key = fingerprint && *fingerprint
                          ? pool_print(&scratch, "%lldx%lld-%s", rows, cols, fingerprint)
                          : pool_print(&scratch, "%lldx%lld:%lld", rows, cols, nnz);
    json_t *matrix = json_object_get(c->by_key, key);
    if (matrix) return matrix;
    matrix = json_pack("{s:I, s:I, s:I, s:s?, s:n, s:[], s:[]}", "rows", rows, "cols", cols, "nnz",
                       nnz, "fingerprint", fingerprint, "manifest", "plans", "uses");
    if (json_object_set_new(c->by_key, key, matrix) == 0 &&
        json_array_append(c->matrices, matrix) == 0)
        return matrix;
    return (void)fail_memory(), NULL;
}

static bool append(json_t *object, const char *list, json_t *element) {
    return json_array_append_new(json_object_get(object, list), element) == 0 || fail_memory();
}

static bool add_manifest(struct contents *c, const char *path) {
    SCOPED_MANIFEST(manifest);
    json_t *matrix = manifest_read(path, &manifest) ? matrix_of(c, manifest.root) : NULL;
    if (!matrix) return false;
    for (int i = 0; i < manifest.plan_count; i++) {
        const struct plan_entry *plan = &manifest.plans[i];
        json_t *brief = plan_key_to_json(&plan->key);
        json_put(&brief, "kernel", json_string(plan->choices[0].kernel));
        json_put(&brief, "ordering", json_string(plan->choices[0].ordering));
        if (!append(matrix, "plans", brief)) return false;
    }
    return json_object_set_new(matrix, "manifest", json_string(path_name(path))) == 0 ||
           fail_memory();
}

static bool add_trial(json_t *use, json_t *candidate) {
    const char *kernel = NULL, *ordering = NULL;
    if (!(json_number_value(json_object_get(candidate, "measured_share")) > 0)) return true;
    return json_take_string(candidate, "kernel", &kernel) &&
           json_take_string(candidate, "ordering", &ordering) &&
           append(use, "tried", json_pack("{s:s, s:s}", "kernel", kernel, "ordering", ordering));
}

static bool add_history(struct contents *c, const char *path) {
    json_auto_t *root = json_file_read(path);
    const char *text = NULL;
    double calls = 0, seconds = 0;
    if (!root || !json_take(root, "history", "{s:s, s:F, s:F}", "use", &text, "calls", &calls,
                            "seconds", &seconds))
        return false;
    json_auto_t *use = json_pack("{s:s, s:O, s:f, s:[]}", "use", text, "calls",
                                 json_object_get(root, "calls"), "seconds", seconds, "tried");
    json_t *candidates = json_object_get(root, "candidates");
    for (size_t i = 0; i < json_array_size(candidates); i++)
        if (!add_trial(use, json_array_get(candidates, i))) return false;
    json_t *matrix = matrix_of(c, root);
    return matrix && append(matrix, "uses", json_incref(use));
}

json_t *cache_contents(const char *folder) {
    SCOPED_POOL(pool);
    struct cache_files files;
    int64_t limit = 0, bytes = 0;
    int damaged = 0;
    if (!cache_limit(&limit) || !cache_files_list(folder, &pool, &files)) return NULL;
    json_auto_t *matrices = json_array(), *by_key = json_object();
    struct contents c = {matrices, by_key};
    for (int i = files.count - 1; i >= 0; i--) {
        const struct cache_file *file = &files.list[i];
        bytes += file->bytes;
        if (file->kind == CACHED_INDEX_FILE ||
            (file->kind == CACHED_MANIFEST ? add_manifest : add_history)(&c, file->path))
            continue;
        if (error_status() == LARTUNE_OUT_OF_MEMORY) return NULL;
        damaged += is_regular_file(file->path); /* or else it has just been evicted */
    }
    json_t *name = json_string(folder); /* a path need not be UTF-8, as JSON must */
    json_t *root = json_pack("{s:o?, s:I, s:I, s:i, s:i, s:O}", "folder", name, "bytes",
                             (json_int_t)bytes, "limit_bytes", (json_int_t)limit, "files",
                             files.count, "damaged_files", damaged, "matrices", matrices);
    return root ? root : ((void)fail_memory(), NULL);
}
