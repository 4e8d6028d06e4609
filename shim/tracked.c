#include "shim/tracked.h"

#include <stdlib.h>
#include <string.h>

#include "shim/learning.h"
#include "shim/report.h"
#include "shim/settings.h"

enum { BUCKET_BITS = 10, BUCKETS = 1 << BUCKET_BITS, MAX_RETIRED = 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct tracked *buckets[BUCKETS];
static struct tracked *retired[MAX_RETIRED]; /* the retired-plan cache */
static int next_retired;
static bool forked;

static void take_lock(void) {
    pthread_mutex_lock(&lock);
}

static void give_lock(void) {
    pthread_mutex_unlock(&lock);
}

/* OpenMP's threads do not survive a fork, and a lock may be held by a thread that is gone. So the
 * child forwards everything, and leaves the parent's plans and counts alone. */
static void forget(struct tracked *entry) {
    entry->plan_count = 0;
    entry->stats = (struct call_stats){.library = entry->stats.library};
}

static void for_each_entry(void (*visit)(struct tracked *entry)) {
    for (int b = 0; b < BUCKETS; b++)
        for (struct tracked *entry = buckets[b]; entry; entry = entry->next) visit(entry);
    for (int i = 0; i < MAX_RETIRED; i++)
        if (retired[i]) visit(retired[i]);
}

static void after_fork_in_child(void) {
    forked = true;
    for_each_entry(forget);
    report_forget();
    give_lock();
}

/* At exit. No plan is destroyed: a thread may be using it, and a GPU's driver may be gone. */
static void close_stats(struct tracked *entry) {
    if (pthread_mutex_trylock(&entry->lock) == 0) {
        for (int i = 0; i < entry->plan_count; i++) {
            cached_store_counts(&entry->plans[i]);
            learning_save(&entry->plans[i]);
        }
        pthread_mutex_unlock(&entry->lock);
    }
    report_add(&entry->stats);
}

static void at_exit(void) {
    take_lock();
    for_each_entry(close_stats);
    report_finish();
    give_lock();
}

static void start(void) {
    pthread_atfork(take_lock, give_lock, after_fork_in_child);
    if (report_is_wanted() || settings()->record || settings()->tunes) atexit(at_exit);
    report_start();
}

void tracked_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}

void tracked_add_untaken(const char *name, const char *noun, int64_t nanoseconds) {
    take_lock();
    report_add_untaken(name, noun, nanoseconds);
    give_lock();
}

/* Takes the lock, and returns the link that points at the handle's entry or ends its bucket. */
static struct tracked **lock_link(const struct library_kind *kind, const void *handle) {
    tracked_start();
    take_lock();
    struct tracked **link =
        &buckets[(uint64_t)(uintptr_t)handle * 0x9e3779b97f4a7c15U >> (64 - BUCKET_BITS)];
    while (*link && ((*link)->handle != handle || (*link)->kind != kind)) link = &(*link)->next;
    return link;
}

bool tracked_was_forked(void) {
    return forked;
}

struct tracked *tracked_find(const struct library_kind *kind, const void *handle) {
    struct tracked *entry = *lock_link(kind, handle);
    give_lock();
    return entry;
}

struct library *tracked_maker(const struct library_kind *kind, const void *handle) {
    const struct tracked *entry = tracked_find(kind, handle);
    return entry ? entry->maker : NULL;
}

struct tracked *tracked_get(const struct library_kind *kind, const void *handle) {
    struct tracked **link = lock_link(kind, handle), *entry = *link;
    if (!entry) {
        entry = *link = calloc(1, sizeof *entry + kind->state_bytes);
        if (entry) {
            entry->handle = handle;
            entry->kind = kind;
            entry->host_state = entry + 1;
            entry->stats.library = kind->name;
            pthread_mutex_init(&entry->lock, NULL);
        }
    }
    give_lock();
    return entry;
}

/* Outside the lock, since destroying a plan can call into the host's libraries. */
static void end(struct tracked *entry) {
    for (int i = 0; i < entry->plan_count; i++) cached_end(&entry->plans[i]);
    take_lock();
    report_add(&entry->stats);
    give_lock();
    free(entry);
}

void tracked_retire(const struct library_kind *kind, const void *handle) {
    struct tracked **link = lock_link(kind, handle), *entry = *link;
    if (entry) *link = entry->next;
    if (entry && entry->plan_count > 0 && entry->may_outlive_handle &&
        settings()->assume_constant) {
        for (int i = 0; i < MAX_RETIRED && retired[next_retired]; i++)
            next_retired = (next_retired + 1) % MAX_RETIRED;
        struct tracked *evicted = retired[next_retired];
        retired[next_retired] = entry;
        next_retired = (next_retired + 1) % MAX_RETIRED;
        entry = evicted;
    }
    give_lock();
    if (entry) end(entry);
}

void tracked_drop_retired(struct tracked *changed) {
    changed->may_outlive_handle = false; /* until its next product */
    for (int i = 0; settings()->assume_constant && i < MAX_RETIRED; i++) {
        take_lock();
        struct tracked *past = retired[i];
        retired[i] = NULL;
        give_lock();
        if (past) end(past);
    }
}

void tracked_reuse_retired(struct tracked *entry, const struct host_view *view) {
    struct tracked *past = NULL;
    take_lock();
    for (int i = 0; i < MAX_RETIRED && !past; i++) {
        if (!retired[i] || !cached_has_arrays_of(retired[i]->plans, view) ||
            retired[i]->plans->csr.values != view->csr.values)
            continue;
        past = retired[i];
        retired[i] = NULL;
    }
    give_lock();
    if (!past) return;
    entry->plan_count = past->plan_count;
    memcpy(entry->plans, past->plans, sizeof entry->plans);
    stats_move(&entry->stats, &past->stats);
    for (int i = 0; i < entry->plan_count; i++) {
        entry->plans[i].is_reused = true;
        entry->plans[i].stats = &entry->stats;
        if (entry->plans[i].fallback_reason == past->stats.note)
            entry->plans[i].fallback_reason = entry->stats.note;
    }
    free(past);
}
