/* Products with one vector. */
#pragma once

#include "kernel/operation.h"

extern const struct operation operation_spmv;
extern const struct kernel kernel_csr, kernel_merbit, kernel_sliced, kernel_twophase, kernel_bcsr,
    kernel_stencil, kernel_symmetric, kernel_relay, kernel_blocks, kernel_fields, kernel_diagonals,
    kernel_strips, kernel_onephase, kernel_subsets;

static inline const struct registry *spmv_registry(lartune_target target) {
    return &operation_spmv.registries[target];
}
