#include "core/numeric.h"
#include "spmv/real.h"
#include "spmv/sliced.h"

enum { PREFETCH_BYTES = 2048 };

struct streams {
    const char *indices, *values;
    const real *dictionary;
};

ALWAYS_INLINE lanes next_x(struct streams *at, const real *x, enum index_coding coding) {
    const char *step = at->indices;
    at->indices += index_step_bytes(coding);
    if (coding == INDEX_RUN) return lanes_load(x + *(const int32_t *)step);
    prefetch_ahead(step, PREFETCH_BYTES);
    if (coding == INDEX_NEAR) return lanes_gather16(x, (const uint16_t *)step);
    return lanes_gather32(x, (const int32_t *)step);
}

ALWAYS_INLINE lanes next_values(struct streams *at, enum value_coding coding) {
    const char *step = at->values;
    at->values += value_step_bytes(coding, sizeof(real));
    if (coding == VALUE_UNIFORM) return lanes_broadcast(*(const real *)step);
    prefetch_ahead(step, PREFETCH_BYTES);
    if (coding == VALUE_LISTED) return lanes_gather8(at->dictionary, (const uint8_t *)step);
    if (coding == VALUE_HALF) return lanes_load_halves((const uint16_t *)step);
    if (coding == VALUE_NARROW) return lanes_load_floats((const float *)step);
    return lanes_load((const real *)step);
}

ALWAYS_INLINE lanes sum_steps(const struct slice *slice, struct streams *at, const real *x,
                              enum index_coding indices, enum value_coding values) {
    lanes sums = lanes_broadcast(0);
    int32_t steps = slice->full_steps;
    if (indices == INDEX_RUN) { /* with no gather, one chain of additions would set the pace */
        lanes others = sums;
        for (; steps >= 2; steps -= 2) {
            sums = lanes_fma(next_values(at, values), next_x(at, x, indices), sums);
            others = lanes_fma(next_values(at, values), next_x(at, x, indices), others);
        }
        sums = lanes_add(sums, others);
    }
    if (indices == INDEX_NEAR) x += slice->first_column;
    for (; steps > 0; steps--)
        sums = lanes_fma(next_values(at, values), next_x(at, x, indices), sums);
    for (steps = slice->ragged_steps; indices != INDEX_RUN && steps > 0; steps--) {
        int32_t active = *(const int32_t *)at->indices;
        at->indices += sizeof active;
        lanes products = lanes_multiply(next_values(at, values), next_x(at, x, indices));
        sums = lanes_add(sums, lanes_keep_first(products, active));
    }
    return sums;
}

#define CASE(indices, values)                                                                      \
    case SLICE_CODING(indices, values):                                                            \
        return sum_steps(slice, at, x, indices, values)
#define CASES(indices)                                                                             \
    CASE(indices, VALUE_UNIFORM);                                                                  \
    CASE(indices, VALUE_NARROW);                                                                   \
    CASE(indices, VALUE_FULL);                                                                     \
    CASE(indices, VALUE_LISTED);                                                                   \
    CASE(indices, VALUE_HALF)

ALWAYS_INLINE lanes sum_slice(const struct slice *slice, struct streams *at, const real *x) {
    switch (slice->coding) {
        CASES(INDEX_RUN);
        CASES(INDEX_NEAR);
        CASES(INDEX_FAR);
    default:
        __builtin_unreachable();
    }
}

ALWAYS_INLINE void put_slice(const struct slice *slice, lanes sums, real *window) {
    if (slice->shape == SHAPE_ADJACENT) {
        lanes_store(window + slice->rows[0], sums);
    } else if (slice->shape == SHAPE_LONG_ROW) {
        window[slice->rows[0]] = lanes_sum(sums);
    } else { /* backwards, so that the first row overwrites what the missing ones leave there */
        real sum[LANES];
        lanes_store(sum, sums);
        for (int lane = LANES - 1; lane >= 0; lane--) window[slice->rows[lane]] = sum[lane];
    }
}

void VARIANT(sliced_loop)(const void *state, const struct operands *operands, int part,
                          int worker) {
    (void)worker;
    const struct sliced_state *s = state;
    const real alpha = (real)operands->alpha, beta = (real)operands->beta, *x = operands->x;
    real *y = operands->y;
    struct streams at = {s->indices + s->starts[part].index, s->values + s->starts[part].value,
                         s->dictionary};
    const struct slice *slice = s->slices + s->starts[part].slice;
    const struct slice *end = s->slices + s->starts[part + 1].slice;
    for (int64_t first = s->first_row[part], last = s->first_row[part + 1]; first < last;
         first += WINDOW) {
        real window[WINDOW];
        for (; slice < end && slice->window_row == first; slice++) {
            prefetch_ahead(slice, PREFETCH_BYTES / 4);
            put_slice(slice, sum_slice(slice, &at, x), window);
        }
        put_block(y + first, alpha, window, beta, min64(WINDOW, last - first), s->streams_y);
    }
    if (s->streams_y) lanes_fence();
}
