/* The LARTUNE_* variables, as they were at the process's first sparse call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

struct settings {
    const char *manifests, *report, *record; /* NULL if unset */
    const char *shares; /* where `lartune record` collects the processes' reports, or NULL */
    bool summary;
    bool tunes;                   /* a matrix that has no plan, on first use */
    bool repeatable;              /* nothing is decided by the clock */
    _Atomic bool assume_constant; /* cleared if the promise is seen broken */
    int threads;                  /* for a library that has no count of its own */
    int64_t least_nonzeros, least_calls, most_bytes; /* of a recording */
};

struct settings *settings(void);

/* As mpirun gave it, or NULL. */
static inline const char *process_rank(void) {
    return getenv("PMIX_RANK") ? getenv("PMIX_RANK") : getenv("PMI_RANK");
}
