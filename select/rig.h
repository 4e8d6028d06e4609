/* Where the candidates for one matrix are built and run: on the CPU, or on the current GPU. */
#pragma once

#include "select/candidate.h"
#include "select/timing.h"
#include "spmv/cuda/product.h"
#include "spmv/product.h"

struct rig {
    const struct csr *a;
    bool on_gpu;
    double memory_bytes;
    void *x, *y; /* on the host */
    struct gpu_matrix matrix;
    void *gpu_x, *gpu_y, *start, *end; /* the last two are events */
    struct pool pool;
};

struct rigged {
    const struct rig *rig;
    struct product cpu;
    struct gpu_product gpu;
};

/* Close it after a failure too. */
bool rig_open(struct rig *rig, const struct csr *a, const struct machine *machine);
void rig_close(struct rig *rig);

/* Sets the candidate's bytes. A failure leaves nothing to release. */
bool rig_build(struct rig *rig, struct candidate *candidate, struct rigged *product);
void rigged_release(struct rigged *product);
/* The rig's y = A x. Those vectors stay the operands of the timers. */
bool rigged_multiply(const struct rigged *product);
/* Their state is a struct rigged. The second leaves out the permuting of x and y. */
call_timer rigged_time, rigged_time_kernel;
