#pragma once

#include <stdint.h>

void sort_int32(int32_t *items, int64_t count);
void sort_int64(int64_t *items, int64_t count);
/* Sorts items, of which there is at least one. */
double median(double *items, int64_t count);
