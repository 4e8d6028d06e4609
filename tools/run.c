#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/preload.h"

/* The program replaces this process, so signals and the exit status are its own. */
static bool run(struct arguments *arguments) {
    const char *manifests = NULL;
    if (!flag_required(arguments, "manifests", &manifests) ||
        !export_path("LARTUNE_MANIFESTS", manifests) || !preload_shim(arguments))
        return false;
    if (flag_value(arguments, "repeatable") && setenv("LARTUNE_REPEATABLE", "1", 1) != 0)
        return fail_memory();
    unsetenv("LARTUNE_RECORD");
    execvp(arguments->operands[0], arguments->operands);
    return fail_to_start(arguments, errno);
}

const struct command command_run = {
    "run",
    "--manifests FOLDER [OPTIONS] -- COMMAND...",
    "Run an unmodified program with its products, solves and sweeps tuned",
    -1,
    {
        {"manifests", "FOLDER", "the folder of *.lartune.json files, or one manifest"},
        {"repeatable", NULL, "follow the manifests, and decide nothing by the clock"},
        FLAG_ASSUME_CONSTANT,
        FLAG_REPORT,
        FLAG_QUIET,
    },
    run,
};
