#include "select/sweep/locality.h"

#include "core/numeric.h"

enum { WINDOW_ROWS = 16384 };

/* A row on the search's stack, and how many of its neighbours have been tried. */
struct visit {
    int32_t row;
    int64_t tried;
};

/* The row's next neighbour of lower index that is not yet reached, or -1. */
static int32_t next_need(const struct csr *a, const struct csr *transpose, const bool *is_reached,
                         struct visit *v) {
    int64_t own = csr_row_length(a, v->row), all = own + csr_row_length(transpose, v->row);
    while (v->tried < all) {
        int64_t k = v->tried++;
        int32_t other = k < own ? a->indices[a->offsets[v->row] + k]
                                : transpose->indices[transpose->offsets[v->row] + k - own];
        if (other < v->row && !is_reached[other]) return other;
    }
    return -1;
}

static int32_t deepest_before(const struct csr *a, int32_t row, const int32_t *depths) {
    int32_t deepest = 0;
    for (int64_t k = a->offsets[row]; k < a->offsets[row + 1]; k++)
        deepest = (int32_t)max64(deepest, depths[a->indices[k]]);
    return deepest;
}

/* Its entries before the diagonal, and then those after. The second runs backwards for an odd
 * first, so that neighbouring keys are alike in both. */
static uint64_t lengths_key(const struct csr *a, int32_t row) {
    int64_t before = 0, after = 0;
    for (int64_t k = a->offsets[row]; k < a->offsets[row + 1]; k++) {
        before += a->indices[k] < row;
        after += a->indices[k] > row;
    }
    before = min64(before, UINT8_MAX);
    after = min64(after, UINT8_MAX);
    return (uint64_t)(before << 8 | (before % 2 ? UINT8_MAX - after : after));
}

/* Sorts each window of the order by depth, and each level by its rows' lengths. Consecutive rows
 * are then independent in both sweeps, and need little padding. */
static bool gather_levels(const struct csr *a, const struct csr *transpose, int32_t *order) {
    SCOPED_POOL(scratch);
    int32_t *depths =
        pool_take_zeroed(&scratch, a->rows, sizeof *depths); /* 0 outside the window */
    uint64_t *keys = pool_take(&scratch, 2L * WINDOW_ROWS, sizeof *keys);
    if (scratch.failed) return false;
    for (int32_t first = 0, count = 0; first < a->rows; first += count) {
        count = (int32_t)min64(WINDOW_ROWS, a->rows - first);
        for (int32_t i = 0; i < count; i++) {
            int32_t row = order[first + i];
            depths[row] = 1 + (int32_t)max64(deepest_before(a, row, depths),
                                             deepest_before(transpose, row, depths));
            keys[i] = (uint64_t)depths[row] << 48 | lengths_key(a, row) << 32 | (uint32_t)row;
        }
        const uint64_t *sorted =
            sort_by_field(keys, keys + WINDOW_ROWS, count, 32, (count + 1L) << 16);
        for (int32_t i = 0; i < count; i++) depths[order[first + i] = (int32_t)sorted[i]] = 0;
    }
    return true;
}

/* Indices fall along the stack, so a reached neighbour of lower index has already been placed. */
const int32_t *topological_order(const struct csr *a, const int32_t *wanted, struct pool *pool) {
    SCOPED_POOL(scratch);
    struct csr transpose;
    int32_t *order = pool_take(pool, a->rows, sizeof *order), placed = 0;
    bool *is_reached = pool_take_zeroed(&scratch, a->rows, sizeof *is_reached);
    struct visit *stack = pool_take(&scratch, a->rows, sizeof *stack);
    if (!order || scratch.failed || !csr_transpose_pattern(a, &scratch, &transpose)) return NULL;
    for (int32_t i = 0; i < a->rows; i++) {
        int32_t depth = 0;
        for (int32_t next = is_reached[wanted[i]] ? -1 : wanted[i]; next >= 0 || depth > 0;) {
            if (next >= 0) {
                is_reached[next] = true;
                stack[depth++] = (struct visit){next, 0};
            }
            next = next_need(a, &transpose, is_reached, &stack[depth - 1]);
            if (next < 0) order[placed++] = stack[--depth].row;
        }
    }
    return gather_levels(a, &transpose, order) ? order : NULL;
}
