#include "spmv/operation.h"

#include "core/numeric.h"

extern const struct kernel cuda_csr[], cuda_merbit, cuda_coo, cuda_sliced[], cuda_hybrid, cuda_dia,
    cuda_bcsr[], cuda_tiled, cuda_merbit_packed, cuda_cusparse[];

static const struct kernel *const cpu_kernels[] = {
    [BASELINE_INDEX] = &kernel_csr,
    &kernel_merbit,
    &kernel_sliced,
    &kernel_twophase,
    &kernel_bcsr,
    &kernel_stencil,
    &kernel_symmetric,
    &kernel_relay,
    &kernel_blocks,
    &kernel_fields,
    &kernel_diagonals,
    &kernel_strips,
    &kernel_onephase,
    &kernel_subsets,
};

// clang-format off
static const struct kernel *const cuda_kernels[] = {
    [BASELINE_INDEX] = &cuda_csr[0],
    &cuda_csr[1], &cuda_csr[2], &cuda_csr[3], &cuda_csr[4], &cuda_csr[5], &cuda_csr[6],
    &cuda_merbit,
    &cuda_coo,
    &cuda_sliced[0], &cuda_sliced[1], &cuda_sliced[2], &cuda_sliced[3],
    &cuda_hybrid,
    &cuda_dia,
    &cuda_bcsr[0], &cuda_bcsr[1], &cuda_bcsr[2],
    &cuda_tiled,
    &cuda_merbit_packed,
    &cuda_cusparse[0], &cuda_cusparse[1], &cuda_cusparse[2], &cuda_cusparse[3], &cuda_cusparse[4],
};
// clang-format on
_Static_assert(COUNT_OF(cpu_kernels) <= MAX_KERNELS && COUNT_OF(cuda_kernels) <= MAX_KERNELS,
               "raise MAX_KERNELS");

const struct operation operation_spmv = {
    .name = "spmv",
    .call_name = "product",
    /* On a GPU, one long row would stall plain CSR, so it is not the default there. */
    .registries = {{cpu_kernels, COUNT_OF(cpu_kernels), &kernel_csr, "plain CSR"},
                   {cuda_kernels, COUNT_OF(cuda_kernels), &cuda_merbit, "plain CSR"}},
    .can_be_reordered = true,
    .can_be_refreshed = true,
    .check_operands = check_product_operands,
    .build = product_build,
    .build_gpu = gpu_product_build,
};
