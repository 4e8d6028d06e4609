/* How often x misses each cache, from a few stretches of entries and no pass over the rest. */
#pragma once

#include "core/machine.h"
#include "matrix/csr.h"

enum { MISS_STRETCHES = 4 };

/* Shares of the entries. A read that the hardware sees coming is no miss. */
struct misses {
    double l1, l2, l3;
};

/* It reads about so many indices, which need not lie within the matrix's columns. */
struct misses misses_sampled(const struct csr *a, int64_t entries, const struct machine *machine);
