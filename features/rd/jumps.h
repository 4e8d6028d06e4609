/* The random reads of x, from a few stretches of entries and no pass over the rest. */
#pragma once

#include "features/rd/reads.h"
#include "matrix/csr.h"

enum { JUMP_STRETCHES = 4 };

/* It reads about so many indices, which need not lie within the matrix's columns. The matrix may be
 * in blocks. */
struct reads reads_from_jumps(const struct csr *a, int64_t entries);
