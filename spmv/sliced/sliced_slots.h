/* For *_loop.c files: reading the streams of spmv/sliced/sliced.h. */
#pragma once

#include "kernel/real.h"
#include "spmv/sliced/sliced.h"

enum { PREFETCH_BYTES = 2048, SLICES_AHEAD_BYTES = 512 };

struct slice_streams {
    const struct slice *slice, *end;
    const char *indices, *values;
    const real *dictionary;
    bool prefetches; /* a constant wherever slots are read: even the test costs 8% in cache */
};

ALWAYS_INLINE struct slice_streams streams_of(const struct sliced_state *s, int part) {
    const struct slice_cursor *start = s->starts + part;
    return (struct slice_streams){.slice = s->slices + start[0].slice,
                                  .end = s->slices + start[1].slice,
                                  .indices = s->indices + start->index,
                                  .values = s->values + start->value,
                                  .dictionary = s->dictionary,
                                  .prefetches = s->prefetches};
}

ALWAYS_INLINE lanes next_x(struct slice_streams *at, const real *x, enum index_coding coding) {
    const char *slot = at->indices;
    at->indices += index_slot_bytes(coding);
    if (coding == INDEX_RUN) return lanes_load(x + *(const int32_t *)slot);
    if (at->prefetches) prefetch_ahead(slot, PREFETCH_BYTES);
    if (coding == INDEX_NEAR) return lanes_gather16(x, (const uint16_t *)slot);
    return lanes_gather32(x, (const int32_t *)slot);
}

ALWAYS_INLINE lanes next_values(struct slice_streams *at, enum value_coding coding) {
    const char *slot = at->values;
    at->values += value_slot_bytes(coding, sizeof(real));
    if (coding == VALUE_UNIFORM) return lanes_broadcast(*(const real *)slot);
    if (at->prefetches) prefetch_ahead(slot, PREFETCH_BYTES);
    if (coding == VALUE_LISTED) return lanes_gather8(at->dictionary, (const uint8_t *)slot);
    if (coding == VALUE_HALF) return lanes_load_halves((const uint16_t *)slot);
    if (coding == VALUE_NARROW) return lanes_load_floats((const float *)slot);
    return lanes_load((const real *)slot);
}

/* A switch on the coding defines CASE for one pair of codings. */
#define CASES(indices)                                                                             \
    CASE(indices, VALUE_UNIFORM);                                                                  \
    CASE(indices, VALUE_NARROW);                                                                   \
    CASE(indices, VALUE_FULL);                                                                     \
    CASE(indices, VALUE_LISTED);                                                                   \
    CASE(indices, VALUE_HALF)

/* A call to memset would cost the caller's loops their registers. */
ALWAYS_INLINE void clear_window(real *window, int count) {
    for (int row = 0; row < count; row += LANES) {
        lanes_store(window + row, lanes_broadcast(0));
        __asm__("");
    }
}

ALWAYS_INLINE void put_slice(const struct slice *slice, lanes sums, real *window) {
    if (slice->shape == SHAPE_ADJACENT) {
        lanes_store(window + slice->rows[0], sums);
    } else if (slice->shape == SHAPE_LONG_ROW) {
        window[slice->rows[0]] = lanes_sum(sums);
    } else if (slice->shape == SHAPE_CLEARING) {
        clear_window(window, slice->first_column);
    } else { /* backwards, so that the first row overwrites what the missing ones leave there */
        real sum[LANES];
        lanes_store(sum, sums);
        for (int lane = LANES - 1; lane >= 0; lane--) window[slice->rows[lane]] = sum[lane];
    }
}

/* Whether a whole window can be summed in y itself, with no copy. */
ALWAYS_INLINE bool sums_in_y(const struct sliced_state *s, real alpha, real beta) {
    return alpha == 1 && beta == 0 && !s->streams_y;
}

/* Stores the sums of the next window, which starts at row `first`. */
void VARIANT(sliced_sum_window)(struct slice_streams *streams, int64_t first, const real *x,
                                real *window);
