/* Stands in for the compiler's header, so that the AVX-512 loops run on any x86-64 machine. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#include <simde/x86/f16c.h>

/* SIMDe 0.7 lacks these. */
// NOLINTBEGIN(bugprone-reserved-identifier)
#ifndef _mm512_cvtps_pd
static inline __m512d _mm512_cvtps_pd(__m256 narrow) {
    float floats[8];
    double doubles[8];
    _mm256_storeu_ps(floats, narrow);
    for (int i = 0; i < 8; i++) doubles[i] = floats[i];
    return _mm512_loadu_pd(doubles);
}
#endif

#ifndef _mm512_maskz_loadu_pd
static inline __m512d _mm512_maskz_loadu_pd(uint8_t mask, const double *p) {
    double doubles[8];
    for (int i = 0; i < 8; i++) doubles[i] = mask >> i & 1 ? p[i] : 0;
    return _mm512_loadu_pd(doubles);
}

static inline void _mm512_mask_storeu_pd(double *p, uint8_t mask, __m512d a) {
    double doubles[8];
    _mm512_storeu_pd(doubles, a);
    for (int i = 0; i < 8; i++)
        if (mask >> i & 1) p[i] = doubles[i];
}
#endif

#ifndef _mm512_stream_pd
static inline void _mm512_stream_pd(double *p, __m512d a) {
    if ((uintptr_t)p % 64) abort(); /* as the instruction faults */
    _mm512_storeu_pd(p, a);
}
#endif

#ifndef _mm512_maskz_loadu_ps
static inline __m512 _mm512_maskz_loadu_ps(uint16_t mask, const float *p) {
    float floats[16];
    for (int i = 0; i < 16; i++) floats[i] = mask >> i & 1 ? p[i] : 0;
    return _mm512_loadu_ps(floats);
}

static inline void _mm512_mask_storeu_ps(float *p, uint16_t mask, __m512 a) {
    float floats[16];
    _mm512_storeu_ps(floats, a);
    for (int i = 0; i < 16; i++)
        if (mask >> i & 1) p[i] = floats[i];
}
#endif

#ifndef _mm512_stream_ps
static inline void _mm512_stream_ps(float *p, __m512 a) {
    if ((uintptr_t)p % 64) abort();
    _mm512_storeu_ps(p, a);
}
#endif

/* Its own reads the whole vector. */
#undef _mm256_maskload_ps
static inline __m256 _mm256_maskload_ps(const float *p, __m256i mask) {
    int32_t wanted[8];
    float floats[8];
    _mm256_storeu_si256((__m256i *)wanted, mask);
    for (int i = 0; i < 8; i++) floats[i] = wanted[i] < 0 ? p[i] : 0;
    return _mm256_loadu_ps(floats);
}
// NOLINTEND(bugprone-reserved-identifier)
