/* A pass over one side T of a splitting, in the order that lets each row use the rows just done:
 *
 *     own_i = -sum_j T_ij x_j
 *     x_i   = keep x_i + gain D_i^-1 (b_scale b_i + sums_i + own_i)
 *
 * Triangular solves, a pair of factors, and every kind of SOR are made of such passes. */
#pragma once

#include "kernel/parts.h"
#include "sweep/splitting.h"

struct pass {
    const void *b; /* NULL for none; it may be x */
    void *x;       /* x_i is not read if keep is 0 */
    void *sums;    /* NULL for none; sums_i becomes own_i, which the other side's pass adds */
    double b_scale, keep, gain;
    bool only_sums; /* it sets sums_i, and leaves x as it is */
};

typedef void pass_loop(const void *layout, const struct pass *pass);
#define LOOP_OF_TYPE(loop_type, name, type, isa)                                                   \
    ((__typeof__(loop_type) *const[]){LOOP_VARIANTS(name)}[2 * (isa) + (type)])

/* One side, laid out by a kernel. */
struct laid_side {
    pass_loop *loop;
    const void *layout;
    int64_t entries; /* set before it is laid out */
    int64_t pieces;  /* each starts loops of a new length */
    int64_t links;   /* rows or nodes that may have to wait for the one just before */
};

struct side_job {
    const struct splitting *splitting;
    enum side side;
    const struct kernel_setup *setup; /* its row_order, if any, is the plan's old_index */
    const int32_t *new_index;         /* the inverse of that, or NULL */
    struct pool *pool;
};

/* A sweep kernel's `format`. */
struct side_format {
    /* Optional. A splitting that it cannot take gets the plain layout. */
    bool (*takes)(const struct splitting *splitting);
    bool (*lay_out)(const struct side_job *job, struct laid_side *laid);
    bool is_reordered; /* always; the others never are */
};

/* A `takes` for the formats whose pivots are single rows' reciprocals. */
static inline bool has_plain_pivots(const struct splitting *splitting) {
    return !splitting->starts && !splitting->must_divide;
}

extern const struct side_format plain_format, runs_format, nodes_format, tiles_format,
    slices_format;
