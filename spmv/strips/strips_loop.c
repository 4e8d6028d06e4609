/* A tile's rows are multiplied by x element by element, and summed across only at the end of the
 * strip. Its transpose is a sum of its rows, each scaled by that row's element of x. */
#include "core/traps.h"
#include "kernel/lanes/quads.h"
#include "spmv/strips/strips.h"

enum { PREFETCH_BYTES = 2048 };
_Static_assert((int)TILE_WIDTH == (int)QUAD, "a tile's row is one vector");

struct walk {
    const int32_t *indices;
    const real *cells, *x;
    real *sums;
    int64_t row;
    quad_bits has_nan;
};

/* With `masks`, padding multiplies 0 by 0, and finite sums are the same. */
struct form {
    int64_t height, span;
    bool masks;
};

ALWAYS_INLINE void add_product(quad *sum, const quad *entries, const quad *factors, bool masks) {
    quad kept = *factors;
    if (masks) kept = (quad)((quad_bits)kept & (quad_bits)((quad_bits)*entries != 0));
    quad_add_product(sum, entries, &kept);
}

ALWAYS_INLINE void add_to_pair(real *sums, real first, real second) {
    pair both;
    memcpy(&both, sums, sizeof both);
    both += (pair){first, second};
    memcpy(sums, &both, sizeof both);
}

/* If `own` is not NULL, the tile is mirrored. */
ALWAYS_INLINE void multiply_tile(struct walk *w, quad *totals, const quad *own, struct form form) {
    int32_t at[TILE_WIDTH];
    quad factors, mirror = {0};
    for (int i = 0; i < TILE_WIDTH; i++) at[i] = i * form.span < TILE_WIDTH ? w->indices[i] : 0;
    if (form.span == 1)
        quad_gather(&factors, w->x, at);
    else
        quad_gather_pairs(&factors, w->x, at);
#pragma GCC unroll 8
    for (int64_t r = 0; r < form.height; r++) {
        quad entries;
        if (r * sizeof entries % 64 == 0) prefetch_ahead(w->cells + r * QUAD, PREFETCH_BYTES);
        if (own)
            quad_load_once(&entries, w->cells + r * QUAD);
        else
            memcpy(&entries, w->cells + r * QUAD, sizeof entries);
        add_product(&totals[r], &entries, &factors, form.masks);
        if (own) add_product(&mirror, &entries, &own[r], form.masks);
    }
    for (int i = 0; own && form.span == 1 && i < TILE_WIDTH; i++) w->sums[at[i]] += mirror[i];
    if (own && form.span == 2) {
        add_to_pair(w->sums + at[0], mirror[0], mirror[1]);
        add_to_pair(w->sums + at[1], mirror[2], mirror[3]);
    }
    w->indices += TILE_WIDTH / form.span;
    w->cells += TILE_WIDTH * form.height;
}

ALWAYS_INLINE void multiply_strip(struct walk *w, struct form form) {
    const struct strip_head *strip = (const struct strip_head *)w->cells;
    quad totals[STRIP_HEIGHT] = {{0}}, own[STRIP_HEIGHT] = {{0}};
    prefetch_ahead(strip, PREFETCH_BYTES);
    prefetch_ahead(strip, PREFETCH_BYTES + 64);
    w->indices = (const int32_t *)(strip + 1);
    w->cells = (const real *)((const char *)strip + strip_head_bytes(strip, sizeof(real)));
    const int32_t *plain = w->indices + strip->mirrored, *end = plain + strip->plain;
    if (w->indices < plain) {
#pragma GCC unroll 8
        for (int r = 0; r < form.height; r++) {
            real element = w->x[w->row + r];
            own[r] = (quad){element, element, element, element};
            /* An Inf there must show here, and not only in the rows above. */
            if (!form.masks) quad_add_product(&totals[r], &own[r], &(quad){0});
        }
        do multiply_tile(w, totals, own, form);
        while (w->indices < plain);
    }
    while (w->indices < end) multiply_tile(w, totals, NULL, form);
#pragma GCC unroll 2
    for (int r = 0; r < form.height; r += QUAD) {
        quad sums;
        quad_sum_each(&sums, totals + r);
        w->has_nan |= (quad_bits)(sums != sums); // NOLINT(misc-redundant-expression)
        if (form.height - r >= QUAD) memcpy(w->sums + w->row + r, &sums, sizeof sums);
        for (int i = 0; form.height - r < QUAD && i < form.height - r; i++)
            w->sums[w->row + r + i] = sums[i];
    }
    w->row += form.height;
}

static struct walk walk_from(const struct strips_part *part, const real *x, real *sums) {
    return (struct walk){
        .cells = (const real *)part->strips, .x = x, .sums = sums, .row = part->first_row};
}

#define CASE(height, span)                                                                         \
    case (height)*2 + (span):                                                                      \
        multiply_strip(&w, (struct form){height, span, false});                                    \
        break
#define CASES(height)                                                                              \
    CASE(height, 1);                                                                               \
    CASE(height, 2)

/* Fails if padding may have spoilt a sum. */
static bool multiply_unmasked(const struct strips_part *part, const real *x, real *sums) {
    struct walk w = walk_from(part, x, sums);
    for (int64_t last = part->last_row; w.row < last;) {
        const struct strip_head *strip = (const struct strip_head *)w.cells;
        switch (strip->height * 2 + strip->span) {
            CASES(1);
            CASES(2);
            CASES(3);
            CASES(4);
            CASES(5);
            CASES(6);
            CASES(7);
            CASES(8);
        default:
            __builtin_unreachable();
        }
    }
    return !(w.has_nan[0] | w.has_nan[1] | w.has_nan[2] | w.has_nan[3]);
}

static __attribute__((noinline)) void multiply_masked(const struct strips_part *part, const real *x,
                                                      real *sums) {
    for (struct walk w = walk_from(part, x, sums); w.row < part->last_row;) {
        const struct strip_head *strip = (const struct strip_head *)w.cells;
        multiply_strip(
            &w, (struct form){min64(strip->height, STRIP_HEIGHT), strip->span == 1 ? 1 : 2, true});
    }
}

void VARIANT(strips_loop)(const void *state, const struct operands *operands, int part,
                          int worker) {
    (void)worker;
    const struct strips_state *s = state;
    const struct strips_part *own = &s->parts[part];
    const real alpha = (real)operands->alpha, beta = (real)operands->beta, *x = operands->x;
    int64_t first = own->first_row, count = own->last_row - first;
    real *y = operands->y, *sums = beta == 0 ? y : s->sums;
    if (thread_traps_faults() || !multiply_unmasked(own, x, sums)) multiply_masked(own, x, sums);
    if (alpha != 1 || beta != 0) put_rows(y + first, alpha, sums + first, beta, count);
}
