#include "core/numeric.h"
#include "spmv/sliced/sliced_slots.h"

ALWAYS_INLINE lanes sum_slots(const struct slice *slice, struct slice_streams *at, const real *x,
                              enum index_coding indices, enum value_coding values) {
    lanes sums = lanes_broadcast(0);
    int32_t slots = slice->full_slots;
    if (indices == INDEX_RUN) { /* with no gather, one chain of additions would set the pace */
        lanes others = sums;
        for (; slots >= 2; slots -= 2) {
            sums = lanes_fma(next_values(at, values), next_x(at, x, indices), sums);
            others = lanes_fma(next_values(at, values), next_x(at, x, indices), others);
        }
        sums = lanes_add(sums, others);
    }
    if (indices == INDEX_NEAR) x += slice->first_column;
    for (; slots > 0; slots--)
        sums = lanes_fma(next_values(at, values), next_x(at, x, indices), sums);
    for (slots = slice->ragged_slots; indices != INDEX_RUN && slots > 0; slots--) {
        int32_t active = *(const int32_t *)at->indices;
        at->indices += sizeof active;
        lanes products = lanes_multiply(next_values(at, values), next_x(at, x, indices));
        sums = lanes_add(sums, lanes_keep_first(products, active));
    }
    return sums;
}

#define CASE(indices, values)                                                                      \
    case SLICE_CODING(indices, values):                                                            \
        return sum_slots(slice, at, x, indices, values)

ALWAYS_INLINE lanes sum_slice(const struct slice *slice, struct slice_streams *at, const real *x) {
    switch (slice->coding) {
        CASES(INDEX_RUN);
        CASES(INDEX_NEAR);
        CASES(INDEX_FAR);
    default:
        __builtin_unreachable();
    }
}

ALWAYS_INLINE void sum_window(struct slice_streams *streams, int64_t first, const real *x,
                              real *window, bool prefetches) {
    struct slice_streams at = *streams;
    at.prefetches = prefetches;
    for (; at.slice < at.end && at.slice->window_row == first; at.slice++) {
        if (prefetches) prefetch_ahead(at.slice, SLICES_AHEAD_BYTES);
        put_slice(at.slice, sum_slice(at.slice, &at, x), window);
    }
    *streams = at;
}

__attribute__((noinline)) void VARIANT(sliced_sum_window)(struct slice_streams *streams,
                                                          int64_t first, const real *x,
                                                          real *window) {
    if (streams->prefetches)
        sum_window(streams, first, x, window, true);
    else
        sum_window(streams, first, x, window, false);
}

void VARIANT(sliced_loop)(const void *state, const struct operands *operands, int part,
                          int worker) {
    (void)worker;
    const struct sliced_state *s = state;
    const real alpha = (real)operands->alpha, beta = (real)operands->beta;
    _Alignas(64) real own_window[WINDOW] = {0};
    struct slice_streams at = streams_of(s, part);
    for (int64_t first = s->first_row[part], last = s->first_row[part + 1]; first < last;
         first += WINDOW) {
        int64_t count = min64(WINDOW, last - first);
        real *y = (real *)operands->y + first;
        real *window = count == WINDOW && sums_in_y(s, alpha, beta) ? y : own_window;
        VARIANT(sliced_sum_window)(&at, first, operands->x, window);
        if (window != y) put_block(y, alpha, window, beta, count, s->streams_y);
    }
    if (s->streams_y) lanes_fence();
}
