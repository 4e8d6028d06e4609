/* The hardware that a plan is tuned for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/isa.h"
#include "lartune.h"

enum { MAX_THREADS = 4096 };

struct machine {
    lartune_target target;
    char name[128];
    enum isa isa;
    int threads;
    int64_t line_bytes;
    int64_t l1_bytes, l2_bytes, l3_bytes;   /* one instance of each data cache */
    int64_t tlb_bytes;                      /* the reach of the last TLB on ordinary pages */
    int64_t memory_bytes, bytes_per_second; /* of a GPU only */
};

/* Describes this machine's CPU. What the system does not tell is given a usual value. */
bool machine_describe(struct machine *machine);

/* What decides whether a plan's tuning carries over: a GPU's name, or a CPU's instruction set. */
static inline const char *machine_hardware(const struct machine *machine) {
    return machine->target == LARTUNE_TARGET_CUDA ? machine->name : isa_names[machine->isa];
}

/* A GPU in a CPU's terms, which the features use: a multiprocessor is a thread, and L2 is every
 * level past the first. */
static inline struct machine machine_gpu(int multiprocessors, int64_t l1_bytes, int64_t l2_bytes,
                                         int64_t memory_bytes, int64_t bytes_per_second) {
    return (struct machine){.target = LARTUNE_TARGET_CUDA,
                            .threads = multiprocessors,
                            .line_bytes = 128,
                            .l1_bytes = l1_bytes,
                            .l2_bytes = l2_bytes,
                            .l3_bytes = l2_bytes,
                            .tlb_bytes = l2_bytes,
                            .memory_bytes = memory_bytes,
                            .bytes_per_second = bytes_per_second};
}
