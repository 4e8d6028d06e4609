/* The inverse of a small dense block, by Gauss-Jordan elimination with partial pivoting. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

static inline void swap_block_rows(int64_t n, double *a, int64_t i, int64_t k) {
    for (int64_t j = 0; j < n; j++) {
        double kept = a[i * n + j];
        a[i * n + j] = a[k * n + j];
        a[k * n + j] = kept;
    }
}

/* Both are n x n, by rows, and `a` is destroyed. False if a pivot is 0 or not finite. */
static inline bool block_invert(int64_t n, double *a, double *inverse) {
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++) inverse[i * n + j] = i == j;
    for (int64_t k = 0; k < n; k++) {
        int64_t best = k;
        for (int64_t i = k + 1; i < n; i++)
            if (isgreater(fabs(a[i * n + k]), fabs(a[best * n + k]))) best = i;
        swap_block_rows(n, a, best, k);
        swap_block_rows(n, inverse, best, k);
        double pivot = a[k * n + k];
        if (pivot == 0 || !isfinite(pivot)) return false;
        for (int64_t j = 0; j < n; j++) {
            a[k * n + j] /= pivot;
            inverse[k * n + j] /= pivot;
        }
        for (int64_t i = 0; i < n; i++) {
            double factor = a[i * n + k];
            for (int64_t j = 0; i != k && j < n; j++) {
                a[i * n + j] -= factor * a[k * n + j];
                inverse[i * n + j] -= factor * inverse[k * n + j];
            }
        }
    }
    return true;
}
