/* The vector operations in plain C. Each lanes_*.h supplies the same set, through real.h. */
#pragma once

typedef struct {
    real at[LANES];
} lanes;

ALWAYS_INLINE lanes lanes_of(real a, real b, real c, real d, real e, real f, real g, real h) {
    return (lanes){{a, b, c, d, e, f, g, h}};
}

ALWAYS_INLINE lanes lanes_broadcast(real a) {
    return lanes_of(a, a, a, a, a, a, a, a);
}

ALWAYS_INLINE lanes lanes_load(const real *p) {
    return lanes_of(p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7]);
}

ALWAYS_INLINE lanes lanes_load_floats(const float *p) {
    return lanes_of(p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7]);
}

/* Finite halves, by integers, so that a program which flushes subnormals loses none. */
ALWAYS_INLINE lanes lanes_load_halves(const uint16_t *p) {
    lanes a;
    for (int i = 0; i < LANES; i++) {
        int32_t exponent = p[i] >> 10 & 31, fraction = (p[i] & 1023) | (exponent ? 1024 : 0);
        real scale = (real)(1 << (exponent ? exponent : 1)) * (real)0x1p-25;
        a.at[i] = (real)(p[i] >> 15 ? -fraction : fraction) * scale;
    }
    return a;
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

ALWAYS_INLINE void lanes_store(real *p, lanes a) {
    for (int i = 0; i < LANES; i++) p[i] = a.at[i];
}

/* A store that may bypass the cache. p is aligned to the vector; lanes_fence must follow. */
ALWAYS_INLINE void lanes_stream(real *p, lanes a) {
    lanes_store(p, a);
}

ALWAYS_INLINE void lanes_fence(void) {}

ALWAYS_INLINE lanes lanes_add(lanes a, lanes b) {
    for (int i = 0; i < LANES; i++) a.at[i] += b.at[i];
    return a;
}

ALWAYS_INLINE lanes lanes_multiply(lanes a, lanes b) {
    for (int i = 0; i < LANES; i++) a.at[i] *= b.at[i];
    return a;
}

/* a b + c, fused or not. */
ALWAYS_INLINE lanes lanes_fma(lanes a, lanes b, lanes c) {
    return lanes_add(lanes_multiply(a, b), c);
}

/* Zeroes every lane from count on, even one that holds Inf or NaN. */
ALWAYS_INLINE lanes lanes_keep_first(lanes a, int count) {
    real_bits bits[LANES];
    const real_bits *mask = mask_of_first(count);
    memcpy(bits, a.at, sizeof bits);
    for (int i = 0; i < LANES; i++) bits[i] &= mask[i];
    memcpy(a.at, bits, sizeof bits);
    return a;
}

ALWAYS_INLINE real lanes_sum(lanes a) {
    return ((a.at[0] + a.at[4]) + (a.at[2] + a.at[6])) +
           ((a.at[1] + a.at[5]) + (a.at[3] + a.at[7]));
}
