/* All that the shim's core knows of each operation. The adapters state the problem. */
#pragma once

#include "shim/compare.h"

static const struct {
    results_comparison *compare; /* for checking a new plan against the library */
    const char *refusal;         /* the fallback reason if a plan fails at a call */
} shim_operations[OPERATIONS] = {
    [OPERATION_SPMV] = {compare_products, "the plan refused x or y"},
    [OPERATION_SPMM] = {compare_products, "the plan refused x or y"},
    [OPERATION_SPTRSV] = {compare_solutions,
                          "the plan refused x or y, or met a zero on the diagonal"},
    [OPERATION_RELAX] = {compare_sweeps, "the plan refused b, x or omega"},
    [OPERATION_LU] = {compare_sweeps, "the plan refused b or x"},
};
