/* For kernels that keep columns and values in CSR order, and so can be live. */
#pragma once

#include "kernel/parts.h"

struct entries {
    const int32_t *indices; /* nnz */
    const void *values;     /* nnz */
};

static inline struct entries entries_hold(const struct csr *a, const struct kernel_setup *setup,
                                          struct split split, struct pool *pool) {
    if (setup->live) return (struct entries){a->indices, a->values};
    void *values = copy_in_parts(a->values, a->nnz, value_size(a->type), split, pool);
    return (struct entries){copy_in_parts(a->indices, a->nnz, sizeof *a->indices, split, pool),
                            list_values(setup, values, a->nnz)};
}

/* own_bytes is what the kernel stores beside the entries. */
static inline struct kernel_estimate entries_estimate(const struct csr *a, bool live,
                                                      double own_bytes) {
    double bytes = (double)a->nnz * (double)(sizeof *a->indices + value_size(a->type));
    return (struct kernel_estimate){.stored_bytes = own_bytes + (live ? 0 : bytes),
                                    .moved_bytes = own_bytes + bytes + vector_bytes(a),
                                    .indexed = (double)a->nnz};
}
