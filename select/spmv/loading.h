/* The time to build a CPU's plan, without timings of the kernel. */
#pragma once

#include "select/tune/candidate.h"

/* `bcsr` has no rates, nor has it an estimate that is brief. */
bool spmv_has_load_rates(const struct kernel *kernel);
/* Of a candidate whose kernel has rates. */
double spmv_load_seconds(const struct csr *a, const struct kernel_estimate *e, bool shuffles,
                         const struct candidate *c);
