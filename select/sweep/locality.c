#include "select/sweep/locality.h"

#include <string.h>

#include "matrix/permute.h"

enum { LINE_BYTES = 64 };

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
    return order;
}

bool count_misses(const struct csr *a, const int32_t *old_index, int64_t cache_bytes,
                  int64_t *misses) {
    SCOPED_POOL(scratch);
    uint32_t lines = 1, shift = a->type == LARTUNE_F64 ? 3 : 4; /* elements in a line, as a power */
    while (2L * lines * LINE_BYTES <= cache_bytes) lines *= 2;
    uint32_t *held = pool_take(&scratch, lines, sizeof *held);
    const int32_t *new_index = old_index ? permutation_invert(old_index, a->rows, &scratch) : NULL;
    if (!held || (old_index && !new_index)) return false;
    memset(held, -1, lines * sizeof *held);
    int64_t count = 0;
    for (int32_t i = 0; i < a->rows; i++) {
        int32_t row = old_index ? old_index[i] : i;
        for (int64_t k = a->offsets[row]; k < a->offsets[row + 1]; k++) {
            uint32_t line = (uint32_t)(new_index ? new_index[a->indices[k]] : a->indices[k]) >> shift;
            uint32_t *slot = &held[line & (lines - 1)];
            count += (*slot != line) & (*slot != UINT32_MAX);
            *slot = line;
        }
    }
    *misses = count;
    return true;
}
