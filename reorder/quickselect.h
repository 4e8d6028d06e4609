#pragma once

#include <stdint.h>

/* Moves the `wanted` smallest of distinct keys to the front. */
static inline void select_smallest(int64_t *keys, int64_t count, int64_t wanted) {
    for (int64_t low = 0, high = count; low < wanted && wanted < high;) {
        int64_t middle = low + (high - low) / 2, pivot = keys[middle], below = low;
        keys[middle] = keys[high - 1];
        for (int64_t i = low; i < high - 1; i++) {
            int64_t key = keys[i];
            keys[i] = keys[below];
            keys[below] = key;
            below += key < pivot;
        }
        keys[high - 1] = keys[below];
        keys[below] = pivot;
        if (below < wanted)
            low = below + 1;
        else
            high = below;
    }
}
