#include "manifest/recording.h"

#include <string.h>

#include "core/error.h"
#include "core/file.h"
#include "manifest/manifest.h"

const char *recording_path(const char *matrix_path, struct pool *pool) {
    const char *suffix = NULL; /* the last, after which may come a compression's */
    for (const char *at = path_name(matrix_path); (at = strstr(at, RECORDED_MATRIX_SUFFIX)); at++)
        suffix = at;
    int length = (int)(suffix ? (size_t)(suffix - matrix_path) : strlen(matrix_path));
    return pool_print(pool, "%.*s" RECORDING_SUFFIX, length, matrix_path);
}

/* Without them, each call was one pass, and each load had as many. */
static bool finer_counts_from_json(json_t *object, struct recorded_use *use) {
    json_int_t brief = 0, fewest = json_object_get(object, "passes") ? 0 : use->calls / use->loads;
    use->passes = (double)use->calls;
    if (!json_take(object, "counts", "{s?I, s?I, s?F}", "brief_changes", &brief, "fewest_calls",
                   &fewest, "passes", &use->passes))
        return false;
    use->brief_changes = brief;
    use->fewest_calls = fewest;
    return (brief >= 0 && fewest >= 0 && use->passes >= 0) || fail("a count is negative");
}

static bool use_from_json(json_t *object, struct recorded_use *use) {
    json_int_t calls = 0, loads = 0, changes = 0;
    if (!json_is_object(object)) return fail("a use must be an object");
    if (!plan_key_from_json(object, &use->key) ||
        !json_take(object, "counts", "{s:s, s:I, s:I, s:I, s:F}", "library", &use->library, "calls",
                   &calls, "loads", &loads, "value_changes", &changes, "seconds", &use->seconds))
        return false;
    use->calls = calls;
    use->loads = loads;
    use->value_changes = changes;
    if (calls <= 0 || loads <= 0 || changes < 0) return fail("calls and loads must be positive");
    return finer_counts_from_json(object, use);
}

static bool parse(struct recording *r) {
    json_t *uses = json_object_get(r->root, "uses");
    if (!json_check_version(r->root, RECORDING_VERSION) || !identity_from_json(r->root, &r->matrix))
        return false;
    if (!json_is_array(uses)) return fail("uses must be a list");
    r->uses = pool_take(&r->pool, json_array_size(uses), sizeof *r->uses);
    for (; r->uses && (size_t)r->use_count < json_array_size(uses); r->use_count++)
        if (!use_from_json(json_array_get(uses, r->use_count), &r->uses[r->use_count]))
            return fail_at("uses[%d]", r->use_count);
    return r->uses != NULL;
}

bool recording_read(const char *path, struct recording *recording) {
    *recording = (struct recording){.root = json_file_read(path)};
    return recording->root && (parse(recording) || fail_at("%s", path));
}

void recording_release(struct recording *recording) {
    json_decref(recording->root);
    pool_release(&recording->pool);
    *recording = (struct recording){0};
}

bool recording_create(const char *path, const struct matrix_identity *matrix) {
    json_auto_t *root = json_pack("{s:i, s:o, s:[]}", "format_version", RECORDING_VERSION, "matrix",
                                  identity_to_json(matrix), "uses");
    return json_file_write(path, root);
}

bool recording_add(const char *path, const struct recorded_use *use) {
    SCOPED_RECORDING(r);
    if (!recording_read(path, &r)) return false;
    json_t *uses = json_object_get(r.root, "uses");
    int at = 0;
    while (at < r.use_count && !plan_key_equal(&r.uses[at].key, &use->key)) at++;
    struct recorded_use sum = at < r.use_count ? r.uses[at] : (struct recorded_use){0};
    if (use->fewest_calls && (!sum.fewest_calls || use->fewest_calls < sum.fewest_calls))
        sum.fewest_calls = use->fewest_calls;
    json_t *counts =
        json_pack("{s:s, s:I, s:I, s:I, s:I, s:I, s:f, s:f}", "library", use->library, "calls",
                  (json_int_t)sum.calls + use->calls, "loads", (json_int_t)sum.loads + use->loads,
                  "fewest_calls", (json_int_t)sum.fewest_calls, "value_changes",
                  (json_int_t)sum.value_changes + use->value_changes, "brief_changes",
                  (json_int_t)sum.brief_changes + use->brief_changes, "seconds",
                  sum.seconds + use->seconds, "passes", sum.passes + use->passes);
    if (at == r.use_count) json_array_append_new(uses, plan_key_to_json(&use->key));
    return (json_object_update_new(json_array_get(uses, at), counts) == 0 || fail_memory()) &&
           json_file_write(path, r.root);
}
