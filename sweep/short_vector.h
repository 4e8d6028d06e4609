/* For nodes_loop.c: a vector of up to SHORT_LENGTH elements, in the fewest registers that hold it
 * exactly. So it needs no masks, and reads nothing past its end. Its length is `n` throughout, and
 * is meant to be a constant. */
#pragma once

#include "kernel/lanes/quads.h"

enum { SHORT_LENGTH = 7 };

/* It has the parts whose lengths are the bits of n. */
struct short_vector {
    quad four;
    pair two;
    real one;
};

ALWAYS_INLINE void short_set_scaled(struct short_vector *v, const real *p, real factor, int n) {
    if (n & 4) v->four = *(const quad *)p * factor;
    if (n & 2) v->two = *(const pair *)(p + (n & 4)) * factor;
    if (n & 1) v->one = p[n & 6] * factor;
}

ALWAYS_INLINE void short_add_scaled(struct short_vector *v, const real *p, real factor, int n) {
    if (n & 4) v->four += *(const quad *)p * factor;
    if (n & 2) v->two += *(const pair *)(p + (n & 4)) * factor;
    if (n & 1) v->one += p[n & 6] * factor;
}

ALWAYS_INLINE void short_add(struct short_vector *v, const struct short_vector *other, real factor,
                             int n) {
    if (n & 4) v->four += other->four * factor;
    if (n & 2) v->two += other->two * factor;
    if (n & 1) v->one += other->one * factor;
}

ALWAYS_INLINE void short_store(real *p, const struct short_vector *v, int n) {
    if (n & 4) *(quad *)p = v->four;
    if (n & 2) *(pair *)(p + (n & 4)) = v->two;
    if (n & 1) p[n & 6] = v->one;
}

/* v += the first n rows of a matrix, whose columns are `stride` apart, times x. Two chains of sums
 * halve the wait for x. */
ALWAYS_INLINE void short_add_product(struct short_vector *v, const real *matrix, int64_t stride,
                                     const real *x, int64_t columns, int n) {
    struct short_vector odd = {0};
    short_add_scaled(v, matrix, x[0], n);
    if (columns > 1) short_set_scaled(&odd, matrix + stride, x[1], n);
    for (int64_t j = 2; j < columns; j += 2) {
        short_add_scaled(v, matrix + j * stride, x[j], n);
        if (j + 1 < columns) short_add_scaled(&odd, matrix + (j + 1) * stride, x[j + 1], n);
    }
    if (columns > 1) short_add(v, &odd, 1, n);
}
