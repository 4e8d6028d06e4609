/* What a plan computes with its matrix. It is plain data, so that the shim can hold it too. */
#pragma once

#include <stdbool.h>

#include "lartune.h"

enum operation_id {
    OPERATION_SPMV,
    OPERATION_SPMM,
    OPERATION_SPTRSV,
    OPERATION_RELAX,
    OPERATION_LU,
    OPERATIONS
};

/* Which triangular system a matrix stands for. */
struct solve_form {
    lartune_triangle triangle;
    int unit_diagonal; /* 0 or 1 */
};

/* The parameters of other operations are zero. */
struct problem {
    enum operation_id operation;
    bool transposed;
    int columns; /* of SpMM's X and Y, as is the layout */
    lartune_layout layout;
    struct solve_form form; /* of SpTRSV's matrix as it is stored, before any transposing */
    int block_size;         /* the rows in a diagonal block, for relaxation and LU */
    int by_inodes;          /* 0 or 1: relaxation's blocks are rows with the same columns */
    int inverted_pivots;    /* 0 or 1: an LU's diagonal blocks hold their inverses */
};

static inline struct problem spmm_problem(int columns, lartune_layout layout) {
    return (struct problem){OPERATION_SPMM, .columns = columns, .layout = layout};
}

static inline struct problem sptrsv_problem(lartune_triangle triangle, bool unit_diagonal) {
    return (struct problem){OPERATION_SPTRSV, .form = {triangle, unit_diagonal}};
}

static inline struct problem relax_problem(int block_size, bool by_inodes) {
    return (struct problem){OPERATION_RELAX, .block_size = block_size, .by_inodes = by_inodes};
}

/* L is the part below the diagonal blocks, with a unit diagonal, and U is the rest. */
static inline struct problem lu_problem(int block_size, bool inverted_pivots) {
    return (struct problem){OPERATION_LU, .block_size = block_size,
                            .inverted_pivots = inverted_pivots};
}

/* The public options imply their operation. These two convert them to and from a problem. */
static inline struct problem problem_of_options(const lartune_options *o) {
    struct problem problem = {.operation = OPERATION_SPMV};
    int block_size = o->block_size ? o->block_size : 1;
    if (o->relaxation)
        problem = relax_problem(block_size, o->relaxation == LARTUNE_RELAX_INODES);
    else if (o->triangle == LARTUNE_TRIANGLE_BOTH)
        problem = lu_problem(block_size, o->inverted_pivots);
    else if (o->triangle)
        problem = sptrsv_problem(o->triangle, o->unit_diagonal);
    else if (o->columns)
        problem = spmm_problem(o->columns, o->layout);
    problem.transposed = o->transposed != 0;
    return problem;
}

static inline void problem_set_options(const struct problem *problem, lartune_options *o) {
    o->transposed = problem->transposed;
    o->columns = problem->columns;
    o->layout = problem->layout;
    o->triangle =
        problem->operation == OPERATION_LU ? LARTUNE_TRIANGLE_BOTH : problem->form.triangle;
    o->unit_diagonal = problem->form.unit_diagonal;
    o->relaxation = problem->operation != OPERATION_RELAX ? LARTUNE_RELAX_NONE
                    : problem->by_inodes                  ? LARTUNE_RELAX_INODES
                                                          : LARTUNE_RELAX_BLOCKS;
    o->block_size = problem->block_size;
    o->inverted_pivots = problem->inverted_pivots;
}

/* Equation rewriting: lifts a row, by the caller's index from 0, to an earlier level. */
struct rewrite {
    int32_t row, level;
};

enum { MAX_REWRITES = 1 << 28, MAX_REWRITES_PER_ROW = 4 };

struct rewrites {
    const struct rewrite *list; /* in the order that they are made */
    int32_t count;
};
