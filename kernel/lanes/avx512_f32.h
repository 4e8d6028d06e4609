/* kernel/wide.h's operations for floats on AVX-512. Their `lanes` stay AVX2's. */
#pragma once

#include <immintrin.h>

typedef __m512 wide;

enum { WIDE_LANES = 16, WIDE_SUMS = 16 };

ALWAYS_INLINE wide wide_broadcast(real a) {
    return _mm512_set1_ps(a);
}

ALWAYS_INLINE wide wide_load(const real *p) {
    return _mm512_loadu_ps(p);
}

ALWAYS_INLINE wide wide_load_first(const real *p, int count) {
    return _mm512_maskz_loadu_ps((uint16_t)((1U << count) - 1), p);
}

ALWAYS_INLINE void wide_store(real *p, wide a) {
    _mm512_storeu_ps(p, a);
}

ALWAYS_INLINE void wide_store_first(real *p, wide a, int count) {
    _mm512_mask_storeu_ps(p, (uint16_t)((1U << count) - 1), a);
}

ALWAYS_INLINE void wide_stream(real *p, wide a) {
    _mm512_stream_ps(p, a);
}

ALWAYS_INLINE wide wide_add(wide a, wide b) {
    return _mm512_add_ps(a, b);
}

ALWAYS_INLINE wide wide_multiply(wide a, wide b) {
    return _mm512_mul_ps(a, b);
}

ALWAYS_INLINE wide wide_fma(wide a, wide b, wide c) {
    return _mm512_fmadd_ps(a, b, c);
}

ALWAYS_INLINE real wide_sum(wide a) {
    lanes high = _mm256_castpd_ps(_mm512_extractf64x4_pd(_mm512_castps_pd(a), 1));
    return lanes_sum(lanes_add(_mm512_castps512_ps256(a), high));
}
