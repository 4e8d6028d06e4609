/* What the shim knows of each of the host's matrices. The table may be used from any thread.
 *
 * Some programs make a new handle on the same arrays for each call. So under --assume-constant the
 * plans of a few destroyed handles wait in the retired-plan cache. */
#pragma once

#include <pthread.h>

#include "shim/cached_plan.h"
#include "shim/route.h"

enum { MAX_CACHED_PLANS = 6 };

/* The fields after `handle` change under the lock, or in calls that the host may not overlap with
 * others on the same matrix. */
struct tracked {
    struct tracked *next;
    const struct library_kind *kind;
    const void *handle;
    struct library *_Atomic maker; /* the copy of its library, where that is known */
    pthread_mutex_t lock;
    struct call_stats stats;
    struct cached_plan plans[MAX_CACHED_PLANS];
    int plan_count;
    _Atomic bool may_outlive_handle;              /* in the retired-plan cache */
    _Atomic bool exposed;                         /* the program can write the values unannounced */
    _Atomic int64_t structure_edits, value_edits; /* announced, but on no counter of the host's */
    void *host_state; /* the adapter's own kind->state_bytes, zero at first */
};

/* Makes an entry for a handle that has none. NULL only when out of memory. */
struct tracked *tracked_get(const struct library_kind *kind, const void *handle);
/* NULL if it has no entry. */
struct tracked *tracked_find(const struct library_kind *kind, const void *handle);
/* The maker of a handle's entry, or NULL. */
struct library *tracked_maker(const struct library_kind *kind, const void *handle);
/* The handle is destroyed, or its address has been given to a new matrix. */
void tracked_retire(const struct library_kind *kind, const void *handle);
/* Gives an entry with no plans the plans and statistics of a retired one on the same arrays. */
void tracked_reuse_retired(struct tracked *entry, const struct host_view *view);
/* Arrays are about to be changed, which a retired plan would not hear of. */
void tracked_drop_retired(struct tracked *changed);
/* A library has been seen, so the process will report at exit even if it has no matrices. */
void tracked_start(void);
/* As report_add_untaken, from any thread. */
void tracked_add_untaken(const char *name, const char *noun, int64_t nanoseconds);
/* Whether this process was forked from one that had made sparse calls. */
bool tracked_was_forked(void);
