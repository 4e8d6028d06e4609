#include "runtime/fork.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/team.h"

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define MAY_HAVE_THREADS (!__libc_single_threaded)
#else
#define MAY_HAVE_THREADS true
#endif

static atomic_uint generation;
static atomic_bool parent_had_threads;
/* Over the renewing of locks, and the list of changes. */
static pthread_mutex_t bookkeeping = PTHREAD_MUTEX_INITIALIZER;
/* One store adds or removes each, so a child finds the list whole. */
static struct change *_Atomic changes;

unsigned fork_generation(void) {
    return generation;
}

void lock_init(struct lock *lock) {
    pthread_mutex_init(&lock->mutex, NULL);
    lock->generation = generation;
}

static bool is_inherited(const struct lock *lock) {
    return lock->generation != generation;
}

void lock_take(struct lock *lock) {
    if (is_inherited(lock)) {
        pthread_mutex_lock(&bookkeeping);
        if (is_inherited(lock)) lock_init(lock);
        pthread_mutex_unlock(&bookkeeping);
    }
    pthread_mutex_lock(&lock->mutex);
}

void lock_give(struct lock *lock) {
    pthread_mutex_unlock(&lock->mutex);
}

void lock_destroy(struct lock *lock) {
    if (!is_inherited(lock)) pthread_mutex_destroy(&lock->mutex);
}

void change_begin(struct change *change) {
    pthread_mutex_lock(&bookkeeping);
    change->next = changes;
    changes = change;
    pthread_mutex_unlock(&bookkeeping);
}

void change_end(struct change *change) {
    pthread_mutex_lock(&bookkeeping);
    struct change *_Atomic *link = &changes;
    while (*link != change) link = &(*link)->next;
    *link = change->next;
    pthread_mutex_unlock(&bookkeeping);
}

static void before_fork(void) {
    parent_had_threads = MAY_HAVE_THREADS;
}

/* GNU's OpenMP would wait for ever for workers that the parent had, and any code may have started
 * some. */
static void in_child(void) {
    generation++;
    pthread_mutex_init(&bookkeeping, NULL);
    if (parent_had_threads) team_forbid_workers();
    for (; changes; changes = changes->next) changes->redo(changes->data);
}

/* Linux marks a process that has not called exec since it was forked; see proc(5). */
static bool was_forked(void) {
    enum { SPACES_BEFORE_FLAGS = 7, FORKED_WITHOUT_EXEC = 0x40 };
    char status[256] = "";
    int file = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    const char *field = read(file, status, sizeof status - 1) > 0 ? strrchr(status, ')') : NULL;
    close(file);
    for (int i = 0; field && i < SPACES_BEFORE_FLAGS; i++) field = strchr(field + 1, ' ');
    return field && strtoul(field, NULL, 10) & FORKED_WITHOUT_EXEC;
}

/* The fork may come before the first plan, and even before the library is loaded. */
__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(before_fork, NULL, in_child);
    if (MAY_HAVE_THREADS && was_forked()) team_forbid_workers();
}
