#include "kernel/lanes/quads.h"
#include "sptrsv/slices.h"

enum { VALUES_AHEAD = 1024 }; /* bytes */

/* Hides where a pointer came from. The compiler would keep what it derives from that, and spill. */
#define FORGET(pointer) __asm__("" : "+r"(pointer))

struct cursor {
    const int32_t *words;
    const real *reals, *origin, *b;
    real *unknowns, *x;
    real alpha, value;
    bool is_narrow, has_values, has_scales;
};

/* Vectors go by pointer, since a portable build has no registers to pass them in. */
ALWAYS_INLINE void gather_wide(quad *to, const real *x, const int32_t *at) {
    *to = (quad){x[at[0]], x[at[1]], x[at[2]], x[at[3]]};
}

/* Two indices to a load balance the loads against the shifts. */
ALWAYS_INLINE void gather_narrow(quad *to, const real *x, const int32_t *words) {
    uint32_t a = words[0], b = words[1];
    *to = (quad){x[a & 65535], x[a >> 16], x[b & 65535], x[b >> 16]};
}

ALWAYS_INLINE void add_quad(struct cursor *c, quad *sum) {
    quad known;
    if (c->is_narrow)
        gather_narrow(&known, c->origin, c->words);
    else
        gather_wide(&known, c->origin, c->words);
    c->words += index_words(QUAD, c->is_narrow);
    if (c->has_values) {
        *sum += *(const quad *)c->reals * known;
        c->reals += QUAD;
    } else {
        *sum += c->value * known;
    }
}

ALWAYS_INLINE void add_pairs(struct cursor *c, int64_t pairs, quad *low, quad *high) {
#pragma GCC unroll 1
    for (; pairs > 0; pairs--) {
        if (c->has_values) prefetch_ahead(c->reals, VALUES_AHEAD);
        add_quad(c, low);
        add_quad(c, high);
        FORGET(c->words);
        FORGET(c->reals);
    }
}

ALWAYS_INLINE void finish_quad(struct cursor *c, quad *x) {
    if (c->has_scales) {
        *x *= *(const quad *)c->reals;
        c->reals += QUAD;
    }
    *(quad *)c->unknowns = *x;
    c->unknowns += QUAD;
}

ALWAYS_INLINE void scatter(real *x, const int32_t *rows, const quad *solved) {
    x[rows[0]] = (*solved)[0], x[rows[1]] = (*solved)[1];
    x[rows[2]] = (*solved)[2], x[rows[3]] = (*solved)[3];
}

/* A slice reads all of its b first, since that may be x and a row may be repeated. */
ALWAYS_INLINE void solve_eight(struct cursor *c, int64_t quads, bool is_adjacent) {
    const int32_t *rows = c->words;
    c->words += is_adjacent ? 1 : SLICE_PLACES;
    quad low, high;
    if (is_adjacent) {
        low = *(const quad *)(c->b + *rows);
        high = *(const quad *)(c->b + *rows + QUAD);
    } else {
        gather_wide(&low, c->b, rows);
        gather_wide(&high, c->b, rows + QUAD);
    }
    low *= c->alpha;
    high *= c->alpha;
    add_pairs(c, quads / 2, &low, &high);
    FORGET(rows);
    finish_quad(c, &low);
    finish_quad(c, &high);
    if (is_adjacent) {
        *(quad *)(c->x + *rows) = low;
        *(quad *)(c->x + *rows + QUAD) = high;
    } else {
        scatter(c->x, rows, &low);
        scatter(c->x, rows + QUAD, &high);
    }
}

ALWAYS_INLINE void finish_row(struct cursor *c, int32_t row, real sum) {
    c->x[row] = *c->unknowns++ = c->has_scales ? sum * *c->reals++ : sum;
}

/* Spare lanes start at -0, which leaves any sum as it is. */
ALWAYS_INLINE void solve_few(struct cursor *c, int64_t quads, int places) {
    const int32_t *rows = c->words;
    const real none = -0.0F;
    quad low = {none, none, none, none}, high = low;
    c->words += places;
    if (places == QUAD) {
        gather_wide(&low, c->b, rows);
        low *= c->alpha;
    }
    if (places == 2) low = (quad){c->alpha * c->b[rows[0]], c->alpha * c->b[rows[1]], none, none};
    if (places == 1) low[0] = c->alpha * c->b[rows[0]];
    if (quads & 1) add_quad(c, &high);
    add_pairs(c, quads / 2, &low, &high);
    FORGET(rows);
    low += high;
    if (places == QUAD) {
        finish_quad(c, &low);
        scatter(c->x, rows, &low);
        return;
    }
    pair sums = (pair){low[0], low[1]} + (pair){low[2], low[3]};
    finish_row(c, rows[0], places == 1 ? sums[0] + sums[1] : sums[0]);
    if (places == 2) finish_row(c, rows[1], sums[1]);
}

ALWAYS_INLINE void solve_scalar(struct cursor *c, int64_t entries) {
    int32_t row = *c->words++;
    real sum = c->alpha * c->b[row];
#pragma GCC unroll 1
    for (int64_t k = 0; k < entries; k++)
        sum += (c->has_values ? *c->reals++ : c->value) *
               c->origin[c->is_narrow ? ((const narrow_index *)c->words)[k] : c->words[k]];
    c->words += index_words(entries, c->is_narrow);
    finish_row(c, row, sum);
}

ALWAYS_INLINE void solve_task(const struct sliced_task *task, const struct operands *o,
                              bool is_narrow, bool has_values) {
    struct cursor c = {.words = task->words,
                       .reals = task->reals,
                       .origin = task->origin,
                       .b = o->x,
                       .unknowns = task->unknowns,
                       .x = o->y,
                       .alpha = (real)o->alpha,
                       .value = (real)task->value,
                       .is_narrow = is_narrow,
                       .has_values = has_values,
                       .has_scales = task->has_scales};
    const uintptr_t ahead = task->next_row * sizeof(real) - (uintptr_t)task->unknowns;
    const uintptr_t b_ahead = (uintptr_t)c.b + ahead;
    const uintptr_t x_ahead = task->fetches_x ? (uintptr_t)c.x + ahead : b_ahead;
    for (const struct solve_slice *s = task->slices, *end = s + task->count; s < end; s++) {
        if (s->shape == SHAPE_EIGHT) {
            prefetch_ahead(c.unknowns, b_ahead);
            prefetch_ahead(c.unknowns, x_ahead);
            solve_eight(&c, s->size, false);
        } else if (s->shape == SHAPE_FOUR) {
            solve_few(&c, s->size, 4);
        } else if (s->shape == SHAPE_TWO) {
            solve_few(&c, s->size, 2);
        } else if (s->shape == SHAPE_ONE) {
            solve_few(&c, s->size, 1);
        } else if (s->shape == SHAPE_ADJACENT) {
            solve_eight(&c, s->size, true);
        } else {
            solve_scalar(&c, s->size);
        }
    }
}

void VARIANT(sliced_tasks_loop)(const void *state, const struct operands *operands, int part,
                                int worker) {
    (void)worker;
    const struct sliced_task *task = (const struct sliced_task *)state + part;
    if (task->is_narrow && task->has_values)
        solve_task(task, operands, true, true);
    else if (task->is_narrow)
        solve_task(task, operands, true, false);
    else if (task->has_values)
        solve_task(task, operands, false, true);
    else
        solve_task(task, operands, false, false);
}
