#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/file.h"
#include "tools/command.h"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 }; /* as a shell's */
enum { MAX_CPUS = 8192 };

static cpu_set_t first_affinity[MAX_CPUS / CPU_SETSIZE];

static void remember_affinity(void) {
    sched_getaffinity(0, sizeof first_affinity, first_affinity);
}

/* Under OMP_PROC_BIND, OpenMP's constructor pins this process to one core, which the program would
 * inherit. Only this section runs before the constructors of shared libraries. */
__attribute__((used,
               section(".preinit_array"))) static void (*const preinit)(void) = remember_affinity;

/* Absolute, since the program may change its folder. */
static bool export_path(const char *variable, const char *path) {
    char absolute[PATH_MAX];
    return (realpath(path, absolute) && setenv(variable, absolute, 1) == 0) ||
           fail("%s: %s", path, strerror(errno));
}

static bool preload_shim(void) {
    SCOPED_POOL(pool);
    char shim[PATH_MAX];
    const char *path = path_from_command("lib/liblartune_shim.so", &pool);
    if (!path) return false;
    if (!realpath(path, shim)) return fail("%s: %s", path, strerror(errno));
    if (strpbrk(shim, " :")) return fail("%s: LD_PRELOAD cannot hold a space or a colon", shim);
    const char *earlier = getenv("LD_PRELOAD");
    const char *list = earlier && *earlier ? pool_print(&pool, "%s:%s", earlier, shim) : shim;
    return list && (setenv("LD_PRELOAD", list, 1) == 0 || fail("out of memory"));
}

/* The program replaces this process, so signals and the exit status are its own. */
static bool run(struct arguments *arguments) {
    const char *manifests = NULL, *report = flag_value(arguments, "report");
    if (!flag_required(arguments, "manifests", &manifests) ||
        !export_path("LARTUNE_MANIFESTS", manifests) ||
        (report && !(folder_create(report) && export_path("LARTUNE_REPORT", report))) ||
        !preload_shim())
        return false;
    sched_setaffinity(0, sizeof first_affinity, first_affinity);
    execvp(arguments->operands[0], arguments->operands);
    arguments->exit_status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    return fail("%s: %s", arguments->operands[0], strerror(errno));
}

const struct command command_run = {
    "run",
    "--manifests FOLDER [--report FOLDER] -- COMMAND...",
    "Run an unmodified program with its products tuned",
    -1,
    {
        {"manifests", "FOLDER", "the folder of *.lartune.json files, or one manifest"},
        {"report", "FOLDER", "where each process says which calls were tuned"},
    },
    run,
};
