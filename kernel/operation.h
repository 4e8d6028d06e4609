/* All that the runtime and the manifests know of an operation. operation/table.c lists them. */
#pragma once

#include "kernel/cuda/product.h"
#include "kernel/product.h"

enum { MAX_PROBLEM_PARAMETERS = 2, PROBLEM_TEXT_LENGTH = 48 };

/* An int of struct problem. It has one name, as a manifest's key and as a flag. */
struct problem_parameter {
    const char *name;
    size_t offset;
    const char *const *choices; /* two names, of which the first is the default; NULL for a count */
    int first;                  /* the value of the first choice, or the least count */
    bool has_default;           /* a count's flag may be left out, for the least */
};

/* What a plan expects of its operands. */
struct operand_shape {
    int32_t rows, cols; /* of the matrix as applied, so the lengths of y and x */
    lartune_value_type type;
    lartune_layout layout;
    bool on_gpu;
};

/* A function that is marked optional may be NULL. */
struct operation {
    const char *name;
    const char *call_name; /* for people: "product", "solve" or "sweep" */
    struct problem_parameter parameters[MAX_PROBLEM_PARAMETERS + 1]; /* a NULL name ends them */
    struct registry registries[2];                                   /* by lartune_target */
    bool can_be_reordered, can_be_rewritten, is_never_transposed;
    bool can_be_refreshed; /* as kernel/refresh.h does it */
    bool holds_factors;    /* its matrix may have another's pattern, and yet be another matrix */

    /* Optional. Writes the parameters for people, in PROBLEM_TEXT_LENGTH. */
    void (*describe)(const struct problem *problem, char *text);
    /* Optional. These fail, with the reason, on what no plan of this operation can have. */
    bool (*check_use)(lartune_target target, lartune_values values, lartune_vectors vectors);
    bool (*check_matrix)(const struct csr *a, const struct kernel_setup *setup);
    bool (*check_operands)(const struct operand_shape *shape, const struct operands *operands);

    product_builder *build;
    gpu_product_builder *build_gpu;
    /* Optional, and only for a CPU. `start` makes the state that `apply` keeps between calls, and
     * through updates. Without them, a call is product_apply. */
    void *(*start)(const struct product *product, const struct operand_shape *shape,
                   const struct kernel_setup *setup, struct pool *pool);
    bool (*apply)(const struct product *product, void *state, const struct operands *operands);
};

/* check_operands for y = alpha A x + beta y, with any number of columns. */
bool check_product_operands(const struct operand_shape *shape, const struct operands *operands);
