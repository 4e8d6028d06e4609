/* Relaxation, and the solve with a pair of factors. They have the same kernels. */
#pragma once

#include "kernel/operation.h"
#include "sweep/splitting.h"

enum sweep_kernel { SWEEP_CSR, SWEEP_RUNS, SWEEP_NODES, SWEEP_TILES, SWEEP_SLICES, SWEEP_KERNELS };

extern const struct operation operation_relax, operation_lu;

/* Of either operation's problem. */
struct sweep_form sweep_form_of(const struct problem *problem);
/* check_operands for a solve, which may be in place. */
bool check_solve_operands(const struct operand_shape *shape, const struct operands *operands);
