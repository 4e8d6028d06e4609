#include <string.h>

#include "core/error.h"
#include "manifest/index_file.h"
#include "manifest/manifest.h"
#include "matrix/permute.h"

bool identity_from_json(json_t *root, struct matrix_identity *matrix) {
    json_int_t rows = 0, cols = 0, nnz = 0;
    const char *fingerprint = NULL;
    if (!json_take(root, "matrix", "{s:{s:I, s:I, s:I, s:s}}", "matrix", "rows", &rows, "cols",
                   &cols, "nnz", &nnz, "fingerprint", &fingerprint))
        return false;
    if (rows < 0 || cols < 0 || nnz < 0 || rows > INT32_MAX || cols > INT32_MAX)
        return fail("matrix: rows, cols or nnz is out of range");
    if (strspn(fingerprint, "0123456789abcdef") != FINGERPRINT_LENGTH ||
        fingerprint[FINGERPRINT_LENGTH] != '\0')
        return fail("matrix: fingerprint must be %d hexadecimal digits", FINGERPRINT_LENGTH);
    *matrix = (struct matrix_identity){.rows = rows, .cols = cols, .nnz = nnz};
    memcpy(matrix->fingerprint, fingerprint, FINGERPRINT_LENGTH);
    return true;
}

int manifest_find_plan(const struct manifest *manifest, const struct plan_key *key) {
    for (int i = 0; i < manifest->plan_count; i++)
        if (plan_key_equal(&manifest->plans[i].key, key)) return i;
    return -1;
}

int manifest_find_gainless(const struct manifest *manifest, const struct plan_key *key) {
    for (int i = 0; i < manifest->gainless_count; i++)
        if (plan_key_equal(&manifest->gainless[i], key)) return i;
    return -1;
}

static bool parse_gainless(struct manifest *m) {
    json_t *list = json_object_get(m->root, "gainless");
    if (!list) return true;
    if (!json_is_array(list)) return fail("gainless must be a list");
    m->gainless = pool_take(&m->pool, json_array_size(list), sizeof *m->gainless);
    for (; m->gainless && (size_t)m->gainless_count < json_array_size(list); m->gainless_count++)
        if (!plan_key_from_json(json_array_get(list, m->gainless_count),
                                &m->gainless[m->gainless_count]))
            return fail_at("gainless[%d]", m->gainless_count);
    return m->gainless != NULL;
}

static bool parse(struct manifest *m) {
    if (!json_check_version(m->root, MANIFEST_VERSION) || !identity_from_json(m->root, &m->matrix))
        return false;
    json_t *plans = json_object_get(m->root, "plans");
    if (!json_is_array(plans)) return fail("plans must be a list");
    m->plans = pool_take(&m->pool, json_array_size(plans), sizeof *m->plans);
    if (!m->plans) return false;
    for (size_t i = 0; i < json_array_size(plans); i++) {
        if (!plan_entry_from_json(json_array_get(plans, i), &m->plans[i]))
            return fail_at("plans[%zu]", i);
        int earlier = manifest_find_plan(m, &m->plans[i].key);
        if (earlier >= 0) return fail("plans[%zu] has the same key as plans[%d]", i, earlier);
        m->plan_count++;
    }
    return parse_gainless(m);
}

bool manifest_read(const char *path, struct manifest *manifest) {
    *manifest = (struct manifest){.root = json_file_read(path)};
    if (!manifest->root) return false;
    manifest->path = pool_print(&manifest->pool, "%s", path);
    return (manifest->path && parse(manifest)) || fail_at("%s", path);
}

bool manifest_read_identity(const char *path, struct matrix_identity *matrix) {
    json_auto_t *opening = json_file_read_opening(path);
    if (opening && identity_from_json(opening, matrix)) return true;
    json_auto_t *whole = json_file_read(path); /* an editor may have moved "matrix" down */
    return whole && identity_from_json(whole, matrix);
}

void manifest_release(struct manifest *manifest) {
    json_decref(manifest->root);
    pool_release(&manifest->pool);
    *manifest = (struct manifest){0};
}

static bool permutation_read(const char *manifest, const char *name, int32_t n,
                             int32_t *old_index) {
    SCOPED_POOL(scratch);
    const char *what = pool_print(&scratch, "a permutation of %d rows", n);
    if (!what || !index_file_read(manifest, name, what, n, old_index)) return false;
    return (permutation_invert(old_index, n, &scratch) && index_file_check(name, old_index, n)) ||
           fail_at_index_file(manifest, name);
}

bool manifest_rewrites(const struct manifest *manifest, const struct plan_entry *plan,
                       struct pool *pool, struct rewrites *rewrites) {
    *rewrites = (struct rewrites){0};
    if (!plan->rewrites) return true;
    if (plan->rewrite_count > MAX_REWRITES_PER_ROW * manifest->matrix.rows)
        return fail("there are more than %d rewrites for each row", MAX_REWRITES_PER_ROW);
    int32_t count = plan->rewrite_count, *pairs = pool_take(pool, 2L * count, sizeof *pairs);
    const char *what = pool_print(pool, "%d rewrites", count);
    if (!pairs || !what || !index_file_read(manifest->path, plan->rewrites, what, 2 * count, pairs))
        return false;
    if (!index_file_check(plan->rewrites, pairs, 2 * count))
        return fail_at_index_file(manifest->path, plan->rewrites);
    *rewrites = (struct rewrites){(const struct rewrite *)pairs, count};
    return true;
}

bool manifest_permutation(const struct manifest *manifest, const struct plan_entry *plan,
                          struct pool *pool, const int32_t **old_index) {
    *old_index = NULL;
    if (!plan->permutation) return true;
    const char *path = manifest->path;
    int32_t rows = plan_rows(&manifest->matrix, &plan->key),
            cols = plan_cols(&manifest->matrix, &plan->key);
    if (rows != cols && !plan->column_permutation)
        return fail("the matrix is rectangular, but column_permutation is missing");
    int32_t *order = pool_take(pool, permutation_length(rows, cols), sizeof *order);
    if (!order || !permutation_read(path, plan->permutation, rows, order) ||
        (rows != cols && !permutation_read(path, plan->column_permutation, cols, order + rows)))
        return false;
    *old_index = order;
    return true;
}
