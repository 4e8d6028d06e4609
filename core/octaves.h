/* Sizes in bytes, by powers of two. Reuse distances and a machine's rates share them. */
#pragma once

#include <math.h>
#include <stdint.h>

enum { OCTAVES = 16, FIRST_OCTAVE_BYTES = 16 << 10, LINE_BYTES = 64 };

/* Where an octave ends. The last has no end, but is measured here. */
static inline double octave_bytes(int octave) {
    return ldexp(FIRST_OCTAVE_BYTES, octave);
}

/* From 0 to OCTAVES - 1, and whole at each octave's end. */
static inline double octave_place(double bytes) {
    return fmin(log2(fmax(bytes / FIRST_OCTAVE_BYTES, 1)), OCTAVES - 1);
}

static inline int octave_of(double bytes) {
    return (int)ceil(octave_place(bytes));
}

/* Of a curve that has a value at each octave's end. */
static inline double curve_at(const double *curve, double bytes) {
    double place = octave_place(bytes), past = place - floor(place);
    return (1 - past) * curve[(int)floor(place)] + past * curve[(int)ceil(place)];
}
