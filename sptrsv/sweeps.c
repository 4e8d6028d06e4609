/* The sweep kernels that use a pattern, as solvers of one triangle on one thread. */
#include "sptrsv/kernel.h"
#include "sweep/sweeper.h"

struct sweep_form solve_as_sweep(const struct problem *problem) {
    struct solve_form applied = form_applied(problem);
    enum side side = applied.triangle == LARTUNE_TRIANGLE_LOWER ? SIDE_LOWER : SIDE_UPPER;
    struct sweep_form form = {.block_size = 1};
    form.has_side[side] = true;
    form.has_pivots[side] = !applied.unit_diagonal;
    return form;
}

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    return sweeper_build(a, solve_as_sweep(&setup->problem), setup, pool);
}

const struct kernel solver_runs = {"runs", .format = &runs_format, .build = build,
                                   .apply = sweeper_solve};
const struct kernel solver_nodes = {"nodes", .format = &nodes_format, .build = build,
                                    .apply = sweeper_solve};
