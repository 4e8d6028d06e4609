#pragma once

#include "gpu/layouts.h"

/* The lanes to put on a row of this length: a power of two that leaves each at most two entries. */
static inline int lanes_for(double length, int least) {
    int lanes = least;
    while (lanes < GPU_WARP && 2 * lanes < length) lanes *= 2;
    return lanes;
}
