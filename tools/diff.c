#include <string.h>

#include "tools/command.h"

static void compare(json_t *changes, const char *plan, const char *field, json_t *before,
                    json_t *after) {
    if (!json_equal(before, after))
        json_array_append_new(changes, json_pack("{s:s?, s:s, s:O, s:O}", "plan", plan, "field",
                                                 field, "before", before, "after", after));
}

static json_t *field_of(const json_t *plan, const char *name) {
    json_t *value = json_object_get(plan, name);
    return value ? value : json_null();
}

/* The fields that decide what runs; all null for a plan that is not there. */
static void compare_plans(json_t *changes, const struct manifest *a, const struct manifest *b,
                          const struct plan_key *key) {
    static const char *const decisions[] = {"kernel",      "ordering",           "parameters",
                                            "permutation", "column_permutation", NULL};
    char text[KEY_TEXT_LENGTH];
    json_t *before = json_array_get(json_object_get(a->root, "plans"), manifest_find_plan(a, key));
    json_t *after = json_array_get(json_object_get(b->root, "plans"), manifest_find_plan(b, key));
    for (const char *const *field = decisions; *field; field++)
        compare(changes, plan_key_text(key, text), *field, field_of(before, *field),
                field_of(after, *field));
}

static void print_value(const json_t *value) {
    if (json_is_string(value) || json_is_null(value))
        fputs(json_is_null(value) ? "-" : json_string_value(value), stdout);
    else
        json_dumpf(value, stdout, JSON_ENCODE_ANY);
}

static void print_changes(json_t *changes) {
    const char *heading = "";
    if (json_array_size(changes) == 0) puts("The decisions are the same.");
    for (size_t i = 0; i < json_array_size(changes); i++) {
        json_t *change = json_array_get(changes, i);
        const char *plan = json_string_value(json_object_get(change, "plan"));
        if (!plan) plan = "matrix";
        if (strcmp(plan, heading) != 0) puts(plan);
        heading = plan;
        printf("  %-12s ", json_string_value(json_object_get(change, "field")));
        print_value(json_object_get(change, "before"));
        fputs(" -> ", stdout);
        print_value(json_object_get(change, "after"));
        putchar('\n');
    }
}

static bool run(struct arguments *arguments) {
    static const char *const identity[] = {"rows", "cols", "nnz", "fingerprint", NULL};
    SCOPED_MANIFEST(a);
    SCOPED_MANIFEST(b);
    if (!manifest_read(arguments->operands[0], &a) || !manifest_read(arguments->operands[1], &b))
        return false;
    json_auto_t *changes = json_array();
    for (const char *const *field = identity; *field; field++)
        compare(changes, NULL, *field, json_object_get(json_object_get(a.root, "matrix"), *field),
                json_object_get(json_object_get(b.root, "matrix"), *field));
    for (int i = 0; i < a.plan_count; i++) compare_plans(changes, &a, &b, &a.plans[i].key);
    for (int i = 0; i < b.plan_count; i++)
        if (manifest_find_plan(&a, &b.plans[i].key) < 0)
            compare_plans(changes, &a, &b, &b.plans[i].key);

    bool same = json_array_size(changes) == 0;
    json_auto_t *result = json_pack("{s:b, s:O}", "same", same, "changes", changes);
    if (!flag_value(arguments, "json"))
        print_changes(changes);
    else if (!json_print(stdout, result))
        return false;
    arguments->exit_status = same ? 0 : EXIT_DIFFERENT;
    return true;
}

const struct command command_diff = {
    "diff", "A B [--json]", "Compare two manifests' decisions; exit 1 if they differ",
    2,      {FLAG_JSON},    run,
};
