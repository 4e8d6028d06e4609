#include <errno.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/file.h"
#include "core/numeric.h"
#include "core/plain_text.h"
#include "manifest/recording.h"
#include "shim/record/recorder.h"
#include "tools/numbering.h"
#include "tools/preload.h"

static volatile sig_atomic_t program;

/* A terminal's signals reach the program by themselves. */
static void pass_on(int number, siginfo_t *info, void *context) {
    (void)context;
    if (program > 0 && info->si_code != SI_KERNEL) kill(program, number);
}

static bool run_program(struct arguments *arguments, int *status) {
    static const int passed[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    pid_t child = 0;
    int error =
        posix_spawnp(&child, arguments->operands[0], NULL, NULL, arguments->operands, environ);
    if (error) return fail_to_start(arguments, error);
    program = child;
    for (int i = 0; i < COUNT_OF(passed); i++)
        sigaction(passed[i],
                  &(struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART},
                  NULL);
    return waitpid(child, status, 0) == child || fail("cannot wait for %s", arguments->operands[0]);
}

static bool export_limit(const struct arguments *arguments, const char *flag, int64_t least,
                         const char *variable) {
    const char *given = flag_value(arguments, flag);
    return flag_integer(arguments, flag, least, RECORD_LARGEST_SETTING, &(int64_t){0}) &&
           (!given || setenv(variable, given, 1) == 0 || fail_memory());
}

/* Below this share of the run, tuning is not worth its trouble. */
static const double LEAST_WORTH_TUNING = 0.02;

/* The processes' reports go in the recording's folder, since ranks on other nodes can reach that.
 */
static bool export_shares_folder(const char *folder, struct pool *pool, const char **made) {
    char *path = path_join(folder, ".run-XXXXXX", pool);
    if (!path) return false;
    if (!mkdtemp(path)) return fail("%s: %s", folder, strerror(errno));
    *made = path;
    return export_path("LARTUNE_SHARES", path);
}

/* Returns whether tuning could be worth it, as far as this run shows. */
static bool say_what_could_be_gained(const struct shares *shares) {
    double reach = shares_within_reach(shares);
    if (shares->processes == 0) return true;
    if (shares->saw_gpu) {
        print_speaker();
        fputs("a GPU's calls return before they are done, so their share is not known.\n", stderr);
        return true;
    }
    shares_print(shares);
    if (reach == 0 || shares->unfinished > 0) return true;
    if (reach < LEAST_WORTH_TUNING)
        fprintf(stderr, "  Tuning could save at most %.1f%%.\n", ceil(1e3 * reach) / 10);
    else if (reach < 0.99)
        fprintf(stderr, "  Tuning could save at most %.0f%%, for a run %.2f times as fast.\n",
                100 * reach, 1 / (1 - reach));
    return reach >= LEAST_WORTH_TUNING;
}

static void say_what_is_next(const char *folder, const struct shares *shares) {
    SCOPED_POOL(scratch);
    char **paths = folder_list(folder, RECORDING_SUFFIX, &scratch);
    int count = 0;
    while (paths && paths[count]) count++;
    bool is_worth_tuning = say_what_could_be_gained(shares);
    advise_on_numbering(folder, shares);
    if (shares->unfinished > 0) {
        print_speaker();
        fprintf(stderr, "%d process%s ended before %s calls could be counted.\n",
                shares->unfinished, shares->unfinished == 1 ? "" : "es",
                shares->unfinished == 1 ? "its" : "their");
    }
    print_speaker();
    if (!shares->saw_library) {
        fputs("no matrix was recorded, since no library was seen. Check that the program links "
              "PETSc, oneMKL or cuSPARSE dynamically.\n",
              stderr);
    } else if (count == 0 || (shares->unfinished == 0 && !shares->has_recorded)) {
        fputs("no matrix was recorded, so there is nothing to tune in this run.\n", stderr);
    } else {
        plain_text_write(stderr, folder, strlen(folder));
        fprintf(stderr, " holds %d matri%s. ", count, count == 1 ? "x" : "ces");
        if (!is_worth_tuning) {
            fputs("Tuning is not worth it, unless real runs solve for much longer.\n", stderr);
            return;
        }
        fputs("Next: lartune tune ", stderr);
        plain_text_write_word(stderr, folder);
        fputs(" -o tuned\n", stderr);
    }
}

static bool run(struct arguments *arguments) {
    SCOPED_POOL(pool);
    SCOPED_SHARES(shares);
    const char *folder = NULL, *reports = NULL;
    bool is_quiet = flag_value(arguments, "quiet");
    int status = 0;
    unsetenv("LARTUNE_SHARES");
    unsetenv("LARTUNE_TUNE");
    bool has_run = flag_required(arguments, "output", &folder) &&
                   export_limit(arguments, "min-nonzeros", 0, "LARTUNE_MIN_NONZEROS") &&
                   export_limit(arguments, "min-calls", 1, "LARTUNE_MIN_CALLS") &&
                   export_limit(arguments, "max-disk", 0, "LARTUNE_MAX_DISK") &&
                   folder_create(folder) && folder_check_writable(folder) &&
                   export_path("LARTUNE_RECORD", folder) && preload_shim(arguments) &&
                   (is_quiet || export_shares_folder(folder, &pool, &reports)) &&
                   run_program(arguments, &status);
    if (reports) shares_collect(reports, &shares);
    if (!has_run) return false;
    if (!is_quiet) say_what_is_next(folder, &shares);
    if (WIFSIGNALED(status)) {
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
    }
    arguments->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return true;
}

const struct command command_record = {
    "record",
    "-o FOLDER [OPTIONS] -- COMMAND...",
    "Save the matrices that an unmodified program works with, for `tune`",
    -1,
    {
        {"output", "FOLDER", "for the matrices and their uses; earlier ones there are kept"},
        {"min-nonzeros", "N", "skip smaller matrices (10000)"},
        {"min-calls", "N", "skip matrices with fewer calls (10)"},
        {"max-disk", "MIB", "the most that the folder's matrices may take (8192)"},
        FLAG_ASSUME_CONSTANT,
        FLAG_REPORT,
        FLAG_QUIET,
    },
    run,
};
