/* The hardware that a plan is tuned for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/isa.h"
#include "core/octaves.h"
#include "lartune.h"

enum { MAX_THREADS = 4096 };

/* In order; at random; and at random, with each waiting for the one before. */
enum read_kind { READ_STREAMED, READ_GATHERED, READ_CHASED, READ_KINDS };

/* What each of so many busy threads takes. */
struct machine_rates {
    int threads;                         /* 0 if the rates are unknown */
    double entry_ns;                     /* for an indexed multiply-add in L1 */
    double team_ns;                      /* to start the threads and join them */
    double line_ns[READ_KINDS][OCTAVES]; /* to read a line, by the size of all that they read */
};

struct machine {
    lartune_target target;
    char name[128];
    enum isa isa;
    int threads;
    int64_t line_bytes;
    int64_t l1_bytes, l2_bytes, l3_bytes;   /* one instance of each data cache */
    int64_t tlb_bytes;                      /* the reach of the last TLB on ordinary pages */
    int64_t memory_bytes, bytes_per_second; /* of a GPU only */
    struct machine_rates alone, together;   /* of a CPU only: one thread's, and all threads' */
};

/* Describes this machine's CPU. What the system does not tell is given a usual value. */
bool machine_describe(struct machine *machine);

/* Whether the hardware is, whatever the threads and rates. */
bool machine_is_same(const struct machine *a, const struct machine *b);

static inline void machine_take_rates(struct machine *machine, const struct machine *from) {
    machine->alone = from->alone;
    machine->together = from->together;
}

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
