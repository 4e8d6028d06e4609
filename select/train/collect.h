/* Training's first step: time matrices, and append each to the timings file as it finishes. */
#pragma once

#include "core/machine.h"

struct collection {
    const char *path;     /* of the timings */
    const char *matrices; /* a folder of files, which go before the generated ones; or NULL */
    struct machine machine;
    double seconds;
    int64_t most_nonzeros;
    int64_t generated; /* how many of the sequence to reach */
    lartune_value_type type;
    bool mixes;   /* the types, and one thread with the machine's */
    bool repeats; /* time only what has been timed exactly once */
};

/* Sets *timed to the number of lines added. */
bool collect_timings(const struct collection *collection, int *timed);
