#include "core/file.h"
#include "report/explain.h"
#include "report/folder.h"
#include "report/page.h"
#include "report/remarks.h"
#include "tools/command.h"
#include "tools/manifest_name.h"

static bool print_plans(const struct manifest *manifest, bool is_whole) {
    SCOPED_REMARKS(remarks);
    if (manifest->plan_count == 0) {
        remark(&remarks, ESSENTIAL, NULL, "There are no plans.");
        explain_matrix(&remarks, IMPORTANT, &manifest->matrix);
    }
    for (int i = 0; i < manifest->plan_count; i++) {
        remarks.is_secondary = i > 0;
        explain_decision(&remarks, &manifest->plans[i]);
        if (i == 0) explain_matrix(&remarks, IMPORTANT, &manifest->matrix);
        explain_reasons(&remarks, &manifest->plans[i]);
        explain_candidates(&remarks, &manifest->plans[i]);
    }
    explain_gainless_uses(&remarks, manifest);
    return screen_print(&remarks, is_whole);
}

/* With the files beside it. */
static bool read_checked(const char *path, struct manifest *manifest) {
    if (!manifest_read(path, manifest)) return false;
    for (int i = 0; i < manifest->plan_count; i++) {
        SCOPED_POOL(pool);
        const int32_t *old_index = NULL;
        if (!manifest_permutation(manifest, &manifest->plans[i], &pool, &old_index) ||
            !manifest_rewrites(manifest, &manifest->plans[i], &pool, &(struct rewrites){0}))
            return fail_at("%s: plans[%d]", manifest->path, i);
    }
    manifest_name_check(manifest->path, &manifest->matrix);
    return true;
}

/* Adds the file to `roots`, or if that is NULL, prints its line. */
static bool inspect_listed(const struct listing *listing, int i, json_t *roots) {
    SCOPED_MANIFEST(manifest);
    SCOPED_RECORDING(recording);
    const char *path = listing->matrices[i].path;
    bool is_manifest = has_suffix(path, MANIFEST_SUFFIX);
    if (!(is_manifest ? read_checked(path, &manifest) : recording_read(path, &recording)))
        return false;
    if (roots)
        return json_array_append(roots, is_manifest ? manifest.root : recording.root) == 0 ||
               fail_memory();
    if (i == 0)
        print_heading(listing->name_width,
                      is_manifest ? "plans and gains (over plain CSR unless stated; ~ if not timed)"
                                  : "recorded calls");
    print_line_start(listing->name_width, &listing->matrices[i]);
    if (is_manifest)
        print_plans_briefly(&manifest);
    else
        print_uses_briefly(&recording);
    return true;
}

static bool inspect_folder(const struct arguments *arguments, const char *folder) {
    SCOPED_POOL(pool);
    struct listing listing;
    bool wants_json = flag_value(arguments, "json");
    json_auto_t *roots = wants_json ? json_array() : NULL;
    if (flag_value(arguments, "html"))
        return fail("%s is a folder, and --html draws one manifest; name one in it", folder);
    if (wants_json && !roots) return fail_memory();
    if (!listing_read(folder, MANIFEST_SUFFIX, &pool, &listing) ||
        (listing.count == 0 && !listing_read(folder, RECORDING_SUFFIX, &pool, &listing)))
        return false;
    for (int i = 0; i < listing.count; i++)
        if (!inspect_listed(&listing, i, roots)) return false;
    if (wants_json) return json_print(stdout, roots);
    if (listing.count == 0) puts("The folder holds no manifests or recordings.");
    return true;
}

static bool run(struct arguments *arguments) {
    SCOPED_MANIFEST(manifest);
    const char *path = arguments->operands[0], *page = NULL;
    if (is_folder(path)) return inspect_folder(arguments, path);
    if (!flag_page(arguments, &page) || !read_checked(path, &manifest)) return false;
    if (page && !page_of_manifest(page, &manifest)) return false;
    if (flag_value(arguments, "json")) return json_print(stdout, manifest.root);
    return page || print_plans(&manifest, flag_value(arguments, "all"));
}

const struct command command_inspect = {
    "inspect",
    "MANIFEST|FOLDER [--all] [--html FILE] [--json]",
    "Check a manifest and explain its choices, or list a folder's",
    1,
    {FLAGS_REPORT, FLAG_JSON},
    run,
};
