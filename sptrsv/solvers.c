/* The tuned CPU solvers differ only in their schedule: `levels` is level scheduling, `waits` is
 * point-to-point synchronisation of first-fit tasks, and `serial` runs such tasks on one thread. */
#include <sched.h>
#include <stdatomic.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/numeric.h"
#include "core/team.h"
#include "sptrsv/kernel.h"
#include "sptrsv/right_side.h"
#include "sptrsv/slices.h"
#include "sptrsv/tasks.h"

enum { DEFAULT_GRAIN = 16384, DEFAULT_LEVEL_GRAIN = 1024, SPINS_BEFORE_YIELDING = 4096 };

struct progress {
    _Alignas(128) int32_t stages; /* finished; a core also fetches the next line */
};

struct solver {
    struct task_list tasks;
    const void *layout;
    part_loop *loop;
    struct right_side right;
    struct progress *progress; /* workers */
};

static bool is_sorted(const struct csr *a) {
    for (int32_t row = 0; row < a->rows; row++)
        for (int64_t k = a->offsets[row] + 1; k < a->offsets[row + 1]; k++)
            if (a->indices[k - 1] >= a->indices[k]) return false;
    return true;
}

static bool accepts(const struct csr *a, const struct kernel_setup *setup) {
    int grain = setup->parameters[SOLVE_GRAIN];
    if (grain && (grain < LEAST_GRAIN || grain > MOST_GRAIN))
        return fail("grain must be from %d to %d", LEAST_GRAIN, MOST_GRAIN);
    if (!setup->live) return true;
    if (setup->rewrites.count) return fail("live values cannot be rewritten");
    return (a->nnz <= UINT32_MAX && is_sorted(a)) ||
           fail("live values need sorted rows, with no duplicates and under 2^32 entries");
}

bool solver_schedule(enum cpu_solver solver, const struct kernel_setup *setup,
                     struct system *system, struct pool *pool, struct schedule *schedule) {
    int workers = solver == SOLVER_SERIAL ? 1 : (int)min64(setup->threads, MAX_SOLVE_WORKERS);
    int grain = setup->parameters[SOLVE_GRAIN];
    if (solver != SOLVER_LEVELS)
        return schedule_first_fit(&system->t, workers, grain ? grain : DEFAULT_GRAIN, pool,
                                  schedule);
    return system_levels(system, pool) &&
           schedule_levels(&system->t, &system->levels, workers,
                           grain ? grain : DEFAULT_LEVEL_GRAIN, pool, schedule);
}

static bool lay_out(const struct csr *a, const struct kernel_setup *setup, const struct triangle *t,
                    const struct schedule *schedule, struct pool *pool, struct solver *s) {
    SCOPED_POOL(scratch);
    struct task_order order;
    bool slices = setup->parameters[SOLVE_SLICED] && !setup->live && slices_take(t);
    if (!task_list_make(t, schedule, slices || setup->parameters[SOLVE_SORTED], pool, &s->tasks,
                        &scratch, &order))
        return false;
    if (slices) {
        s->loop = LOOP_FOR(sliced_tasks_loop, a->type, setup->isa);
        s->layout = slices_encode(t, &s->tasks, &order, pool);
    } else {
        s->loop = LOOP_FOR(tasks_loop, a->type, setup->isa);
        s->layout = tasks_encode(t, &s->tasks, &order, setup, a, pool);
    }
    return s->layout != NULL;
}

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    SCOPED_POOL(scratch);
    struct system system;
    struct schedule schedule;
    struct solver s = {0};
    if (!system_prepare(a, setup, &scratch, &system) ||
        !solver_schedule(setup->kernel->variant, setup, &system, &scratch, &schedule) ||
        !lay_out(a, setup, &system.t, &schedule, pool, &s))
        return NULL;
    char *room = pool_take(pool, schedule.workers + 1, sizeof *s.progress);
    if (!room || !right_side_build(&system.right, schedule.workers, setup->isa, pool, &s.right))
        return NULL;
    s.progress = (struct progress *)(room + -(uintptr_t)room % sizeof *s.progress);
    return pool_copy(pool, &s, 1, sizeof s);
}

/* False if the deadline passes first. `seen` is this thread's last sight of each worker, which
 * saves most looks at another's line. */
static bool await_needs(const struct solver *s, int32_t task, int32_t *seen, int64_t deadline) {
    const int32_t *needs = s->tasks.needs + (int64_t)task * s->tasks.workers;
    for (int worker = 0; worker < s->tasks.workers; worker++) {
        for (unsigned spins = 1; seen[worker] < needs[worker]; spins++) {
            seen[worker] = __atomic_load_n(&s->progress[worker].stages, __ATOMIC_ACQUIRE);
            if (spins % SPINS_BEFORE_YIELDING) continue;
            if (clock_nanoseconds(CLOCK_MONOTONIC) > deadline) return false;
            sched_yield();
        }
    }
    return true;
}

/* A thread that stands in for several workers takes their tasks in order, so none waits in vain.
 * False if it gave up. Any thread that needs it is then past the deadline too. */
static bool work(const struct solver *s, const struct operands *operands, int64_t deadline,
                 int first, int threads) {
    int32_t seen[MAX_SOLVE_WORKERS] = {0};
    int workers = s->tasks.workers;
    for (int32_t stage = 0; stage < s->tasks.stages; stage++) {
        for (int worker = first; worker < workers; worker += threads) {
            int32_t task = stage * workers + worker;
            if (s->tasks.spans[task].rows == 0) continue;
            if (!await_needs(s, task, seen, deadline)) return false;
            s->loop(s->layout, operands, task, worker);
            __atomic_store_n(&s->progress[worker].stages, seen[worker] = stage + 1,
                             __ATOMIC_RELEASE);
        }
    }
    return true;
}

struct joint_solve {
    const struct solver *solver;
    const struct operands *operands;
    int64_t deadline;
    atomic_bool *is_done;
};

static void work_as_member(const void *data, int member, int members) {
    const struct joint_solve *j = data;
    if (!work(j->solver, j->operands, j->deadline, member, members)) *j->is_done = false;
}

static bool work_together(const struct solver *s, const struct operands *operands,
                          int64_t deadline) {
    int threads = team_size(s->tasks.workers);
    atomic_bool is_done = true;
    if (threads == 1) return false;
    team_run_or_borrow(threads, work_as_member,
                       &(struct joint_solve){s, operands, deadline, &is_done});
    return is_done;
}

/* A finished task must not run again: in place, it has overwritten its rows of b. */
static void finish_alone(const struct solver *s, const struct operands *operands) {
    for (int32_t stage = 0, task = 0; stage < s->tasks.stages; stage++)
        for (int worker = 0; worker < s->tasks.workers; worker++, task++)
            if (stage >= s->progress[worker].stages && s->tasks.spans[task].rows > 0)
                s->loop(s->layout, operands, task, worker);
}

static void apply_until(const void *state, const struct operands *operands, int64_t deadline) {
    const struct solver *s = state;
    struct operands own = *operands;
    if (s->right.count) {
        right_side_apply(&s->right, own.x, own.y);
        own.x = own.y;
    }
    for (int worker = 0; worker < s->tasks.workers; worker++) s->progress[worker].stages = 0;
    if (!work_together(s, &own, deadline)) finish_alone(s, &own);
}

static void apply(const void *state, const struct operands *operands) {
    apply_until(state, operands, INT64_MAX);
}

#define SOLVER(text, kind)                                                                         \
    {                                                                                              \
        .name = (text), .variant = (kind), .can_be_live = true,                                    \
        .parameter_names = {"rewrite", "grain", "sorted", "coded", "sliced"}, .accepts = accepts,  \
        .build = build, .apply = apply,                                                            \
        .apply_until = (kind) == SOLVER_SERIAL ? NULL : apply_until                                \
    }

const struct kernel solver_serial = SOLVER("serial", SOLVER_SERIAL);
const struct kernel solver_levels = SOLVER("levels", SOLVER_LEVELS);
const struct kernel solver_waits = SOLVER("waits", SOLVER_WAITS);
