/* How many threads a parallel region may have. Every `num_threads` clause in the library goes
 * through team_size. OpenMP's own switch, the number of active levels, is shared by the whole
 * process in older GNU runtimes, and so is not the library's to change. */
#pragma once

#include "lartune.h"

/* At most `wanted`, and at least 1. */
int team_size(int wanted);
/* Leaves every team in the process with one thread, for good. */
void team_forbid_workers(void);

/* Lowers the calling thread's limit, and returns the former one. */
int team_limit(int most);
void team_restore_limit(const int *former);

/* Limits the calling thread's teams until the end of the block. */
#define LIMIT_TEAMS(most)                                                                          \
    __attribute__((cleanup(team_restore_limit), unused)) int former_limit = team_limit(most)

/* One thread's share of a team's work. All `members` run at once. */
typedef void team_work(const void *data, int member, int members);
/* On at most team_size(wanted) of OpenMP's threads, of which the caller is member 0. */
void team_run(int wanted, team_work *work, const void *data);
/* The same, but on borrowed threads if the caller has some. That is for applying a plan: a build
 * also has plain OpenMP loops, and would keep both kinds of thread spinning. */
void team_run_or_borrow(int wanted, team_work *work, const void *data);

/* Runs job(arguments + i * stride) on each of `threads` at once, as OpenBLAS's gotoblas_pthread. */
typedef int thread_lender(int threads, void (*job)(void *), void *arguments, int stride);
/* Lets the calling thread borrow up to `threads`, itself included, until it passes NULL. Another
 * library's idle threads spin, so work goes faster on them than beside them. It is private to the
 * Python package. */
LARTUNE_API void lartune_borrow_threads(thread_lender *lend, int threads);
