/* For *_loop.c files: the value type, the name suffix and the vector operations that the build
 * chose with REAL_BITS and ISA. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "core/inline.h"
#include "kernel/lanes/count.h"

#if REAL_BITS == 64
typedef double real;
typedef uint64_t real_bits;
#else
typedef float real;
typedef uint32_t real_bits;
#endif

#define VARIANT_JOINED(name, bits, isa) name##_f##bits##_##isa
#define VARIANT_EXPANDED(name, bits, isa) VARIANT_JOINED(name, bits, isa)
#define VARIANT(name) VARIANT_EXPANDED(name, REAL_BITS, ISA)

enum { LINE_REALS = 64 / sizeof(real) }; /* in a cache line */

/* lanes_keep_first takes counts from LANES - MAX_MASKED to MAX_MASKED. */
enum { MAX_MASKED = 3 * LANES };

/* Points to a mask of LANES elements: all ones in the first `count`, and zero after. */
ALWAYS_INLINE const void *mask_of_first(int count) {
    static const real_bits edge[2 * MAX_MASKED] = {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1,
                                                   -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
    return edge + MAX_MASKED - count;
}

#if defined(ISA_IS_portable)
#include "kernel/lanes/portable.h"
#elif defined(ISA_IS_avx512) && REAL_BITS == 64
#include "kernel/lanes/avx512_f64.h"
#elif REAL_BITS == 64
#include "kernel/lanes/avx2_f64.h"
#else
#include "kernel/lanes/avx2_f32.h"
#endif

ALWAYS_INLINE lanes lanes_gather8(const real *x, const uint8_t *at) {
    uint32_t halves[2];
    memcpy(halves, at, sizeof halves);
    uint32_t a = halves[0], b = halves[1];
    return lanes_of(x[a & 255], x[a >> 8 & 255], x[a >> 16 & 255], x[a >> 24], x[b & 255],
                    x[b >> 8 & 255], x[b >> 16 & 255], x[b >> 24]);
}

/* Two indices to a load: one would run short of loads, and four take longer to unpack. */
ALWAYS_INLINE lanes lanes_gather16(const real *x, const uint16_t *at) {
    uint32_t a = 0, b = 0, c = 0, d = 0;
    memcpy(&a, at, sizeof a);
    memcpy(&b, at + 2, sizeof b);
    memcpy(&c, at + 4, sizeof c);
    memcpy(&d, at + 6, sizeof d);
    return lanes_of(x[a & 65535], x[a >> 16], x[b & 65535], x[b >> 16], x[c & 65535], x[c >> 16],
                    x[d & 65535], x[d >> 16]);
}

ALWAYS_INLINE lanes lanes_gather32(const real *x, const int32_t *at) {
    return lanes_of(x[at[0]], x[at[1]], x[at[2]], x[at[3]], x[at[4]], x[at[5]], x[at[6]], x[at[7]]);
}

/* *y = alpha sum + beta *y, where beta = 0 does not read y. Otherwise it may round unlike
 * put_lanes, so which of them takes a row must not depend on y's address. */
ALWAYS_INLINE void put_row(real *y, real alpha, real sum, real beta) {
    *y = beta == 0 ? alpha * sum : alpha * sum + beta * *y;
}

ALWAYS_INLINE void put_lanes(real *y, real alpha, lanes sums, real beta) {
    lanes scaled = lanes_multiply(lanes_broadcast(alpha), sums);
    lanes_store(y, beta == 0 ? scaled : lanes_fma(lanes_broadcast(beta), lanes_load(y), scaled));
}

ALWAYS_INLINE void put_rows(real *y, real alpha, const real *sums, real beta, int64_t count) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) put_lanes(y + i, alpha, lanes_load(sums + i), beta);
    for (; i < count; i++) put_row(y + i, alpha, sums[i], beta);
}

/* put_rows for a y that may be too large to stay in cache. If so, and beta = 0, whole lines bypass
 * the cache, and so are not first read. lanes_fence must then follow. */
ALWAYS_INLINE void put_block(real *y, real alpha, const real *sums, real beta, int64_t count,
                             bool is_large) {
    if (!is_large || beta != 0) {
        put_rows(y, alpha, sums, beta, count);
        return;
    }
    int64_t i = 0;
    for (; i < count && (uintptr_t)(y + i) % 64; i++) y[i] = alpha * sums[i];
    for (int64_t end = i + (count - i) / LINE_REALS * LINE_REALS; i < end; i += LANES)
        lanes_stream(y + i, lanes_multiply(lanes_broadcast(alpha), lanes_load(sums + i)));
    for (; i < count; i++) y[i] = alpha * sums[i];
}

/* The address may lie past the array's end, which pointer arithmetic does not allow. */
ALWAYS_INLINE void prefetch_ahead(const void *stream, uintptr_t bytes) {
    __builtin_prefetch((const void *)((uintptr_t)stream + bytes));
}
