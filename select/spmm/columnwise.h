/* SpMV's kernels as candidates for a column-major SpMM, which they take a column at a time. */
#pragma once

#include "select/spmm/configurations.h"

/* Enters those that SpMV's survey likes best, if the request allows them. */
bool configurations_add_columnwise(struct configurations *space);
