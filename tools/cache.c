#include "manifest/cache.h"

#include <string.h>

#include "core/file.h"
#include "core/plain_text.h"
#include "manifest/eviction.h"
#include "report/folder.h"
#include "report/units.h"
#include "tools/cache_contents.h"
#include "tools/command.h"

static double number_in(const json_t *object, const char *name) {
    return json_number_value(json_object_get(object, name));
}

static const char *text_in(const json_t *object, const char *name) {
    return json_string_value(json_object_get(object, name));
}

static void print_after(const char *before, const char *text) {
    fputs(before, stdout);
    plain_text_write(stdout, text, strlen(text));
}

static void print_use(const json_t *use) {
    const json_t *tried = json_object_get(use, "tried");
    double calls = number_in(use, "calls");
    print_after("  ", text_in(use, "use"));
    printf("\n    %s call%s in %s; tried ", count_text(calls).text, calls == 1 ? "" : "s",
           seconds_text(number_in(use, "seconds")).text);
    for (size_t i = 0; i < json_array_size(tried); i++) {
        const char *ordering = text_in(json_array_get(tried, i), "ordering");
        print_after(i ? ", " : "", text_in(json_array_get(tried, i), "kernel"));
        if (strcmp(ordering, "none") != 0) print_after("+", ordering);
    }
    puts(json_array_size(tried) ? "" : "nothing yet");
}

static void print_matrix(const char *folder, const json_t *matrix) {
    SCOPED_POOL(scratch);
    SCOPED_MANIFEST(manifest);
    const json_t *uses = json_object_get(matrix, "uses");
    const char *name = text_in(matrix, "manifest");
    printf("\n%s x %s, %s nonzeros\n", count_text(number_in(matrix, "rows")).text,
           count_text(number_in(matrix, "cols")).text, count_text(number_in(matrix, "nnz")).text);
    for (size_t i = 0; i < json_array_size(uses); i++) print_use(json_array_get(uses, i));
    const char *path = name ? path_join(folder, name, &scratch) : NULL;
    if (!path || !manifest_read(path, &manifest)) return;
    printf("  %s has ", name);
    print_plans_briefly(&manifest);
}

static void print_contents(const char *folder, const json_t *contents) {
    const json_t *matrices = json_object_get(contents, "matrices");
    size_t count = json_array_size(matrices);
    int damaged = (int)number_in(contents, "damaged_files");
    print_after("", folder);
    printf(" holds %zu matri%s, in %s of at most %s.\n", count, count == 1 ? "x" : "ces",
           bytes_text(number_in(contents, "bytes")).text,
           bytes_text(number_in(contents, "limit_bytes")).text);
    if (damaged)
        printf("%d damaged file%s will be replaced or evicted.\n", damaged,
               damaged == 1 ? "" : "s");
    for (size_t i = 0; i < count; i++) print_matrix(folder, json_array_get(matrices, i));
}

static bool run(struct arguments *arguments) {
    SCOPED_POOL(pool);
    const char *folder = cache_open(flag_value(arguments, "cache"), &pool);
    if (!folder || (flag_value(arguments, "clear") && !cache_clear(folder))) return false;
    json_auto_t *contents = cache_contents(folder);
    if (!contents) return false;
    if (flag_value(arguments, "json")) return json_print(stdout, contents);
    print_contents(folder, contents);
    return true;
}

const struct command command_cache = {
    "cache",
    "[--cache FOLDER] [--clear] [--json]",
    "List what tuning on first use has remembered, or clear it",
    0,
    {FLAG_CACHE, {"clear", NULL, "delete the cache's files, and no others"}, FLAG_JSON},
    run,
};
