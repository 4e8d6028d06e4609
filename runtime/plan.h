#pragma once

#include <pthread.h>

#include "core/error.h"
#include "spmv/product.h"

/* What depends on the caller's arrays, and so is replaced by lartune_plan_update. */
struct built {
    struct product product;
    struct pool converted; /* a live plan's indices, if the caller's needed converting */
};

struct lartune_plan {
    pthread_mutex_t lock; /* over built, and its scratch space */
    struct built built;
    int32_t rows, cols;
    int64_t nnz;
    lartune_value_type type;
    lartune_vectors vectors;
    const struct kernel *kernel;
    struct kernel_setup setup;
    const int32_t *old_index; /* rows; NULL for the caller's order */
    struct pool pool;
    char description[2 * ERROR_LENGTH];
};

/* Chooses the kernel and the ordering, builds plan->built.product, and describes the choice. The
 * fields from rows to vectors, and the setup's threads, isa and live, are set already. */
bool plan_choose(struct lartune_plan *plan, const struct csr *a, const lartune_options *options);
