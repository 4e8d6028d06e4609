/* The vector operations on the compiler's own 16-byte vectors, which become NEON or SSE2. Each
 * instruction set supplies the same set, through real.h. */
#pragma once

typedef real piece __attribute__((vector_size(16)));
typedef real_bits piece_bits __attribute__((vector_size(16)));
enum { PIECE_LANES = sizeof(piece) / sizeof(real), PIECES = LANES / PIECE_LANES };

typedef struct {
    piece at[PIECES];
} lanes;

enum { SUM_VECTORS = 8 / PIECES }; /* as many as fill half of the registers */

ALWAYS_INLINE lanes lanes_of(real a, real b, real c, real d, real e, real f, real g, real h) {
#if REAL_BITS == 64
    return (lanes){{{a, b}, {c, d}, {e, f}, {g, h}}};
#else
    return (lanes){{{a, b, c, d}, {e, f, g, h}}};
#endif
}

ALWAYS_INLINE lanes lanes_broadcast(real a) {
    return lanes_of(a, a, a, a, a, a, a, a);
}

ALWAYS_INLINE lanes lanes_load(const real *p) {
    lanes a;
    for (size_t i = 0; i < PIECES; i++) memcpy(&a.at[i], p + i * PIECE_LANES, sizeof(piece));
    return a;
}

ALWAYS_INLINE lanes lanes_load_floats(const float *p) {
    return lanes_of(p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7]);
}

/* Finite halves, as a whole number times a power of two, so that a program which flushes subnormals
 * loses none. */
ALWAYS_INLINE lanes lanes_load_halves(const uint16_t *p) {
    typedef uint16_t four_halves __attribute__((vector_size(8)));
    typedef int32_t four_integers __attribute__((vector_size(16)));
    typedef float four_floats __attribute__((vector_size(16)));
    float values[LANES];
    for (size_t i = 0; i < LANES; i += 4) {
        four_halves halves;
        memcpy(&halves, p + i, sizeof halves);
        four_integers bits = __builtin_convertvector(halves, four_integers);
        four_integers exponent = bits >> 10 & 31, is_subnormal = exponent == 0; /* -1 for true */
        four_integers whole = (bits & 1023) | (~is_subnormal & 1024);
        four_integers scale = (exponent - is_subnormal + 127 - 25) << 23 | (bits >> 15) * INT32_MIN;
        four_floats four = __builtin_convertvector(whole, four_floats) * (four_floats)scale;
        memcpy(values + i, &four, sizeof four);
    }
    return lanes_load_floats(values);
}

/* Adds LANES whole numbers, each a byte shorter than a real, to the bits of `least`. It may read 4
 * bytes before them and 8 after. */
ALWAYS_INLINE lanes lanes_load_trimmed(const char *p, real least) {
    real_bits base = 0, bits[LANES];
    memcpy(&base, &least, sizeof base);
    for (int i = 0; i < LANES; i++) {
        memcpy(&bits[i], p + i * (sizeof(real) - 1), sizeof(real));
        bits[i] = base + (bits[i] & (real_bits)-1 >> 8);
    }
    lanes a;
    memcpy(&a, bits, sizeof a);
    return a;
}

/* These two touch only the first `count` elements, of 1 to LANES. The other lanes are zero. */
ALWAYS_INLINE lanes lanes_load_first(const real *p, int count) {
    return lanes_of(p[0], count > 1 ? p[1] : 0, count > 2 ? p[2] : 0, count > 3 ? p[3] : 0,
                    count > 4 ? p[4] : 0, count > 5 ? p[5] : 0, count > 6 ? p[6] : 0,
                    count > 7 ? p[7] : 0);
}

ALWAYS_INLINE void lanes_store_first(real *p, lanes a, int count) {
    memcpy(p, &a, count * sizeof *p);
}

ALWAYS_INLINE void lanes_store(real *p, lanes a) {
    for (size_t i = 0; i < PIECES; i++) memcpy(p + i * PIECE_LANES, &a.at[i], sizeof(piece));
}

/* A store that may bypass the cache. p is aligned to the vector; lanes_fence must follow. */
ALWAYS_INLINE void lanes_stream(real *p, lanes a) {
    lanes_store(p, a);
}

ALWAYS_INLINE void lanes_fence(void) {}

ALWAYS_INLINE lanes lanes_add(lanes a, lanes b) {
    for (int i = 0; i < PIECES; i++) a.at[i] += b.at[i];
    return a;
}

ALWAYS_INLINE lanes lanes_multiply(lanes a, lanes b) {
    for (int i = 0; i < PIECES; i++) a.at[i] *= b.at[i];
    return a;
}

/* a b + c, fused or not. */
ALWAYS_INLINE lanes lanes_fma(lanes a, lanes b, lanes c) {
    return lanes_add(lanes_multiply(a, b), c);
}

/* Zeroes every lane from count on, even one that holds Inf or NaN. */
ALWAYS_INLINE lanes lanes_keep_first(lanes a, int count) {
    lanes mask = lanes_load(mask_of_first(count));
    for (int i = 0; i < PIECES; i++)
        a.at[i] = (piece)((piece_bits)a.at[i] & (piece_bits)mask.at[i]);
    return a;
}

/* The first `count` lanes of a, and the others of b. */
ALWAYS_INLINE lanes lanes_join(lanes a, lanes b, int count) {
    lanes mask = lanes_load(mask_of_first(count));
    for (int i = 0; i < PIECES; i++) {
        piece_bits first = (piece_bits)mask.at[i];
        a.at[i] = (piece)(((piece_bits)a.at[i] & first) | ((piece_bits)b.at[i] & ~first));
    }
    return a;
}

/* Zeroes each lane of a in which `values` has -0. */
ALWAYS_INLINE lanes lanes_clear_gaps(lanes a, lanes values) {
    const real_bits gap = (real_bits)1 << (REAL_BITS - 1);
    for (int i = 0; i < PIECES; i++)
        a.at[i] = (piece)((piece_bits)a.at[i] & (piece_bits)((piece_bits)values.at[i] != gap));
    return a;
}

/* Not 0 if a lane holds a NaN. */
ALWAYS_INLINE int lanes_any_nan(lanes a) {
    piece_bits nans = {0};
    // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself
    for (int i = 0; i < PIECES; i++) nans |= (piece_bits)(a.at[i] != a.at[i]);
    uint64_t halves[2];
    memcpy(halves, &nans, sizeof halves);
    return (halves[0] | halves[1]) != 0;
}

ALWAYS_INLINE real lanes_sum(lanes a) {
#if REAL_BITS == 64
    piece two = (a.at[0] + a.at[2]) + (a.at[1] + a.at[3]);
    return two[0] + two[1];
#else
    piece four = a.at[0] + a.at[1];
    return (four[0] + four[2]) + (four[1] + four[3]);
#endif
}
