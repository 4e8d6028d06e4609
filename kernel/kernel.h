/* The interface of a kernel, of any operation and on any target. */
#pragma once

#include "core/isa.h"
#include "core/machine.h"
#include "core/numeric.h"
#include "kernel/problem.h"
#include "matrix/csr.h"

enum { MAX_KERNELS = 32, MAX_PARAMETERS = 5, BASELINE_INDEX = 0, REFUSAL_LENGTH = 128 };

/* y = alpha A x + beta y, with x and y of the matrix's type. In a solve or a relaxation, x is the
 * right-hand side. In a relaxation, alpha is omega, and beta is 1 if y holds a guess, or else 0. */
struct operands {
    double alpha, beta;
    const void *x;
    void *y;
    int64_t columns, x_stride, y_stride; /* for SpMM; the strides are the leading dimensions */
    lartune_sweep sweep;                 /* of a relaxation, as are the iterations */
    int iterations;
    int32_t *zero_row; /* a live solve sets it to a row whose diagonal it finds to be 0 */
    /* Only on a GPU. Each, unless NULL, is read there in place of its scalar. */
    const void *device_alpha, *device_beta;
};

enum { MAX_VALUE_ARRAYS = 2 };

struct stored_values {
    struct value_array {
        void *values;
        int64_t count;
    } arrays[MAX_VALUE_ARRAYS];
    int count;
};

struct kernel_setup {
    int threads;
    enum isa isa;
    bool live;                      /* borrow the matrix's indices and values instead of copying */
    int parameters[MAX_PARAMETERS]; /* 0 asks for the kernel's default */
    const struct kernel *kernel;    /* kernel_estimate and the product builders set it */
    /* If not NULL, values are stored uncompressed, with padding 0, and their arrays listed here. */
    struct stored_values *stored;
    int64_t sampled_steps; /* if not 0, an estimate is brief, and reads about so many */

    struct problem problem;    /* if it is transposed, the kernel is given the transpose */
    const int32_t *row_order;  /* SpMM: the matrix's row at each place of the plan, or NULL */
    bool scatters_y;           /* SpMM: Y is in the matrix's order, and not in row_order */
    const struct csr *ordered; /* SpMV: the matrix under its ordering, if the caller has that */
    struct rewrites rewrites;
    char *refusal; /* if not NULL, REFUSAL_LENGTH: receives why the rewrites were left out */
};

struct kernel_estimate {
    double stored_bytes;
    double moved_bytes; /* in one product, with x and y counted once */
    bool unsuited;      /* it works, but is not for this kind of matrix: try it only if asked */
    /* On a CPU: the entries that find x by an index of their own, those that read it by vectors,
     * and the slices, runs, blocks or messages that they come in. */
    double indexed, contiguous, pieces;
    double x_lines; /* on a CPU: the lines of x that it fetches, if it does not read x by rows */
    int launches;   /* on a GPU */
    double chain;   /* on a GPU: the most entries that one thread takes in turn */
};

enum kernel_role {
    ROLE_OWN,
    ROLE_LIBRARY, /* another library's, which a timed run always tries */
    ROLE_PEER,    /* another library's, outside the guarantees: timed, and never run by a plan */
};

struct gpu_build;

struct kernel {
    const char *name;
    enum kernel_role role;
    int variant;        /* tells apart the kernels that share their functions */
    const void *format; /* likewise, where a number is not enough */
    bool is_rival;      /* a peer that programs call by default, which a timed plan must beat */
    bool can_be_live;
    bool stores_pairs_once; /* where a_ij equals a_ji */
    bool rebuilds_cheaply;  /* so new values are never written in place */
    bool reads_blocks; /* it builds from a matrix that is still in blocks: matrix/block_csr.h */
    bool serves_only_misses; /* it gains nothing unless reads of x often miss the cache */
    bool only_unordered; /* it is meant for live plans, so is not tried on an ordering unasked */
    const char *parameter_names[MAX_PARAMETERS];
    /* Sets the parameters that suit a machine. NULL if there are none. */
    void (*suggest)(const struct machine *machine, lartune_value_type type, int *parameters);
    /* Fails, with the reason, on a matrix or parameters that it declines. NULL takes all. */
    bool (*accepts)(const struct csr *a, const struct kernel_setup *setup);
    struct kernel_estimate (*estimate)(const struct csr *a, const struct kernel_setup *setup);
    /* Returns the state, or NULL when out of memory. It never borrows the offsets. */
    void *(*build)(const struct csr *a, const struct kernel_setup *setup, struct pool *pool);
    /* Allocates nothing, and gives the same bits however many threads OpenMP delivers. */
    void (*apply)(const void *state, const struct operands *operands);
    /* For a solver whose threads wait for each other: as apply, but none waits past the deadline,
     * in nanoseconds of CLOCK_MONOTONIC. The calling thread then does what is left. */
    void (*apply_until)(const void *state, const struct operands *operands, int64_t deadline);
    /* A GPU kernel has this in place of build and apply. It adds the product's passes. */
    bool (*build_gpu)(struct gpu_build *build);
};

/* One operation's kernels on one target. The first is the baseline, which takes every matrix. */
struct registry {
    const struct kernel *const *kernels;
    int count;
    const struct kernel *untuned; /* for a matrix that has no manifest */
    const char *baseline_title;   /* for people */
};

/* The index of a kernel, or -1. */
int kernel_find(const struct registry *registry, const char *name);
/* Fails, with NULL, if there is none. */
const struct kernel *kernel_named(const struct registry *registry, const char *name);
/* Fails, with the reason, for a peer. */
bool kernel_may_be_chosen(const struct kernel *kernel);
bool kernel_accepts(const struct kernel *kernel, const struct csr *a,
                    const struct kernel_setup *setup);
struct kernel_estimate kernel_estimate(const struct kernel *kernel, const struct csr *a,
                                       const struct kernel_setup *setup);

/* Records an array of a kernel's stored values, so that updates can rewrite it. Returns `values`.
 */
static inline void *list_values(const struct kernel_setup *setup, void *values, int64_t count) {
    if (setup->stored)
        setup->stored->arrays[setup->stored->count++] = (struct value_array){values, count};
    return values;
}

/* How many samples an estimate takes, if each reads so many steps. */
static inline int64_t sample_count(const struct kernel_setup *setup, int64_t usual,
                                   int64_t steps_each) {
    int64_t afforded = max64(setup->sampled_steps / max64(steps_each, 1), 2);
    return setup->sampled_steps ? min64(afforded, usual) : usual;
}

static inline int64_t steps_in_rows(const struct csr *a, int64_t rows) {
    return rows * divide_up(csr_steps(a), max64(a->rows, 1));
}

static inline double vector_bytes(const struct csr *a) {
    return ((double)a->rows + a->cols) * (double)value_size(a->type);
}
