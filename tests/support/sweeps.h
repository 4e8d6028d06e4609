/* Matrices for relaxation and for pairs of factors, and what those compute, by their definitions.
 */
#pragma once

#include "kernel/kernel.h"

/* A matrix of dense blocks, whose rows are diagonally dominant. */
struct sweep_case {
    const char *name;
    int32_t nodes;
    int node_rows;        /* 0 for sizes from 1 to 7 */
    int32_t distances[4]; /* to a node's neighbours, on both sides; 0 for none */
    int strays;           /* further neighbours, anywhere, and one way */
    bool is_constant;     /* a value depends only on its place in the stencil */
    bool is_untidy;       /* the columns are unsorted, and some are repeated */
};

struct csr sweep_matrix(const struct sweep_case *c, lartune_value_type type, struct pool *pool);
void *sweep_vector(const struct csr *a, uint64_t seed, struct pool *pool);

/* These do not read the operands' y. The guess is read only if beta is 1. */
double *relaxed(const struct csr *a, const struct problem *problem, const struct operands *operands,
                const void *guess, struct pool *pool);
double *solved_by_factors(const struct csr *a, const struct problem *problem,
                          const struct operands *operands, struct pool *pool);
