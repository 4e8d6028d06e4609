#include "kernel/real.h"
#include "spmv/fields/fields.h"

enum { PREFETCH_BYTES = 2048, CHAINS = 3, MOST_GROUPS = FIELDS_LONGEST_RUN / LANES };
_Static_assert(MOST_GROUPS % CHAINS == 0, "the last chains of a run must have room");

struct streams {
    const int32_t *words;
    const real *values;
};

/* By row of the node, and then by group. */
typedef real run_sums[FIELDS_MAX_SIDE][MOST_GROUPS][LANES];

/* By their bits, which raises no flag: only an exponent of all ones carries into the sign. */
ALWAYS_INLINE bool are_finite(const real *x, int64_t count) {
    const real_bits sign = (real_bits)1 << (REAL_BITS - 1);
    const real_bits exponent_unit = (real_bits)1 << (REAL_BITS == 64 ? 52 : 23);
    real_bits carries = 0;
    for (int64_t i = 0; i < count; i++) {
        real_bits bits = 0;
        memcpy(&bits, x + i, sizeof bits);
        carries |= (bits & ~sign) + exponent_unit;
    }
    return !(carries & sign);
}

/* Returns where the next stretch's planes start. */
ALWAYS_INLINE real *deal_stretch(struct stretch stretch, const real *restrict x, int64_t side,
                                 real *restrict planes) {
    int64_t length = plane_length(stretch, (int)side), whole = stretch.length / side;
    x += stretch.first;
    for (int64_t i = 0; i < stretch.length; i += LINE_REALS)
        prefetch_ahead(x + i, stretch.length * sizeof *x);
    for (int64_t r = 0; r < side; r++, planes += length) {
        int64_t i = 0;
        for (const real *p = x + r; i + LANES <= whole; i += LANES, p += LANES * side)
            lanes_store(planes + i, lanes_of(p[0], p[side], p[2 * side], p[3 * side], p[4 * side],
                                             p[5 * side], p[6 * side], p[7 * side]));
        for (; i * side + r < stretch.length; i++) planes[i] = x[i * side + r];
    }
    return planes;
}

/* With nothing to stream, the additions set the pace, so several groups go at once. */
ALWAYS_INLINE void sum_constant_slots(const int32_t *places, const real *values, int32_t count,
                                      const real *planes, int nodes, real (*sums)[LANES]) {
    for (int group = 0; group * LANES < nodes; group += CHAINS) {
        lanes sum[CHAINS];
        const real *from[CHAINS];
        for (int i = 0; i < CHAINS; i++) {
            sum[i] = lanes_broadcast(0);
            from[i] = planes + group_start(nodes, group + i);
        }
        for (int32_t k = 0; k < count; k++) {
            lanes value = lanes_broadcast(values[k]);
            for (int i = 0; i < CHAINS; i++)
                sum[i] = lanes_fma(value, lanes_load(from[i] + places[k]), sum[i]);
        }
        for (int i = 0; i < CHAINS; i++) lanes_store(sums[group + i], sum[i]);
    }
}

/* Adds the varying slots, and returns the end of their values, or else adds those of zeros. */
ALWAYS_INLINE const real *add_slots(const struct field_run *run, const int32_t *counts,
                                    const int32_t *places, const real *values, const real *planes,
                                    int side, run_sums sums, bool are_zero) {
    for (int group = 0; group * LANES < run->nodes; group++) {
        const real *from = planes + group_start(run->nodes, group);
        const int32_t *place = places;
        for (int r = 0; r < side; r++) {
            lanes sum = lanes_load(sums[r][group]);
            for (const int32_t *end = place + counts[r]; place < end; place++) {
                if (!are_zero) prefetch_ahead(values, PREFETCH_BYTES);
                sum = lanes_fma(are_zero ? lanes_broadcast(0) : lanes_load(values),
                                lanes_load(from + *place), sum);
                values += are_zero ? 0 : LANES;
            }
            lanes_store(sums[r][group], sum);
        }
    }
    return values;
}

/* Sets the sums of the run's rows, in their order, and returns how many there are. */
ALWAYS_INLINE int64_t sum_run(struct streams *at, const real *x, int side, real *planes,
                              real *rows) {
    const struct field_run *run = (const struct field_run *)at->words;
    const struct stretch *stretches = (const void *)(run->slots + (int64_t)SLOT_KINDS * side);
    const int32_t *counts[SLOT_KINDS],
        *places[SLOT_KINDS + 1] = {(const void *)(stretches + run->stretches)};
    for (int64_t kind = 0; kind < SLOT_KINDS; kind++) {
        counts[kind] = run->slots + kind * side;
        places[kind + 1] = places[kind];
        for (int r = 0; r < side; r++) places[kind + 1] += counts[kind][r];
    }
    bool skips_zeros = true;
    real *next = planes;
    for (int i = 0; i < run->stretches; i++) {
        next = deal_stretch(stretches[i], x, side, next);
        if (places[SLOT_ZERO] < places[SLOT_KINDS])
            skips_zeros &= are_finite(x + stretches[i].first, stretches[i].length);
    }
    run_sums sums;
    const int32_t *place = places[SLOT_CONSTANT];
    for (int r = 0; r < side; r++) {
        sum_constant_slots(place, at->values, counts[SLOT_CONSTANT][r], planes, run->nodes,
                           sums[r]);
        place += counts[SLOT_CONSTANT][r];
        at->values += counts[SLOT_CONSTANT][r];
    }
    at->values = add_slots(run, counts[SLOT_VARYING], places[SLOT_VARYING], at->values, planes,
                           side, sums, false);
    if (!skips_zeros)
        add_slots(run, counts[SLOT_ZERO], places[SLOT_ZERO], at->values, planes, side, sums, true);
    at->words = places[SLOT_KINDS];
    for (int group = 0; group * LANES < run->nodes; group++)
        for (int r = 0, first = group_start(run->nodes, group); r < side; r++)
            for (int lane = 0; lane < LANES; lane++)
                rows[(first + lane) * side + r] = sums[r][group][lane];
    return (int64_t)run->nodes * side;
}

ALWAYS_INLINE real sum_plain_row(struct streams *at, const real *x) {
    int32_t length = ~*at->words++, k = 0;
    const int32_t *columns = at->words;
    const real *values = at->values;
    real even = 0, odd = 0;
    for (; k + 1 < length; k += 2) {
        even += values[k] * x[columns[k]];
        odd += values[k + 1] * x[columns[k + 1]];
    }
    if (k < length) even += values[k] * x[columns[k]];
    at->words += length;
    at->values += length;
    return even + odd;
}

void VARIANT(fields_loop)(const void *state, const struct operands *operands, int part,
                          int worker) {
    const struct fields_state *s = state;
    const real alpha = (real)operands->alpha, beta = (real)operands->beta, *x = operands->x;
    real *planes = (real *)s->planes + (int64_t)worker * FIELDS_PLANES_LENGTH, *y = operands->y;
    real sums[FIELDS_MAX_SIDE * FIELDS_LONGEST_RUN];
    struct streams at = {s->words + s->starts[part].word,
                         (const real *)s->values + s->starts[part].value};
    for (int64_t row = s->first_row[part], last = s->first_row[part + 1]; row < last;) {
        if (*at.words < 0) {
            put_row(y + row++, alpha, sum_plain_row(&at, x), beta);
            continue;
        }
        int64_t count = sum_run(&at, x, s->side, planes, sums);
        put_block(y + row, alpha, sums, beta, count, s->streams_y);
        row += count;
    }
    if (s->streams_y) lanes_fence();
}
