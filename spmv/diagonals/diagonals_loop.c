#include "core/numeric.h"
#include "core/traps.h"
#include "spmv/diagonals/diagonals.h"
#include "spmv/sliced/sliced_slots.h"

#define FULL_CODING (REAL_BITS == 64 ? CODING_DOUBLE : CODING_FLOAT)

struct piece_streams {
    const char *pieces, *slots;
    const real *dictionary;
};

/* Constants, wherever speed matters. */
struct form {
    enum coding coding;
    bool is_streamed, masks;
};

ALWAYS_INLINE lanes slot_values(const struct piece_streams *at, uint64_t slot, struct form form) {
    const char *values = at->slots + (slot * LANES << form.coding);
    if (form.is_streamed) prefetch_ahead(values, PREFETCH_BYTES);
    if (form.coding == FULL_CODING) return lanes_load((const real *)values);
    if (form.coding == CODING_FLOAT) return lanes_load_floats((const float *)values);
    if (form.coding == CODING_HALF) return lanes_load_halves((const uint16_t *)values);
    return lanes_gather8(at->dictionary, (const uint8_t *)values);
}

ALWAYS_INLINE lanes mirrored_values(const real *slots, const struct mirrored_piece *piece) {
    int64_t shift = piece->column % LANES;
    const real *second = slots + (uint64_t)piece->slots[1] * LANES;
    prefetch_ahead(second, PREFETCH_BYTES / 2);
    return lanes_join(lanes_load(slots + (uint64_t)piece->slots[0] * LANES + shift),
                      lanes_load(second + shift - LANES), (int)(LANES - shift));
}

ALWAYS_INLINE lanes diagonal_x(const real *x, struct form form) {
    if (form.is_streamed && form.coding == FULL_CODING) prefetch_ahead(x, PREFETCH_BYTES / 2);
    return lanes_load(x);
}

ALWAYS_INLINE lanes add_piece(lanes values, lanes x, lanes sums, struct form form) {
    return lanes_fma(values, form.masks ? lanes_clear_gaps(x, values) : x, sums);
}

ALWAYS_INLINE lanes add_group(struct piece_streams *at, const real *x, lanes sums,
                              struct form form) {
    const struct piece_group *group = (const struct piece_group *)at->pieces;
    const struct piece *p = (const struct piece *)(group + 1);
    const struct piece *end = p + group->counts[PIECE_DIAGONAL];
    if (form.is_streamed) prefetch_ahead(p, PREFETCH_BYTES / 2);
    for (; p != end; p++)
        sums =
            add_piece(slot_values(at, p->slot, form), diagonal_x(x + p->column, form), sums, form);
    if (form.coding == FULL_CODING && form.is_streamed) {
        const struct mirrored_piece *m = (const struct mirrored_piece *)end;
        const struct mirrored_piece *last = m + group->counts[PIECE_MIRRORED];
        for (; m != last; m++)
            sums = add_piece(mirrored_values((const real *)at->slots, m),
                             diagonal_x(x + m->column, form), sums, form);
        p = (const struct piece *)last;
    }
    for (end = p + group->counts[PIECE_COLUMN]; p != end; p++)
        sums = add_piece(slot_values(at, p->slot, form), lanes_broadcast(x[p->column]), sums, form);
    at->pieces = (const char *)end;
    return sums;
}

/* Returns whether any sum is a NaN. */
ALWAYS_INLINE bool add_window(struct piece_streams *streams, const real *x, real *window,
                              int64_t count, struct form form) {
    struct piece_streams at = *streams;
    int nans = 0;
    for (real *end = window + count; window < end; window += LANES) {
        lanes sums = add_group(&at, x, lanes_load(window), form);
        lanes_store(window, sums);
        nans |= lanes_any_nan(sums);
    }
    *streams = at;
    return nans;
}

static __attribute__((noinline)) bool add_unmasked(const struct diagonals_state *s,
                                                   struct piece_streams *at, const real *x,
                                                   real *window, int64_t count) {
    if (!s->rest.prefetches)
        return add_window(at, x, window, count, (struct form){FULL_CODING, false, false});
    if (s->coding == FULL_CODING)
        return add_window(at, x, window, count, (struct form){FULL_CODING, true, false});
    if (s->coding == CODING_FLOAT)
        return add_window(at, x, window, count, (struct form){CODING_FLOAT, true, false});
    if (s->coding == CODING_HALF)
        return add_window(at, x, window, count, (struct form){CODING_HALF, true, false});
    return add_window(at, x, window, count, (struct form){CODING_DICTIONARY, true, false});
}

static __attribute__((noinline, cold)) void add_masked(const struct diagonals_state *s,
                                                       struct piece_streams *at, const real *x,
                                                       real *window, int64_t count) {
    add_window(at, x, window, count, (struct form){s->coding, true, true});
}

/* A gap that meets a finite x adds 0. So masks are used only after a NaN, or if it would trap. */
void VARIANT(diagonals_loop)(const void *state, const struct operands *operands, int part,
                             int worker) {
    (void)worker;
    const struct diagonals_state *s = state;
    const real alpha = (real)operands->alpha, beta = (real)operands->beta, *x = operands->x;
    _Alignas(64) real own_window[WINDOW] = {0};
    struct slice_streams rest = streams_of(&s->rest, part);
    struct piece_streams at = {s->parts[part].pieces, s->parts[part].slots, s->dictionary};
    bool masks = thread_traps_faults();
    for (int64_t first = s->rest.first_row[part], last = s->rest.first_row[part + 1];
         first < last;) {
        int64_t count = min64(WINDOW, last - first);
        real *y = (real *)operands->y + first;
        real *window = count == WINDOW && sums_in_y(&s->rest, alpha, beta) ? y : own_window;
        struct slice_streams rest_before = rest;
        struct piece_streams before = at;
        VARIANT(sliced_sum_window)(&rest, first, x, window);
        if (masks) {
            add_masked(s, &at, x, window, count);
        } else if (add_unmasked(s, &at, x, window, count)) {
            rest = rest_before, at = before, masks = true;
            continue;
        }
        if (window != y) put_block(y, alpha, window, beta, count, s->rest.streams_y);
        first += WINDOW;
    }
    if (s->rest.streams_y) lanes_fence();
}
