/* portable.h's operations for doubles on AVX-512 (F and BW). Gathers stay scalar loads, which beat
 * the instruction on AMD's processors, and on Intel's since the Downfall microcode. */
#pragma once

#include <immintrin.h>

typedef __m512d lanes;

enum { SUM_VECTORS = 16 };

#define INTRINSIC(name) _mm512_##name##_pd
#include "kernel/lanes/one_register.h"

ALWAYS_INLINE lanes lanes_of(real a, real b, real c, real d, real e, real f, real g, real h) {
    return _mm512_set_pd(h, g, f, e, d, c, b, a);
}

ALWAYS_INLINE lanes lanes_load_floats(const float *p) {
    return _mm512_cvtps_pd(_mm256_loadu_ps(p));
}

ALWAYS_INLINE lanes lanes_load_halves(const uint16_t *p) {
    return _mm512_cvtps_pd(_mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)p)));
}

/* Each quarter of the vector gets its two values' 16-bit words, and then spreads their bytes. */
ALWAYS_INLINE lanes lanes_load_trimmed(const char *p, real least) {
    static const uint16_t words[32] = {0,  1,  2,  3,  4,  5,  6,  0,  7,  8,  9,
                                       10, 11, 12, 13, 0,  14, 15, 16, 17, 18, 19,
                                       20, 0,  21, 22, 23, 24, 25, 26, 27, 0};
    __m512i spread =
        _mm512_broadcast_i32x4(_mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, -1, 7, 8, 9, 10, 11, 12, 13, -1));
    __m512i pairs = _mm512_permutexvar_epi16(_mm512_loadu_si512(words), _mm512_loadu_si512(p));
    return _mm512_castsi512_pd(_mm512_add_epi64(_mm512_shuffle_epi8(pairs, spread),
                                                _mm512_castpd_si512(_mm512_set1_pd(least))));
}

ALWAYS_INLINE lanes lanes_load_first(const real *p, int count) {
    return _mm512_maskz_loadu_pd((uint8_t)((1U << count) - 1), p);
}

ALWAYS_INLINE void lanes_store_first(real *p, lanes a, int count) {
    _mm512_mask_storeu_pd(p, (uint8_t)((1U << count) - 1), a);
}

ALWAYS_INLINE lanes lanes_keep_first(lanes a, int count) {
    return _mm512_castsi512_pd(
        _mm512_and_si512(_mm512_castpd_si512(a), _mm512_loadu_si512(mask_of_first(count))));
}

ALWAYS_INLINE lanes lanes_join(lanes a, lanes b, int count) {
    return _mm512_mask_mov_pd(b, (uint8_t)((1U << count) - 1), a);
}

ALWAYS_INLINE lanes lanes_clear_gaps(lanes a, lanes values) {
    uint8_t gaps =
        _mm512_cmpeq_epi64_mask(_mm512_castpd_si512(values), _mm512_set1_epi64(INT64_MIN));
    return _mm512_maskz_mov_pd((uint8_t)~gaps, a);
}

ALWAYS_INLINE int lanes_any_nan(lanes a) {
    return _mm512_cmp_pd_mask(a, a, _CMP_UNORD_Q);
}

ALWAYS_INLINE real lanes_sum(lanes a) {
    __m256d four = _mm256_add_pd(_mm512_castpd512_pd256(a), _mm512_extractf64x4_pd(a, 1));
    __m128d two = _mm_add_pd(_mm256_castpd256_pd128(four), _mm256_extractf128_pd(four, 1));
    return two[0] + two[1];
}
