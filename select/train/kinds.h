/* Which kind of matrix each timing is of, so that validation can leave a whole kind out. */
#pragma once

#include "select/train/timings.h"

enum { MAX_KINDS = 32 };

struct kinds {
    const char *names[MAX_KINDS]; /* those that have a matrix */
    int count;
    int32_t *of; /* for each matrix of the timings */
};

/* `path` is of a file that lists patterns of names under each kind. It need not exist. */
bool kinds_assign(const struct timings *timings, const char *path, struct pool *pool,
                  struct kinds *kinds);
/* Whether the gate still has matrices to learn from, whichever kind is left out. */
bool kinds_can_be_left_out(const struct timings *timings, const struct kinds *kinds);
