/* The interface and the registry of SpMV kernels. */
#pragma once

#include "core/isa.h"
#include "core/machine.h"
#include "matrix/csr.h"

enum { MAX_KERNELS = 32, MAX_PARAMETERS = 4, KERNEL_CSR_INDEX = 0 };

/* y = alpha A x + beta y, with x and y of the matrix's type. */
struct operands {
    double alpha, beta;
    const void *x;
    void *y;
};

struct kernel_setup {
    int threads;
    enum isa isa;
    bool live;                      /* borrow the matrix's indices and values instead of copying */
    int parameters[MAX_PARAMETERS]; /* 0 asks for the kernel's default */
};

struct kernel_estimate {
    double stored_bytes;
    double moved_bytes; /* in one product, with x and y counted once */
};

struct kernel {
    const char *name;
    bool can_be_live;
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
};

extern const struct kernel *const kernels[];
extern const int kernel_count;
/* Plain CSR: the baseline, and the default. It takes every matrix. */
extern const struct kernel kernel_csr;

const struct kernel *kernel_find(const char *name);
bool kernel_accepts(const struct kernel *kernel, const struct csr *a,
                    const struct kernel_setup *setup);

static inline double vector_bytes(const struct csr *a) {
    return ((double)a->rows + a->cols) * (double)value_size(a->type);
}
