/* What lets a forked child go on using plans, although the parent's other threads are gone.
 *
 * Nothing here makes fork wait. A thread that holds a plan may need a lock that OpenMP or the
 * program has already taken for the fork, so waiting for it could hang the parent. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

/* The forks that led to this process. */
unsigned fork_generation(void);

/* A mutex that is free in a child, whoever held it in the parent. */
struct lock {
    pthread_mutex_t mutex;
    atomic_uint generation; /* of the process that set the mutex up */
};

void lock_init(struct lock *lock);
void lock_take(struct lock *lock);
void lock_give(struct lock *lock);
void lock_destroy(struct lock *lock);

/* A change that a child must not find half made. If a fork falls between change_begin and
 * change_end, the child calls `redo` before fork returns. That must use no OpenMP and no lock. */
struct change {
    void (*redo)(const void *data);
    const void *data;
    struct change *_Atomic next;
};

void change_begin(struct change *change);
void change_end(struct change *change);
