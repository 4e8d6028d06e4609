/* The hardware that a plan is tuned for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/isa.h"

enum { MAX_THREADS = 4096 };

struct machine {
    char cpu[128];
    enum isa isa;
    int threads;
    int64_t line_bytes;
    int64_t l1_bytes, l2_bytes, l3_bytes; /* one instance of each data cache */
    int64_t tlb_bytes;                    /* the reach of the last TLB on ordinary pages */
};

/* Describes this machine. Needs hwloc, so the runtime library leaves it out. */
bool machine_probe(struct machine *machine);
