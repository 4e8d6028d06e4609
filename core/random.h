/* Seeded random numbers that are the same on every machine (SplitMix64). */
#pragma once

#include <math.h>
#include <stdint.h>

static inline uint64_t random_next(uint64_t *state) {
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/* In [0, 1). */
static inline double random_unit(uint64_t *state) {
    return (double)(random_next(state) >> 11) * 0x1p-53;
}

/* In [low, high), with a uniform logarithm. */
static inline double random_log_uniform(uint64_t *state, double low, double high) {
    return low * pow(high / low, random_unit(state));
}

/* In [0, limit). */
static inline int64_t random_below(uint64_t *state, int64_t limit) {
    return (int64_t)(random_unit(state) * (double)limit);
}

static inline void random_shuffle(uint64_t *state, int32_t *items, int64_t count) {
    for (int64_t i = count - 1; i > 0; i--) {
        int64_t j = random_below(state, i + 1);
        int32_t item = items[i];
        items[i] = items[j];
        items[j] = item;
    }
}
