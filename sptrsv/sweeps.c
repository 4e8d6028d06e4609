/* The sweep kernels that use a pattern, as solvers of one triangle on one thread. */
#include "sptrsv/triangle.h"
#include "sweep/sweeper.h"

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    struct solve_form applied = form_applied(&setup->problem);
    enum side side = applied.triangle == LARTUNE_TRIANGLE_LOWER ? SIDE_LOWER : SIDE_UPPER;
    struct sweep_form form = {.block_size = 1};
    form.has_side[side] = true;
    form.has_pivots[side] = !applied.unit_diagonal;
    return sweeper_build(a, form, setup, pool);
}

const struct kernel solver_runs = {"runs", .format = &runs_format, .build = build,
                                   .apply = sweeper_solve};
const struct kernel solver_nodes = {"nodes", .format = &nodes_format, .build = build,
                                    .apply = sweeper_solve};
