/* A plan is cut into parts when it is built. Any thread may run any part, so the result does not
 * depend on how many threads OpenMP delivers. */
#pragma once

#include "kernel/kernel.h"

struct split {
    int parts, workers;
};

/* worker is below split.workers, and no two running parts share one: it indexes scratch space. */
typedef void part_loop(const void *state, const struct operands *operands, int part, int worker);

struct split split_work(int64_t steps, int threads);
/* The first row of each part and then a->rows, sharing the merge path evenly between whole rows. */
int32_t *split_rows(const struct csr *a, int parts, struct pool *pool);
/* A part goes to the same worker at each call, unless that one falls behind. Builders fill their
 * arrays through this too, with NULL operands, so that pages lie near the cores that read them. */
void run_parts(struct split split, part_loop *loop, const void *state,
               const struct operands *operands);
/* A kernel that is one loop over its parts starts its state with this, and applies by run_loop. */
struct parallel_loop {
    struct split split;
    part_loop *loop;
};
void run_loop(const void *state, const struct operands *operands);

/* pool_copy, with each worker writing its own share. */
void *copy_in_parts(const void *source, int64_t count, size_t size, struct split split,
                    struct pool *pool);

/* A *_loop.c file is compiled once for each value type and instruction set. LANES floats fill only
 * an AVX2 register, so only the loops that use kernel/wide.h have a form for floats on AVX-512. */
#ifdef HAS_X86_LOOPS
#define COMMON_VARIANTS(name)                                                                      \
    name##_f64_portable, name##_f32_portable, name##_f64_avx2, name##_f32_avx2, name##_f64_avx512
#define LOOP_VARIANTS(name) COMMON_VARIANTS(name), name##_f32_avx2
#define WIDE_LOOP_VARIANTS(name) COMMON_VARIANTS(name), name##_f32_avx512
#else
#define LOOP_VARIANTS(name) name##_f64_portable, name##_f32_portable
#define WIDE_LOOP_VARIANTS(name) LOOP_VARIANTS(name)
#endif
#define LOOP_FOR(name, type, isa) ((part_loop *const[]){LOOP_VARIANTS(name)}[2 * (isa) + (type)])
#define WIDE_LOOP_FOR(name, type, isa)                                                             \
    ((part_loop *const[]){WIDE_LOOP_VARIANTS(name)}[2 * (isa) + (type)])
