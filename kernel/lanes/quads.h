/* Vectors of four reals, for layouts whose pieces are too short for LANES. */
#pragma once

#include <stdatomic.h>

#include "kernel/real.h"

/* Any real's address may be taken as one's. */
typedef real pair __attribute__((vector_size(2 * sizeof(real)), aligned(sizeof(real)), may_alias));
typedef real quad
    __attribute__((vector_size(QUAD * sizeof(real)), aligned(sizeof(real)), may_alias));
typedef real_bits quad_bits __attribute__((vector_size(sizeof(quad))));

/* Between scalar steps. GCC 12 would take two floats at once, in a register whose other half can
 * trap. */
ALWAYS_INLINE void keep_floats_apart(void) {
    if (sizeof(real) == sizeof(float)) atomic_signal_fence(memory_order_seq_cst);
}

/* They go by address, since without AVX no register could pass one. */
#if defined(ISA_IS_portable)

ALWAYS_INLINE void quad_load_once(quad *q, const real *p) {
    memcpy(q, p, sizeof *q);
}

ALWAYS_INLINE void quad_add_product(quad *sum, const quad *a, const quad *b) {
    *sum += *a * *b;
}

#else

/* The compiler would load it again at each use. */
ALWAYS_INLINE void quad_load_once(quad *q, const real *p) {
    quad loaded;
    memcpy(&loaded, p, sizeof loaded);
#ifdef __AVX__
    __asm__("" : "+x"(loaded));
#endif
    *q = loaded;
}

/* Always fused, so that two forms of a loop give the same bits. */
ALWAYS_INLINE void quad_add_product(quad *sum, const quad *a, const quad *b) {
#if REAL_BITS == 64
    *sum = _mm256_fmadd_pd(*a, *b, *sum);
#else
    *sum = _mm_fmadd_ps(*a, *b, *sum);
#endif
}

#endif

#if !defined(ISA_IS_portable) && REAL_BITS == 64

ALWAYS_INLINE void quad_gather(quad *q, const real *x, const int32_t *at) {
    quad low = _mm256_blend_pd(_mm256_set1_pd(x[at[0]]), _mm256_set1_pd(x[at[1]]), 2);
    quad high = _mm256_blend_pd(_mm256_set1_pd(x[at[2]]), _mm256_set1_pd(x[at[3]]), 8);
    *q = _mm256_blend_pd(low, high, 12);
}

ALWAYS_INLINE void quad_gather_pairs(quad *q, const real *x, const int32_t *at) {
    *q = _mm256_loadu2_m128d(x + at[1], x + at[0]);
}

ALWAYS_INLINE void quad_sum_each(quad *sums, const quad *q) {
    quad low = _mm256_blend_pd(q[0], q[1], 10) + _mm256_shuffle_pd(q[0], q[1], 5);
    quad high = _mm256_blend_pd(q[2], q[3], 10) + _mm256_shuffle_pd(q[2], q[3], 5);
    *sums = _mm256_blend_pd(low, high, 12) + _mm256_permute2f128_pd(low, high, 0x21);
}

#else

ALWAYS_INLINE void quad_gather(quad *q, const real *x, const int32_t *at) {
    *q = (quad){x[at[0]], x[at[1]], x[at[2]], x[at[3]]};
}

/* Two elements from each of two places. */
ALWAYS_INLINE void quad_gather_pairs(quad *q, const real *x, const int32_t *at) {
    pair low, high;
    memcpy(&low, x + at[0], sizeof low);
    memcpy(&high, x + at[1], sizeof high);
    *q = (quad){low[0], low[1], high[0], high[1]};
}

/* Element i of the result is the sum across q[i]. */
ALWAYS_INLINE void quad_sum_each(quad *sums, const quad *q) {
    quad low =
        (quad){q[0][0], q[0][2], q[1][0], q[1][2]} + (quad){q[0][1], q[0][3], q[1][1], q[1][3]};
    quad high =
        (quad){q[2][0], q[2][2], q[3][0], q[3][2]} + (quad){q[2][1], q[2][3], q[3][1], q[3][3]};
    *sums = (quad){low[0], low[2], high[0], high[2]} + (quad){low[1], low[3], high[1], high[3]};
}

#endif
