/* kernel/wide.h's operations on AVX2, for either value type. */
#pragma once

#include <immintrin.h>

typedef real wide __attribute__((vector_size(32)));

enum { WIDE_LANES = sizeof(wide) / sizeof(real), WIDE_SUMS = 8 };

#if REAL_BITS == 64
#define TYPED(intrinsic) intrinsic##_pd
#else
#define TYPED(intrinsic) intrinsic##_ps
#endif

ALWAYS_INLINE wide wide_broadcast(real a) {
    return TYPED(_mm256_set1)(a);
}

ALWAYS_INLINE wide wide_load(const real *p) {
    return TYPED(_mm256_loadu)(p);
}

ALWAYS_INLINE wide wide_load_first(const real *p, int count) {
    return TYPED(_mm256_maskload)(p, _mm256_loadu_si256(mask_of_first(count)));
}

ALWAYS_INLINE void wide_store(real *p, wide a) {
    TYPED(_mm256_storeu)(p, a);
}

/* AMD's masked stores are slow. The count is below WIDE_LANES. */
ALWAYS_INLINE void wide_store_first(real *p, wide a, int count) {
    const size_t bytes = count * sizeof(real);
    char *to = (char *)p;
    __m128 rest = _mm256_castps256_ps128((__m256)a);
    if (bytes & 16) memcpy(to, &rest, 16), rest = _mm256_extractf128_ps((__m256)a, 1), to += 16;
    if (bytes & 8) memcpy(to, &rest, 8), rest = _mm_movehl_ps(rest, rest), to += 8;
    if (bytes & 4) memcpy(to, &rest, 4);
}

ALWAYS_INLINE void wide_stream(real *p, wide a) {
    TYPED(_mm256_stream)(p, a);
}

ALWAYS_INLINE void wide_stream_pieces(real *p, wide a) {
    _mm_stream_ps((float *)p, _mm256_castps256_ps128((__m256)a));
    _mm_stream_ps((float *)p + 4, _mm256_extractf128_ps((__m256)a, 1));
}

ALWAYS_INLINE wide wide_add(wide a, wide b) {
    return a + b;
}

ALWAYS_INLINE wide wide_multiply(wide a, wide b) {
    return a * b;
}

ALWAYS_INLINE wide wide_fma(wide a, wide b, wide c) {
    return TYPED(_mm256_fmadd)(a, b, c);
}

ALWAYS_INLINE real wide_sum(wide a) {
    real sum = a[0];
    for (int i = 1; i < WIDE_LANES; i++) sum += a[i];
    return sum;
}

#undef TYPED
