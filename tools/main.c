#include <errno.h>
#include <string.h>

#include "core/numeric.h"
#include "core/plain_text.h"
#include "core/progress.h"
#include "tools/command.h"

extern const struct command command_tune, command_inspect, command_diff, command_record,
    command_run, command_cache, command_features, command_bench, command_convert, command_generate,
    command_train, command_machine;

static const struct command *const commands[] = {
    &command_tune,    &command_inspect,  &command_diff,     &command_record,
    &command_run,     &command_cache,    &command_features, &command_bench,
    &command_convert, &command_generate, &command_train,    &command_machine,
};

static void print_overview(void) {
    puts("usage: lartune COMMAND [OPTIONS]\n\nAn autotuner for sparse matrix kernels.\n");
    for (int i = 0; i < COUNT_OF(commands); i++)
        printf("  %-9s %s\n", commands[i]->name, commands[i]->summary);
    puts("\n`lartune COMMAND --help` lists a command's options.");
}

static bool dispatch(int argc, char **argv, int *exit_status) {
    if (argc < 2) return fail("no command was given; see `lartune --help`");
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_overview();
        return true;
    }
    if (!strcmp(argv[1], "--version")) return puts("lartune " LARTUNE_VERSION) >= 0;
    for (int i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(argv[1], commands[i]->name) != 0) continue;
        struct arguments arguments;
        bool helped = false;
        bool ok = arguments_parse(commands[i], argc - 1, argv + 1, &arguments, &helped) &&
                  (helped || commands[i]->run(&arguments));
        *exit_status = arguments.exit_status;
        return ok;
    }
    return fail("unknown command \"%s\"; see `lartune --help`", argv[1]);
}

int main(int argc, char **argv) {
    int exit_status = 0;
    bool ok = dispatch(argc, argv, &exit_status);
    progress_clear();
    if (ok && (fflush(stdout) || ferror(stdout)))
        ok = fail("cannot write the output: %s", strerror(errno));
    if (ok) {
        progress_print_notes();
        return exit_status;
    }
    error_locate("lartune");
    plain_text_write(stderr, error_message(), strlen(error_message()));
    fputc('\n', stderr);
    return exit_status ? exit_status : EXIT_BAD_INPUT;
}
