/* A product's reads of x, by the bytes that pass through the cache between two uses of a line. */
#pragma once

#include "core/octaves.h"

/* A read is strided if a line beside its own was read within so many entries: the hardware then
 * sees it coming. */
enum { RECENT_ENTRIES = 256 };

/* Shares of the entries. */
struct reads {
    double strided[OCTAVES], random[OCTAVES];
};

/* The share that a cache of this size misses, and that nothing foresees. */
static inline double reads_missing(const struct reads *reads, int64_t cache_bytes) {
    double share = 0;
    for (int octave = octave_of((double)cache_bytes) + 1; octave < OCTAVES; octave++)
        share += reads->random[octave];
    return share;
}
