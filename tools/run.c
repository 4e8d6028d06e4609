#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/file.h"
#include "core/plain_text.h"
#include "manifest/cache.h"
#include "tools/preload.h"

static void warn_of_cache(void) {
    fputs("lartune: warning: this run's tuning will not be remembered: ", stderr);
    plain_text_write(stderr, error_message(), strlen(error_message()));
    fputc('\n', stderr);
}

/* An unusable folder is named too, or the program would turn to the default one. Each of its
 * processes checks the folder for itself. */
static bool export_cache(const char *given) {
    SCOPED_POOL(pool);
    const char *folder = cache_locate(given, &pool);
    if (!folder || !cache_open(folder, &pool) || !cache_create(folder) ||
        !folder_check_writable(folder))
        warn_of_cache();
    if (!folder) folder = given;
    return !folder || setenv("LARTUNE_CACHE", folder, 1) == 0 || fail_memory();
}

/* The program replaces this process, so signals and the exit status are its own. */
static bool run(struct arguments *arguments) {
    const char *manifests = flag_value(arguments, "manifests");
    const char *cache = flag_value(arguments, "cache");
    bool tunes = cache || !manifests, is_repeatable = flag_value(arguments, "repeatable");
    if (is_repeatable && tunes)
        return fail("--repeatable %s, since tuning on first use decides by the clock; to follow a "
                    "cache's plans, give its folder as --manifests",
                    cache ? "cannot go with --cache" : "needs --manifests");
    unsetenv("LARTUNE_TUNE");
    if ((manifests && !export_path("LARTUNE_MANIFESTS", manifests)) || !preload_shim(arguments) ||
        (is_repeatable && !export_switch("LARTUNE_REPEATABLE", true)) ||
        (tunes && !(export_switch("LARTUNE_TUNE", true) && export_cache(cache))))
        return false;
    unsetenv("LARTUNE_RECORD");
    execvp(arguments->operands[0], arguments->operands);
    return fail_to_start(arguments, errno);
}

const struct command command_run = {
    "run",
    "[--cache FOLDER] [--manifests FOLDER] [OPTIONS] -- COMMAND...",
    "Run an unmodified program with its products, solves and sweeps tuned",
    -1,
    {
        FLAG_CACHE,
        {"manifests", "FOLDER", "follow a folder of manifests, or one; tune only with --cache"},
        {"repeatable", NULL, "follow the manifests, and decide nothing by the clock"},
        FLAG_ASSUME_CONSTANT,
        FLAG_REPORT,
        FLAG_QUIET,
    },
    run,
};
