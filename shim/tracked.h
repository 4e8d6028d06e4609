/* What the shim knows of each of the host's matrices. The table may be used from any thread; an
 * entry changes only in calls that the host may not overlap with others on the same matrix. */
#pragma once

#include "shim/live.h"

struct tracked {
    struct tracked *next;
    const void *handle;
    bool known; /* the shim saw it created, as a kind that it can take */
    int64_t rows, cols;
    bool hinted, copy_forbidden;
    bool frozen;            /* the host library has taken its own copy of the values */
    const void *own_values; /* the program's array, which the matrix was made from */
    struct live live;       /* while it is not frozen */
    lartune_plan *plan;     /* a copy, once it is */
    char plan_description[NOTE_LENGTH];
    char obstacle[NOTE_LENGTH]; /* why there is no copy */
    _Atomic long long tuned_calls, forwarded_calls;
    const char *_Atomic reason; /* for the latest forwarding: obstacle, or a literal */
};

/* Makes an entry for a handle that has none. NULL only when out of memory. */
struct tracked *tracked_get(const void *handle);
/* NULL if it has no entry. */
struct tracked *tracked_find(const void *handle);
/* The handle is destroyed, or its address has been given to a new matrix. */
void tracked_retire(const void *handle);
void tracked_drop_plan(struct tracked *entry, const char *obstacle);
/* Whether this process was forked from one that had made sparse calls. */
bool tracked_was_forked(void);

/* Writes this process's report into the folder. `matrices` is a list, linked by next. */
void report_write(const char *folder, const struct tracked *matrices);
