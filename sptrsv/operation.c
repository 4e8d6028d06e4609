#include <stdio.h>

#include "core/error.h"
#include "core/numeric.h"
#include "sptrsv/apply.h"
#include "sptrsv/kernel.h"
#include "sweep/operation.h"

extern const struct kernel solver_csr, solver_serial, solver_levels, solver_waits, solver_runs,
    solver_nodes, cuda_solvers[], cuda_solver_cusparse;

static const struct kernel *const cpu_kernels[] = {
    [SOLVER_CSR] = &solver_csr,       [SOLVER_SERIAL] = &solver_serial,
    [SOLVER_LEVELS] = &solver_levels, [SOLVER_WAITS] = &solver_waits,
    [SOLVER_RUNS] = &solver_runs,     [SOLVER_NODES] = &solver_nodes};
static const struct kernel *const cuda_kernels[] = {
    [GPU_SOLVER_LEVELS] = &cuda_solvers[GPU_SOLVER_LEVELS],
    [GPU_SOLVER_SYNCFREE] = &cuda_solvers[GPU_SOLVER_SYNCFREE],
    [GPU_SOLVER_CUSPARSE] = &cuda_solver_cusparse};

static const char *const triangles[2] = {"lower", "upper"}, *const diagonals[2] = {"stored",
                                                                                   "unit"};

static void describe(const struct problem *problem, char *text) {
    snprintf(text, PROBLEM_TEXT_LENGTH, " (%s%s)", problem->form.unit_diagonal ? "unit " : "",
             triangles[problem->form.triangle - LARTUNE_TRIANGLE_LOWER]);
}

static bool check_use(lartune_target target, lartune_values values, lartune_vectors vectors) {
    if (vectors != LARTUNE_VECTORS_ORIGINAL)
        return fail("a solve keeps its vectors in the original order");
    return target == LARTUNE_TARGET_CPU || values == LARTUNE_VALUES_COPY ||
           fail("a solve on a GPU cannot be live");
}

static bool check_matrix(const struct csr *a, const struct kernel_setup *setup) {
    return triangle_check(a, form_applied(&setup->problem), setup->live);
}

const struct operation operation_sptrsv = {
    .name = "sptrsv",
    .call_name = "solve",
    .parameters = {{"triangle", offsetof(struct problem, form.triangle), triangles,
                    .first = LARTUNE_TRIANGLE_LOWER},
                   {"diagonal", offsetof(struct problem, form.unit_diagonal), diagonals,
                    .first = 0}},
    .registries = {{cpu_kernels, COUNT_OF(cpu_kernels), &solver_csr, "plain CSR"},
                   {cuda_kernels, COUNT_OF(cuda_kernels), &cuda_solvers[GPU_SOLVER_SYNCFREE],
                    "plain levels"}},
    .can_be_rewritten = true,
    .describe = describe,
    .check_use = check_use,
    .check_matrix = check_matrix,
    .check_operands = check_solve_operands,
    .build = product_build,
    .build_gpu = gpu_product_build,
    .start = solve_start,
    .apply = solve_apply,
};
