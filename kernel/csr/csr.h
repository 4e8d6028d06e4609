/* Row-parallel CSR, with whole rows shared between parts by rows + nonzeros. It is SpMV's
 * baseline, and a rewritten solve's product with b. */
#pragma once

#include "kernel/entries.h"
#include "kernel/lanes/count.h"

/* Shorter rows lose more to a second loop's mispredicted exit than they gain from vectors. */
enum { CSR_VECTOR_ROW = 3 * LANES };
#include "kernel/parts.h"

struct csr_state {
    struct parallel_loop parallel;
    bool prefetches;
    int32_t *first_row;   /* parts + 1 */
    int64_t *first_entry; /* parts */
    int32_t *lengths;     /* rows; half the bytes of 64-bit offsets */
    struct entries entries;
};

part_loop LOOP_VARIANTS(csr_loop);
