/* For loops over contiguous data: `wide` is WIDE_LANES reals, which are 16 floats on AVX-512, and
 * otherwise `lanes`. Each operation means what its twin in kernel/lanes/portable.h does.
 * cmake/runtime.cmake lists the files that use it, in wide_loops. */
#pragma once

#include "kernel/real.h"

#if defined(ISA_IS_avx512) && REAL_BITS == 32
#include "kernel/lanes/avx512_f32.h"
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
