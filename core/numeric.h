/* Small arithmetic shared by every folder. */
#pragma once

#include <stdint.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

static inline int64_t min64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

/* a / b, where nothing out of nothing is 0. */
static inline double ratio(double a, double b) {
    return b == 0 ? 0 : a / b;
}

/* Turns counts[1..n] into offsets[0..n]. */
static inline void accumulate_counts(int64_t *counts, int64_t n) {
    counts[0] = 0;
    for (int64_t i = 0; i < n; i++) counts[i + 1] += counts[i];
}
