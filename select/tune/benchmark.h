/* Where the candidates for one matrix are built and run: on the CPU, or on the current GPU. */
#pragma once

#include "kernel/cuda/product.h"
#include "kernel/product.h"
#include "select/timing/disturbance.h"
#include "select/timing/timing.h"
#include "select/tune/candidate.h"

struct benchmark {
    const struct csr *a;
    bool on_gpu;
    double memory_bytes;
    int64_t columns; /* of x and y, which have no gaps; 1 for SpMV */
    lartune_layout layout;
    void *x, *y; /* on the host */
    bool has_x;
    const int32_t *x_order;         /* that x was last filled in */
    struct operands operands;       /* x and y, or their copies on the GPU */
    struct disturbance disturbance; /* only benchmark_time_disturbed needs it */
    struct gpu_matrix matrix;
    void *start, *end; /* events */
    struct pool pool;
};

struct built_candidate {
    const struct benchmark *benchmark;
    struct candidate *candidate;
    struct product cpu;
    struct gpu_product gpu;
};

/* For this candidate and its like. Close it after a failure too. */
bool benchmark_open(struct benchmark *benchmark, const struct csr *a,
                    const struct candidate *candidate);
void benchmark_close(struct benchmark *benchmark);

/* Sets the candidate's bytes. A failure leaves nothing to release. */
bool benchmark_build(struct benchmark *benchmark, struct candidate *candidate,
                     struct built_candidate *product);
void built_candidate_release(struct built_candidate *product);
/* Fills the benchmark's y from its x. The timers go on using those vectors, so call this first. */
bool benchmark_apply(const struct built_candidate *product);
/* Their state is a struct built_candidate. The second leaves out the permuting of x and y. The
 * third, for a CPU, disturbs the caches before each call. */
call_timer benchmark_time, benchmark_time_kernel, benchmark_time_disturbed;
