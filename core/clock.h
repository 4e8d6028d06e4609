#pragma once

#include <stdint.h>
#include <time.h>

/* An integer, so that reading a clock raises none of the program's floating-point flags. */
static inline int64_t clock_nanoseconds(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* From a reading of CLOCK_MONOTONIC. */
static inline double seconds_since(int64_t start) {
    return 1e-9 * (double)(clock_nanoseconds(CLOCK_MONOTONIC) - start);
}
