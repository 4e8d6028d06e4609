#include "core/file.h"
#include "core/numeric.h"
#include "report/folder.h"
#include "report/page.h"
#include "report/remarks.h"
#include "tools/command.h"

static bool print(const struct arguments *arguments, const struct comparison *c, bool same) {
    if (flag_value(arguments, "json")) {
        json_auto_t *result = json_pack("{s:b, s:O}", "same", same, "changes", c->changes);
        return json_print(stdout, result);
    }
    if (flag_value(arguments, "html")) return true;
    SCOPED_REMARKS(remarks);
    explain_comparison(&remarks, c);
    return screen_print(&remarks, flag_value(arguments, "all"));
}

struct folder_diff {
    json_t *matrices; /* for --json; if it is NULL, lines are printed */
    int name_width, count, differing;
};

/* A path need not be UTF-8, as JSON must. */
static json_t *name_to_json(const struct listed_matrix *listed) {
    if (!listed) return json_null();
    json_t *name = json_string(path_name(listed->path));
    return name ? name : json_string("?");
}

/* One of the two may be NULL. */
static bool diff_listed(struct folder_diff *d, const struct listed_matrix *in_a,
                        const struct listed_matrix *in_b) {
    SCOPED_MANIFEST(a);
    SCOPED_MANIFEST(b);
    SCOPED_COMPARISON(comparison);
    bool is_pair = in_a && in_b;
    if ((in_a && !manifest_read(in_a->path, &a)) || (in_b && !manifest_read(in_b->path, &b)) ||
        (is_pair && !compare_manifests(&a, &b, &comparison)))
        return false;
    bool same = is_pair && json_array_size(comparison.changes) == 0;
    d->count++;
    d->differing += !same;
    if (d->matrices) {
        json_t *line = json_pack("{s:o, s:o, s:b, s:O?}", "a", name_to_json(in_a), "b",
                                 name_to_json(in_b), "same", same, "changes", comparison.changes);
        return json_array_append_new(d->matrices, line) == 0 || fail_memory();
    }
    if (d->count == 1) print_heading(d->name_width, "first -> second");
    print_line_start(d->name_width, in_a ? in_a : in_b);
    if (is_pair) {
        print_changes_briefly(&comparison);
    } else {
        printf("only in the %s; ", in_a ? "first" : "second");
        print_plans_briefly(in_a ? &a : &b);
    }
    return true;
}

static bool diff_listings(struct folder_diff *d, const struct listing *a, const struct listing *b) {
    SCOPED_POOL(pool);
    const int *match = listing_match(a, b, &pool);
    bool *is_matched = pool_take_zeroed(&pool, b->count, sizeof *is_matched);
    if (!match || !is_matched) return false;
    for (int i = 0; i < a->count; i++) {
        if (match[i] >= 0) is_matched[match[i]] = true;
        if (!diff_listed(d, &a->matrices[i], match[i] < 0 ? NULL : &b->matrices[match[i]]))
            return false;
    }
    for (int j = 0; j < b->count; j++)
        if (!is_matched[j] && !diff_listed(d, NULL, &b->matrices[j])) return false;
    return true;
}

static bool diff_folders(struct arguments *arguments) {
    SCOPED_POOL(pool);
    struct listing sides[2];
    char *const *paths = arguments->operands;
    bool wants_json = flag_value(arguments, "json");
    json_auto_t *matrices = wants_json ? json_array() : NULL;
    for (int side = 0; side < 2; side++)
        if (is_regular_file(paths[side]))
            return fail("%s is a folder, and %s is not; give two manifests or two folders",
                        paths[!side], paths[side]);
    if (flag_value(arguments, "html"))
        return fail("%s is a folder, and --html draws two manifests; name one in each", paths[0]);
    if (wants_json && !matrices) return fail_memory();
    for (int side = 0; side < 2; side++)
        if (!listing_read(paths[side], MANIFEST_SUFFIX, &pool, &sides[side])) return false;
    struct folder_diff d = {matrices,
                            .name_width = (int)max64(sides[0].name_width, sides[1].name_width)};
    if (!diff_listings(&d, &sides[0], &sides[1])) return false;
    arguments->exit_status = d.differing ? EXIT_DIFFERENT : 0;
    if (wants_json) {
        json_auto_t *result = json_pack("{s:b, s:O}", "same", !d.differing, "matrices", matrices);
        return json_print(stdout, result);
    }
    if (d.differing)
        printf("The decisions differ for %d of %d matri%s.\n", d.differing, d.count,
               d.count == 1 ? "x" : "ces");
    else
        puts(d.count ? "The decisions are the same." : "Neither folder holds a manifest.");
    return true;
}

static bool run(struct arguments *arguments) {
    if (is_folder(arguments->operands[0]) || is_folder(arguments->operands[1]))
        return diff_folders(arguments);
    SCOPED_MANIFEST(a);
    SCOPED_MANIFEST(b);
    SCOPED_COMPARISON(comparison);
    const char *page = NULL;
    if (!flag_page(arguments, &page) || !manifest_read(arguments->operands[0], &a) ||
        !manifest_read(arguments->operands[1], &b) || !compare_manifests(&a, &b, &comparison))
        return false;
    bool same = json_array_size(comparison.changes) == 0;
    if ((page && !page_of_comparison(page, &comparison)) || !print(arguments, &comparison, same))
        return false;
    arguments->exit_status = same ? 0 : EXIT_DIFFERENT;
    return true;
}

const struct command command_diff = {
    "diff",
    "A B [--all] [--html FILE] [--json]",
    "Compare two manifests' or folders' decisions; exit 1 if they differ",
    2,
    {FLAGS_REPORT, FLAG_JSON},
    run,
};
