#pragma once

#include <stdint.h>

void sort_int32(int32_t *items, int64_t count);
void sort_int64(int64_t *items, int64_t count);
/* A stable radix sort by key >> shift, which is below `limit`. Returns whichever of the two arrays
 * holds the result. */
uint64_t *sort_by_field(uint64_t *keys, uint64_t *spare, int64_t count, int shift, int64_t limit);
/* Sorts items, of which there is at least one. */
double median(double *items, int64_t count);
