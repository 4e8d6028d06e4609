#include "sptrsv/levels.h"

#include <math.h>

#include "core/numeric.h"

bool levels_find(const struct triangle *t, struct pool *pool, struct levels *levels) {
    const struct csr *a = &t->below;
    int32_t *of_row = pool_take(pool, a->rows, sizeof *of_row), count = 0;
    if (!of_row) return false;
    for (int32_t row = 0; row < a->rows; row++) {
        int32_t level = 0;
        for (int64_t k = a->offsets[row]; k < a->offsets[row + 1]; k++)
            level = (int32_t)max64(level, of_row[a->indices[k]] + 1);
        of_row[row] = level;
        count = (int32_t)max64(count, level + 1);
    }
    *levels = (struct levels){of_row, count};
    return true;
}

bool levels_close_gaps(struct levels *levels, int32_t rows) {
    SCOPED_POOL(scratch);
    int64_t *numbers = pool_take_zeroed(&scratch, levels->count + 1L, sizeof *numbers);
    if (!numbers) return false;
    for (int32_t row = 0; row < rows; row++) numbers[levels->of_row[row] + 1] = 1;
    accumulate_counts(numbers, levels->count);
    for (int32_t row = 0; row < rows; row++)
        levels->of_row[row] = (int32_t)numbers[levels->of_row[row]];
    levels->count = (int32_t)numbers[levels->count];
    return true;
}

int64_t *level_costs(const struct triangle *t, const struct levels *levels, struct pool *pool) {
    int64_t *costs = pool_take_zeroed(pool, levels->count, sizeof *costs);
    for (int32_t row = 0; costs && row < t->below.rows; row++)
        costs[levels->of_row[row]] += row_cost(csr_row_length(&t->below, row));
    return costs;
}

double variation(double sum, double squares, double count) {
    return ratio(sqrt(fmax(0, count * squares - sum * sum)), sum);
}

bool levels_measure(const struct triangle *t, const struct levels *levels,
                    struct level_statistics *statistics) {
    SCOPED_POOL(scratch);
    const int64_t *costs = level_costs(t, levels, &scratch);
    if (!costs) return false;
    double sum = 0, squares = 0;
    int64_t most = 0;
    for (int32_t level = 0; level < levels->count; level++) {
        sum += (double)costs[level];
        squares += (double)costs[level] * (double)costs[level];
        most = max64(most, costs[level]);
    }
    *statistics = (struct level_statistics){levels->count, ratio(sum, levels->count),
                                            variation(sum, squares, levels->count), most};
    return true;
}
