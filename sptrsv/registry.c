#include "core/numeric.h"
#include "sptrsv/kernel.h"

extern const struct kernel solver_csr, solver_serial, solver_levels, solver_waits, cuda_solvers[],
    cuda_solver_cusparse;

static const struct kernel *const cpu_kernels[] = {[SOLVER_CSR] = &solver_csr,
                                                   [SOLVER_SERIAL] = &solver_serial,
                                                   [SOLVER_LEVELS] = &solver_levels,
                                                   [SOLVER_WAITS] = &solver_waits};
static const struct kernel *const cuda_kernels[] = {
    [GPU_SOLVER_LEVELS] = &cuda_solvers[GPU_SOLVER_LEVELS],
    [GPU_SOLVER_SYNCFREE] = &cuda_solvers[GPU_SOLVER_SYNCFREE],
    [GPU_SOLVER_CUSPARSE] = &cuda_solver_cusparse};

const struct registry *any_registry(lartune_target target, int64_t columns,
                                    lartune_triangle triangle) {
    static const struct registry registries[] = {
        [LARTUNE_TARGET_CPU] = {cpu_kernels, COUNT_OF(cpu_kernels), &solver_csr},
        [LARTUNE_TARGET_CUDA] = {cuda_kernels, COUNT_OF(cuda_kernels),
                                 &cuda_solvers[GPU_SOLVER_SYNCFREE]},
    };
    return triangle ? &registries[target] : registry_for(target, columns);
}
