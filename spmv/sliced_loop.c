#include "spmv/real.h"
#include "spmv/sliced.h"

enum { PREFETCH_BYTES = 2048 };

struct streams {
    const char *indices, *values;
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

ALWAYS_INLINE lanes sum_slice(const struct slice *slice, struct streams *at, const real *x) {
    switch (slice->coding) {
    case SLICE_CODING(INDEX_RUN, VALUE_UNIFORM):
        return sum_steps(slice, at, x, INDEX_RUN, VALUE_UNIFORM);
    case SLICE_CODING(INDEX_RUN, VALUE_NARROW):
        return sum_steps(slice, at, x, INDEX_RUN, VALUE_NARROW);
    case SLICE_CODING(INDEX_RUN, VALUE_FULL):
        return sum_steps(slice, at, x, INDEX_RUN, VALUE_FULL);
    case SLICE_CODING(INDEX_NEAR, VALUE_UNIFORM):
        return sum_steps(slice, at, x, INDEX_NEAR, VALUE_UNIFORM);
    case SLICE_CODING(INDEX_NEAR, VALUE_NARROW):
        return sum_steps(slice, at, x, INDEX_NEAR, VALUE_NARROW);
    case SLICE_CODING(INDEX_NEAR, VALUE_FULL):
        return sum_steps(slice, at, x, INDEX_NEAR, VALUE_FULL);
    case SLICE_CODING(INDEX_FAR, VALUE_UNIFORM):
        return sum_steps(slice, at, x, INDEX_FAR, VALUE_UNIFORM);
    case SLICE_CODING(INDEX_FAR, VALUE_NARROW):
        return sum_steps(slice, at, x, INDEX_FAR, VALUE_NARROW);
    default:
        return sum_steps(slice, at, x, INDEX_FAR, VALUE_FULL);
    }
}

void VARIANT(sliced_loop)(const void *state, const struct operands *operands, int part,
                          int worker) {
    (void)worker;
    const struct sliced_state *s = state;
    const real alpha = (real)operands->alpha, beta = (real)operands->beta, *x = operands->x;
    real *all_y = operands->y;
    struct streams at = {s->indices + s->starts[part].index, s->values + s->starts[part].value};
    const struct slice *end = s->slices + s->starts[part + 1].slice;
    for (const struct slice *slice = s->slices + s->starts[part].slice; slice < end; slice++) {
        prefetch_ahead(slice, PREFETCH_BYTES / 4);
        lanes sums = sum_slice(slice, &at, x);
        real *y = all_y + slice->window_row;
        if (slice->shape == SHAPE_ADJACENT) {
            put_lanes(y + slice->rows[0], alpha, sums, beta);
        } else if (slice->shape == SHAPE_LONG_ROW) {
            put_row(y + slice->rows[0], alpha, lanes_sum(sums), beta);
        } else {
            real sum[LANES];
            lanes_store(sum, sums);
            for (int lane = 0; lane < slice->row_count; lane++)
                put_row(y + slice->rows[lane], alpha, sum[lane], beta);
        }
    }
}
