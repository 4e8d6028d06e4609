#include "core/numeric.h"
#include "spmv/sliced/sliced_slots.h"
#include "spmv/symmetric/symmetric.h"

/* Adds a slot's products to the rows that its columns name. Padding adds 0 to the first lane's. */
ALWAYS_INLINE void mirror_slot(const char *slot, lanes products, real *pending,
                               enum index_coding coding) {
    if (coding == INDEX_RUN) {
        lanes_store(pending, lanes_add(lanes_load(pending), products));
        return;
    }
    real each[LANES];
    lanes_store(each, products);
    for (int lane = 0; lane < LANES; lane++) pending[((const uint16_t *)slot)[lane]] += each[lane];
}

/* `pending` starts at pending_row, and `own` holds the slice's rows of x. */
ALWAYS_INLINE lanes mirror_slots(const struct slice *slice, struct slice_streams *at, const real *x,
                                 real *pending, int64_t pending_row, lanes own,
                                 enum index_coding indices, enum value_coding values) {
    lanes sums = lanes_broadcast(0);
    if (indices == INDEX_NEAR) x += slice->first_column;
    for (int32_t slots = slice->full_slots; slots > 0; slots--) {
        const char *slot = at->indices;
        lanes entries = next_values(at, values);
        sums = lanes_fma(entries, next_x(at, x, indices), sums);
        int64_t first = indices == INDEX_RUN ? *(const int32_t *)slot : slice->first_column;
        mirror_slot(slot, lanes_multiply(entries, own), pending + (first - pending_row), indices);
    }
    for (int slots = slice->ragged_slots; indices != INDEX_RUN && slots > 0; slots--) {
        int32_t active = *(const int32_t *)at->indices;
        const char *slot = at->indices += sizeof active;
        lanes entries = next_values(at, values);
        sums = lanes_add(sums,
                         lanes_keep_first(lanes_multiply(entries, next_x(at, x, indices)), active));
        /* Padding pairs one row's entry with another's x, which must not trap. */
        mirror_slot(
            slot, lanes_multiply(lanes_keep_first(entries, active), lanes_keep_first(own, active)),
            pending + (slice->first_column - pending_row), indices);
    }
    return sums;
}

#define CASE(indices, values)                                                                      \
    case SLICE_CODING(indices, values):                                                            \
        return mirror_slots(slice, at, x, pending, pending_row, own, indices, values)

ALWAYS_INLINE lanes mirror_slice(const struct slice *slice, struct slice_streams *at, const real *x,
                                 real *pending, int64_t pending_row) {
    if (slice->full_slots == 0 && slice->ragged_slots == 0) return lanes_broadcast(0);
    lanes own = slice->shape == SHAPE_LONG_ROW
                    ? lanes_broadcast(x[slice->window_row + slice->rows[0]])
                    : lanes_gather8(x + slice->window_row, slice->rows);
    switch (slice->coding) {
        CASES(INDEX_RUN);
        CASES(INDEX_NEAR);
    default:
        __builtin_unreachable();
    }
}

void VARIANT(symmetric_loop)(const void *state, const struct operands *operands, int part,
                             int worker) {
    const struct symmetric_state *s = state;
    const real alpha = (real)operands->alpha, beta = (real)operands->beta, *x = operands->x;
    real *pending = (real *)s->pending + worker * s->pending_length;
    real window[WINDOW] = {0}, others[WINDOW] = {0};
    struct slice_streams upper = streams_of(&s->upper, part), rest = streams_of(&s->rest, part);
    upper.prefetches = true;
    int64_t pending_row = s->upper.first_row[part], last = s->upper.first_row[part + 1];
    memset(pending, 0, min64(s->pending_length, last - pending_row) * sizeof *pending);
    for (int64_t first = pending_row; first < last; first += WINDOW) {
        int64_t count = min64(WINDOW, last - first);
        if (min64(first + WINDOW + s->reach, last) > pending_row + s->pending_length) {
            memmove(pending, pending + (first - pending_row), s->reach * sizeof *pending);
            memset(pending + s->reach, 0, (s->pending_length - s->reach) * sizeof *pending);
            pending_row = first;
        }
        uintptr_t front =
            (first + s->reach + WINDOW) * sizeof *x; /* no row has read x from here on */
        for (; upper.slice < upper.end && upper.slice->window_row == first; upper.slice++) {
            prefetch_ahead(upper.slice, SLICES_AHEAD_BYTES);
            prefetch_ahead(x, front += upper.slice->row_count * sizeof *x);
            put_slice(upper.slice, mirror_slice(upper.slice, &upper, x, pending, pending_row),
                      window);
        }
        VARIANT(sliced_sum_window)(&rest, first, x, others);
        for (int64_t i = 0; i < count; i++)
            window[i] += others[i] + pending[first - pending_row + i];
        put_block((real *)operands->y + first, alpha, window, beta, count, s->upper.streams_y);
    }
    if (s->upper.streams_y) lanes_fence();
}
