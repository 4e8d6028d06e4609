/* What `run` and `record` share: the environment of a program under the shim. */
#pragma once

#include "tools/command.h"

#define FLAG_REPORT                                                                                \
    { "report", "FOLDER", "where each process says what became of its calls" }
#define FLAG_ASSUME_CONSTANT                                                                       \
    { "assume-constant", NULL, "promise that no matrix is changed in place" }
#define FLAG_QUIET                                                                                 \
    { "quiet", NULL, "print no summary at exit" }

/* Absolute, since the program may change its folder. */
bool export_path(const char *variable, const char *path);
bool export_switch(const char *variable, bool on);
/* Preloads the shim, acts on those flags, and gives this process back its first CPU affinity. */
bool preload_shim(const struct arguments *arguments);
/* Fails, and sets a shell's exit status for a program that could not be started. */
bool fail_to_start(struct arguments *arguments, int error);
