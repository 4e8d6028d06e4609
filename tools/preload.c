#include "tools/preload.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "core/file.h"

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

bool export_path(const char *variable, const char *path) {
    char absolute[PATH_MAX];
    return (realpath(path, absolute) && setenv(variable, absolute, 1) == 0) ||
           fail("%s: %s", path, strerror(errno));
}

static bool add_to_preloads(void) {
    SCOPED_POOL(pool);
    char shim[PATH_MAX];
    const char *path = path_from_command(LIBRARY_FOLDER "/liblartune_shim.so", &pool);
    if (!path) return false;
    if (!realpath(path, shim)) return fail("%s: %s", path, strerror(errno));
    if (strpbrk(shim, " :")) return fail("%s: LD_PRELOAD cannot hold a space or a colon", shim);
    const char *earlier = getenv("LD_PRELOAD");
    const char *list = earlier && *earlier ? pool_print(&pool, "%s:%s", earlier, shim) : shim;
    return list && (setenv("LD_PRELOAD", list, 1) == 0 || fail_memory());
}

bool export_switch(const char *variable, bool on) {
    return setenv(variable, on ? "1" : "0", 1) == 0 || fail_memory();
}

bool preload_shim(const struct arguments *arguments) {
    const char *report = flag_value(arguments, "report");
    sched_setaffinity(0, sizeof first_affinity, first_affinity);
    return (!report || (folder_create(report) && export_path("LARTUNE_REPORT", report))) &&
           (!flag_value(arguments, "assume-constant") ||
            export_switch("LARTUNE_ASSUME_CONSTANT", true)) &&
           export_switch("LARTUNE_SUMMARY", !flag_value(arguments, "quiet")) && add_to_preloads();
}

bool fail_to_start(struct arguments *arguments, int error) {
    arguments->exit_status = error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    return fail("%s: %s", arguments->operands[0], strerror(error));
}
