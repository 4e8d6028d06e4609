/* Teams on the threads of another library. */
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "core/team.h"

static _Thread_local struct {
    thread_lender *lend;
    int threads;
} lender;

/* OpenBLAS ends its threads at a fork and at exit, and hangs if one has a job then. So both wait
 * for this lock. Their handlers are registered after OpenBLAS's, and so run before them. */
static pthread_mutex_t borrowing = PTHREAD_MUTEX_INITIALIZER;
static bool may_borrow;

static void lock_borrowing(void) {
    pthread_mutex_lock(&borrowing);
}

static void unlock_borrowing(void) {
    pthread_mutex_unlock(&borrowing);
}

static void end_borrowing(void) {
    lock_borrowing();
    may_borrow = false;
    unlock_borrowing();
}

static void begin_borrowing(void) {
    may_borrow = pthread_atfork(lock_borrowing, unlock_borrowing, unlock_borrowing) == 0 &&
                 atexit(end_borrowing) == 0;
}

void lartune_borrow_threads(thread_lender *lend, int threads) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, begin_borrowing);
    lender.lend = lend;
    lender.threads = threads;
}

struct member {
    team_work *work;
    const void *data;
    int index, count;
};

static void run_member(void *argument) {
    const struct member *m = argument;
    m->work(m->data, m->index, m->count);
}

/* Fewer than half the threads would lose more than their spinning costs. */
static bool run_borrowed(int size, team_work *work, const void *data) {
    enum { MOST_BORROWED = 256 };
    int count = size < lender.threads ? size : lender.threads;
    if (count > MOST_BORROWED) count = MOST_BORROWED;
    if (!lender.lend || count < 2 || 2 * count < size || pthread_mutex_trylock(&borrowing) != 0)
        return false;
    struct member members[MOST_BORROWED];
    for (int i = 0; i < count; i++) members[i] = (struct member){work, data, i, count};
    bool runs = may_borrow;
    if (runs) lender.lend(count, run_member, members, sizeof *members);
    unlock_borrowing();
    return runs;
}

void team_run_or_borrow(int wanted, team_work *work, const void *data) {
    if (!run_borrowed(team_size(wanted), work, data)) team_run(wanted, work, data);
}
