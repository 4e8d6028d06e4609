#include "core/team.h"

#include <limits.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdbool.h>

static atomic_bool workers_are_forbidden;
static _Thread_local int limit = INT_MAX;

int team_size(int wanted) {
    if (wanted <= 1 || atomic_load_explicit(&workers_are_forbidden, memory_order_relaxed)) return 1;
    return wanted < limit ? wanted : limit;
}

void team_forbid_workers(void) {
    atomic_store(&workers_are_forbidden, true);
}

int team_limit(int most) {
    int former = limit;
    limit = team_size(most);
    return former;
}

void team_restore_limit(const int *former) {
    limit = *former;
}

void team_run(int wanted, team_work *work, const void *data) {
#pragma omp parallel num_threads(team_size(wanted))
    work(data, omp_get_thread_num(), omp_get_num_threads());
}
