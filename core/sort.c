#include "core/sort.h"

#include <stdlib.h>

#include "core/numeric.h"

/* Most sorts here are of one matrix row, where qsort's calls cost more than insertion's moves. */
enum { INSERTION_LIMIT = 32 };

static int compare_int32(const void *a, const void *b) {
    return (*(const int32_t *)a > *(const int32_t *)b) -
           (*(const int32_t *)a < *(const int32_t *)b);
}

static int compare_int64(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static int compare_double(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void sort_int32(int32_t *items, int64_t count) {
    qsort(items, count, sizeof *items, compare_int32);
}

void sort_int64(int64_t *items, int64_t count) {
    if (count > INSERTION_LIMIT) {
        qsort(items, count, sizeof *items, compare_int64);
        return;
    }
    for (int64_t i = 1; i < count; i++) {
        int64_t item = items[i], j = i;
        for (; j > 0 && items[j - 1] > item; j--) items[j] = items[j - 1];
        items[j] = item;
    }
}

uint64_t *sort_by_field(uint64_t *keys, uint64_t *spare, int64_t count, int shift, int64_t limit) {
    enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };
    for (int64_t left = limit - 1; count > 1 && left > 0;
         left >>= DIGIT_BITS, shift += DIGIT_BITS) {
        int64_t next[DIGITS + 1] = {0};
        for (int64_t i = 0; i < count; i++) next[(keys[i] >> shift) % DIGITS + 1]++;
        accumulate_counts(next, DIGITS);
        for (int64_t i = 0; i < count; i++) spare[next[(keys[i] >> shift) % DIGITS]++] = keys[i];
        uint64_t *sorted = spare;
        spare = keys;
        keys = sorted;
    }
    return keys;
}

double median(double *items, int64_t count) {
    qsort(items, count, sizeof *items, compare_double);
    return (items[(count - 1) / 2] + items[count / 2]) / 2;
}
