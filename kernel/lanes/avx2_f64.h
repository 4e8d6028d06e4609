/* The vector operations of portable.h, for doubles on AVX2. */
#pragma once

#include <immintrin.h>

typedef struct {
    __m256d low, high;
} lanes;

enum { SUM_VECTORS = 4 };

ALWAYS_INLINE lanes lanes_of(real a, real b, real c, real d, real e, real f, real g, real h) {
    return (lanes){_mm256_setr_pd(a, b, c, d), _mm256_setr_pd(e, f, g, h)};
}

ALWAYS_INLINE lanes lanes_broadcast(real a) {
    return (lanes){_mm256_set1_pd(a), _mm256_set1_pd(a)};
}

ALWAYS_INLINE lanes lanes_load(const real *p) {
    return (lanes){_mm256_loadu_pd(p), _mm256_loadu_pd(p + 4)};
}

ALWAYS_INLINE lanes lanes_load_floats(const float *p) {
    return (lanes){_mm256_cvtps_pd(_mm_loadu_ps(p)), _mm256_cvtps_pd(_mm_loadu_ps(p + 4))};
}

ALWAYS_INLINE lanes lanes_load_halves(const uint16_t *p) {
    return (lanes){_mm256_cvtps_pd(_mm_cvtph_ps(_mm_loadl_epi64((const __m128i *)p))),
                   _mm256_cvtps_pd(_mm_cvtph_ps(_mm_loadl_epi64((const __m128i *)(p + 4))))};
}

ALWAYS_INLINE __m256d four_trimmed(const char *p, real least) {
    __m256i spread = _mm256_setr_epi8(2, 3, 4, 5, 6, 7, 8, -1, 9, 10, 11, 12, 13, 14, 15, -1, 0, 1,
                                      2, 3, 4, 5, 6, -1, 7, 8, 9, 10, 11, 12, 13, -1);
    __m256i rises = _mm256_shuffle_epi8(_mm256_loadu_si256((const __m256i *)(p - 2)), spread);
    return _mm256_castsi256_pd(_mm256_add_epi64(rises, _mm256_castpd_si256(_mm256_set1_pd(least))));
}

ALWAYS_INLINE lanes lanes_load_trimmed(const char *p, real least) {
    return (lanes){four_trimmed(p, least), four_trimmed(p + 28, least)};
}

ALWAYS_INLINE lanes lanes_load_first(const real *p, int count) {
    const __m256i *mask = mask_of_first(count);
    return (lanes){_mm256_maskload_pd(p, _mm256_loadu_si256(mask)),
                   _mm256_maskload_pd(p + 4, _mm256_loadu_si256(mask + 1))};
}

/* AMD's masked stores are slow. */
ALWAYS_INLINE void lanes_store_first(real *p, lanes a, int count) {
    for (int i = 0; i < LANES; i++)
        if (i < count) p[i] = i < 4 ? a.low[i] : a.high[i - 4];
}

ALWAYS_INLINE void lanes_store(real *p, lanes a) {
    _mm256_storeu_pd(p, a.low);
    _mm256_storeu_pd(p + 4, a.high);
}

ALWAYS_INLINE void lanes_stream(real *p, lanes a) {
    _mm256_stream_pd(p, a.low);
    _mm256_stream_pd(p + 4, a.high);
}

ALWAYS_INLINE void lanes_fence(void) {
    _mm_sfence();
}

ALWAYS_INLINE lanes lanes_add(lanes a, lanes b) {
    return (lanes){_mm256_add_pd(a.low, b.low), _mm256_add_pd(a.high, b.high)};
}

ALWAYS_INLINE lanes lanes_multiply(lanes a, lanes b) {
    return (lanes){_mm256_mul_pd(a.low, b.low), _mm256_mul_pd(a.high, b.high)};
}

ALWAYS_INLINE lanes lanes_fma(lanes a, lanes b, lanes c) {
    return (lanes){_mm256_fmadd_pd(a.low, b.low, c.low), _mm256_fmadd_pd(a.high, b.high, c.high)};
}

ALWAYS_INLINE lanes lanes_keep_first(lanes a, int count) {
    lanes mask = lanes_load(mask_of_first(count));
    return (lanes){_mm256_and_pd(a.low, mask.low), _mm256_and_pd(a.high, mask.high)};
}

ALWAYS_INLINE lanes lanes_join(lanes a, lanes b, int count) {
    lanes mask = lanes_load(mask_of_first(count));
    return (lanes){_mm256_blendv_pd(b.low, a.low, mask.low),
                   _mm256_blendv_pd(b.high, a.high, mask.high)};
}

ALWAYS_INLINE __m256d four_gaps(__m256d values) {
    return _mm256_castsi256_pd(
        _mm256_cmpeq_epi64(_mm256_castpd_si256(values), _mm256_set1_epi64x(INT64_MIN)));
}

ALWAYS_INLINE lanes lanes_clear_gaps(lanes a, lanes values) {
    return (lanes){_mm256_andnot_pd(four_gaps(values.low), a.low),
                   _mm256_andnot_pd(four_gaps(values.high), a.high)};
}

ALWAYS_INLINE int lanes_any_nan(lanes a) {
    return _mm256_movemask_pd(_mm256_cmp_pd(a.low, a.high, _CMP_UNORD_Q));
}

ALWAYS_INLINE real lanes_sum(lanes a) {
    __m256d four = _mm256_add_pd(a.low, a.high);
    __m128d two = _mm_add_pd(_mm256_castpd256_pd128(four), _mm256_extractf128_pd(four, 1));
    return two[0] + two[1];
}
