/* Triangular solves. Their kernels are a `struct kernel` too, with a form in the setup. In the
 * operands, x is the right-hand side and y the solution, which may be the same array. */
#pragma once

#include "kernel/operation.h"
#include "sptrsv/schedule.h"
#include "sweep/splitting.h"

/* The places of the parameters, in every solver that has them. */
enum solve_parameter {
    SOLVE_REWRITE, /* the strategy whose rewrites it replays, or 0 */
    SOLVE_GRAIN,   /* the steps in a task */
    SOLVE_SORTED,  /* a task's rows go by depth and length, and not in the matrix's order */
    SOLVE_CODED,   /* up to 255 distinct values take a byte each, which pays only out of cache */
    SOLVE_SLICED,  /* a copy is solved by vector code; it is then sorted, and not coded */
};

enum cpu_solver {
    SOLVER_CSR,
    SOLVER_SERIAL,
    SOLVER_LEVELS,
    SOLVER_WAITS,
    SOLVER_RUNS,
    SOLVER_NODES
};
enum gpu_solver { GPU_SOLVER_LEVELS, GPU_SOLVER_SYNCFREE, GPU_SOLVER_CUSPARSE };

extern const struct operation operation_sptrsv;

/* The one side that `runs` and `nodes` sweep. */
struct sweep_form solve_as_sweep(const struct problem *problem);

/* What `serial`, `levels` or `waits` would run. */
bool solver_schedule(enum cpu_solver solver, const struct kernel_setup *setup,
                     struct system *system, struct pool *pool, struct schedule *schedule);
