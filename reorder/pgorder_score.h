/* How pGOrder's first phase scores a row against a batch, on the CPU and the GPU alike. Each column
 * of the batch adds its weight to the rows that have it, and a bonus to the row of its own index.
 */
#pragma once

#include <stdint.h>

#ifdef __CUDACC__
#define SCORE_FUNCTION __host__ __device__ inline
#else
#define SCORE_FUNCTION static inline
#endif

enum { WHOLE_COLUMN = 64, OWN_COLUMN_BONUS = 8, LONGEST_LONE_COLUMN = 16, SHORT_ROW = 3 };

/* The share of a column that is in the batch. A long one that the batch only grazes says little of
 * its rows, and would take most of the time, so it weighs nothing. So does a hub. */
SCORE_FUNCTION int32_t column_weight(int32_t in_batch, int32_t length, int32_t hub) {
    int32_t is_read =
        (length < hub) & (length <= (int64_t)LONGEST_LONE_COLUMN * in_batch * in_batch);
    return is_read * (WHOLE_COLUMN * in_batch / length + 1);
}

/* The weights are taken over the row's length, or long rows would win though most of their entries
 * miss. */
SCORE_FUNCTION int32_t row_score(int64_t weights, int64_t length) {
    return (int32_t)(weights * 256 / (length + SHORT_ROW));
}

/* Keys rise from the best row, and end in the row. */
SCORE_FUNCTION int64_t row_key(int64_t score, int64_t row) {
    return (INT32_MAX - score) << 32 | row;
}
