#include "shim/tracked.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shim/symbols.h"

enum { BUCKET_BITS = 10, BUCKETS = 1 << BUCKET_BITS };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct tracked *buckets[BUCKETS];
static struct tracked *retired; /* kept only for the report */
static const char *report_folder;
static bool forked;

static void take_lock(void) {
    pthread_mutex_lock(&lock);
}

static void give_lock(void) {
    pthread_mutex_unlock(&lock);
}

/* OpenMP's threads do not survive a fork, and a plan's lock may be held by one that is gone. */
static void after_fork_in_child(void) {
    forked = true;
    for (int b = 0; b < BUCKETS; b++) {
        for (struct tracked *entry = buckets[b]; entry; entry = entry->next) {
            entry->plan = entry->live.plan = NULL;
            entry->tuned_calls = entry->forwarded_calls = 0;
            snprintf(entry->obstacle, NOTE_LENGTH, "the matrix was made before a fork");
            entry->live.obstacle = entry->obstacle;
        }
    }
    for (struct tracked *entry = retired; entry; entry = entry->next)
        entry->tuned_calls = entry->forwarded_calls = 0;
    give_lock();
}

/* Programs that make a handle for each product would grow the list without end, so like joins like.
 */
static void keep_for_report(const struct tracked *entry) {
    const char *reason = entry->reason ? entry->reason : "";
    struct tracked *kept = retired;
    while (kept && (kept->rows != entry->rows || kept->cols != entry->cols || kept->tuned_calls ||
                    entry->tuned_calls || strcmp(kept->obstacle, reason) != 0))
        kept = kept->next;
    if (!kept) {
        kept = calloc(1, sizeof *kept);
        if (!kept) return;
        *kept = (struct tracked){.next = retired, .rows = entry->rows, .cols = entry->cols};
        memcpy(kept->plan_description, entry->plan_description, NOTE_LENGTH);
        snprintf(kept->obstacle, NOTE_LENGTH, "%s", reason);
        kept->reason = kept->obstacle;
        retired = kept;
    }
    kept->tuned_calls += entry->tuned_calls;
    kept->forwarded_calls += entry->forwarded_calls;
}

static void report_at_exit(void) {
    take_lock();
    for (int b = 0; b < BUCKETS; b++)
        for (struct tracked *entry = buckets[b]; entry; entry = entry->next) keep_for_report(entry);
    report_write(report_folder, retired);
    give_lock();
}

static void start(void) {
    pthread_atfork(take_lock, give_lock, after_fork_in_child);
    const char *folder = getenv("LARTUNE_REPORT");
    report_folder = folder && *folder ? strdup(folder) : NULL;
    if (report_folder) atexit(report_at_exit);
}

/* Takes the lock, and returns the link that points at the handle's entry or ends its bucket. */
static struct tracked **lock_link(const void *handle) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    take_lock();
    struct tracked **link =
        &buckets[(uint64_t)(uintptr_t)handle * 0x9e3779b97f4a7c15U >> (64 - BUCKET_BITS)];
    while (*link && (*link)->handle != handle) link = &(*link)->next;
    return link;
}

bool tracked_was_forked(void) {
    return forked;
}

struct tracked *tracked_find(const void *handle) {
    struct tracked *entry = *lock_link(handle);
    give_lock();
    return entry;
}

struct tracked *tracked_get(const void *handle) {
    struct tracked **link = lock_link(handle);
    if (!*link) *link = calloc(1, sizeof **link);
    struct tracked *entry = *link;
    if (entry) entry->handle = handle;
    give_lock();
    return entry;
}

void tracked_retire(const void *handle) {
    struct tracked **link = lock_link(handle), *entry = *link;
    if (entry) *link = entry->next;
    if (entry && report_folder) keep_for_report(entry);
    give_lock();
    if (!entry) return;
    tracked_drop_plan(entry, "");
    live_end(&entry->live, "");
    free(entry);
}

void tracked_drop_plan(struct tracked *entry, const char *obstacle) {
    if (entry->plan) runtime_open()->plan_destroy(entry->plan);
    entry->plan = NULL;
    snprintf(entry->obstacle, NOTE_LENGTH, "%s", obstacle);
}
