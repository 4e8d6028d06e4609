/* The vector operations of portable.h, for floats on AVX2. */
#pragma once

#include <immintrin.h>

typedef __m256 lanes;

enum { SUM_VECTORS = 8 };

#define INTRINSIC(name) _mm256_##name##_ps
#include "kernel/lanes/one_register.h"

ALWAYS_INLINE lanes lanes_of(real a, real b, real c, real d, real e, real f, real g, real h) {
    return _mm256_setr_ps(a, b, c, d, e, f, g, h);
}

ALWAYS_INLINE lanes lanes_load_floats(const float *p) {
    return lanes_load(p);
}

ALWAYS_INLINE lanes lanes_load_halves(const uint16_t *p) {
    return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)p));
}

ALWAYS_INLINE lanes lanes_load_trimmed(const char *p, real least) {
    __m256i spread = _mm256_setr_epi8(4, 5, 6, -1, 7, 8, 9, -1, 10, 11, 12, -1, 13, 14, 15, -1, 0,
                                      1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1);
    __m256i rises = _mm256_shuffle_epi8(_mm256_loadu_si256((const __m256i *)(p - 4)), spread);
    return _mm256_castsi256_ps(_mm256_add_epi32(rises, _mm256_castps_si256(_mm256_set1_ps(least))));
}

ALWAYS_INLINE lanes lanes_load_first(const real *p, int count) {
    return _mm256_maskload_ps(p, _mm256_loadu_si256(mask_of_first(count)));
}

/* AMD's masked stores are slow. */
ALWAYS_INLINE void lanes_store_first(real *p, lanes a, int count) {
    for (int i = 0; i < LANES; i++)
        if (i < count) p[i] = a[i];
}

ALWAYS_INLINE lanes lanes_keep_first(lanes a, int count) {
    return _mm256_and_ps(a, lanes_load(mask_of_first(count)));
}

ALWAYS_INLINE lanes lanes_join(lanes a, lanes b, int count) {
    return _mm256_blendv_ps(b, a, lanes_load(mask_of_first(count)));
}

ALWAYS_INLINE lanes lanes_clear_gaps(lanes a, lanes values) {
    __m256i gaps = _mm256_cmpeq_epi32(_mm256_castps_si256(values), _mm256_set1_epi32(INT32_MIN));
    return _mm256_andnot_ps(_mm256_castsi256_ps(gaps), a);
}

ALWAYS_INLINE int lanes_any_nan(lanes a) {
    return _mm256_movemask_ps(_mm256_cmp_ps(a, a, _CMP_UNORD_Q));
}

/* The spare lanes add 0, since adding them to themselves could overflow and trap. */
ALWAYS_INLINE real lanes_sum(lanes a) {
    __m128 four = _mm_add_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
    __m128 two = _mm_add_ps(four, _mm_movehl_ps(_mm_setzero_ps(), four));
    return two[0] + two[1];
}
