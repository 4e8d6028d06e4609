/* For loops over contiguous data: `wide` is WIDE_LANES reals, which fill one register on x86, and
 * are otherwise `lanes`. Each operation means what its twin in kernel/lanes/portable.h does.
 * cmake/runtime.cmake lists the files that use it, in wide_loops. */
#pragma once

#include "kernel/real.h"

#if defined(ISA_IS_avx512) && REAL_BITS == 32
#include "kernel/lanes/avx512_f32.h"
#elif defined(ISA_IS_avx2)
#include "kernel/lanes/avx2_wide.h"
#else
typedef lanes wide;

enum { WIDE_LANES = LANES, WIDE_SUMS = SUM_VECTORS };

#define wide_broadcast lanes_broadcast
#define wide_load lanes_load
#define wide_load_first lanes_load_first
#define wide_store lanes_store
#define wide_store_first lanes_store_first
#define wide_stream lanes_stream
#define wide_add lanes_add
#define wide_multiply lanes_multiply
#define wide_fma lanes_fma
#define wide_sum lanes_sum
#endif

/* For a loaded vector that has several uses. GCC would load it again for each. */
ALWAYS_INLINE wide wide_in_register(wide a) {
#if defined(__AVX2__) && !defined(ISA_IS_portable)
    __asm__("" : "+v"(a));
#endif
    return a;
}

/* wide_stream, for an address that is only a multiple of 16 bytes. */
#if defined(ISA_IS_portable)
#define wide_stream_pieces wide_store
#elif defined(ISA_IS_avx512)
ALWAYS_INLINE void wide_stream_pieces(real *p, wide a) {
    __m128 pieces[sizeof a / sizeof(__m128)];
    memcpy(pieces, &a, sizeof a);
#pragma GCC unroll 4
    for (size_t i = 0; i < sizeof a / sizeof *pieces; i++)
        _mm_stream_ps((float *)p + 4 * i, pieces[i]);
}
#endif
