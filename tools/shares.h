/* Where a recorded run's time went, from the reports of its processes. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "shim/report.h"

/* The times are in seconds, summed over the processes, and leave out the recording's own. */
struct shares {
    int processes;  /* that reported any time */
    int unfinished; /* processes that saw a library and did not reach their exit */
    bool saw_library, saw_gpu, has_recorded;
    double run, longest_run;
    double work[WORKS];
    double recorded, most_recorded; /* the work on recorded matrices; the most in one process */
    json_t *untaken;                /* seconds by name, or NULL */
    int64_t solved_rows;            /* of the largest recorded matrix with solves or sweeps, or 0 */
    bool petsc_solves;              /* with that matrix */
};

#define SCOPED_SHARES(name) __attribute__((cleanup(shares_release))) struct shares name = {0}

/* Reads the reports in a folder, and deletes them and it. */
void shares_collect(const char *folder, struct shares *shares);
void shares_release(struct shares *shares);

/* The part of the run that would go if the recorded calls took no time. */
double shares_within_reach(const struct shares *shares);
/* To standard error. */
void shares_print(const struct shares *shares);
/* The start of a line there. */
void print_speaker(void);
