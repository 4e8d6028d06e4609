/* The private interface of liblartune_record.so, which the shim opens under `lartune record`. It
 * exports one table, lartune_recorder_5; change that name with the table. */
#pragma once

#include <stdbool.h>

#include "kernel/problem.h"

enum { RECORDING_NAME_LENGTH = 56 };
/* The defaults and the bound of `lartune record`'s limits. */
enum { RECORD_LEAST_NONZEROS = 10000, RECORD_LEAST_CALLS = 10, RECORD_MOST_MIB = 8192 };
#define RECORD_LARGEST_SETTING (INT64_C(1) << 40)

struct recorded_counts {
    const char *library;
    struct problem problem;
    lartune_target target;
    lartune_value_type type;
    lartune_values values;
    int threads;
    int64_t calls, loads, value_changes, brief_changes, fewest_calls; /* as in a recording */
    double seconds, passes;
};

/* Processes may share a folder. */
struct recorder {
    /* Saves the matrix, and sets `name`. One that is there already is kept, unless this `replaces`
     * its values. Fails if the folder's matrices would pass most_bytes. */
    bool (*save_matrix)(const char *folder, const lartune_csr *view, const struct problem *problem,
                        bool replaces, int64_t most_bytes, char *name);
    /* Adds them to those stored for the same kind of use. */
    bool (*add_counts)(const char *folder, const char *name, const struct recorded_counts *counts);
    const char *(*last_error)(void);
};
