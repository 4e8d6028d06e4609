/* A jump is a read of a line that the stretch has not touched, nor either of its neighbours. Its
 * reuse distance is longer than the stretch, and is taken to be spread evenly up to the size of the
 * regions of x that the jumps land in. */
#include "features/rd/misses.h"

#include <math.h>
#include <string.h>

#include "core/numeric.h"

enum { LINE_BYTES = 64, SLOT_BITS = 12, REGIONS = 256, LONGEST_STRETCH = 8192 };

struct stretch {
    uint32_t lines[1 << SLOT_BITS]; /* a hash table that forgets on a collision */
    int32_t landings[REGIONS];
    int64_t jumps;
};

static uint32_t *slot_of(struct stretch *s, uint32_t line) {
    return &s->lines[line * 0x9e3779b9U >> (32 - SLOT_BITS)];
}

static bool has_touched(struct stretch *s, uint32_t line) {
    return *slot_of(s, line) == line;
}

/* Those never landed in are inferred from those landed in once, by Good and Turing's rule. */
static double regions_reached(const struct stretch *s) {
    double landed = 0, once = 0;
    for (int region = 0; region < REGIONS; region++) {
        landed += s->landings[region] > 0;
        once += s->landings[region] == 1;
    }
    return landed * ((double)s->jumps + 1) / ((double)s->jumps + 1 - once);
}

/* The first half only warms the table. */
static void count_jumps(const struct csr *a, int64_t first, int64_t length, int region_shift,
                        struct stretch *s) {
    int line_shift = __builtin_ctzll(LINE_BYTES / value_size(a->type));
    *s = (struct stretch){0};
    memset(s->lines, 0x80, sizeof s->lines);
    for (int64_t k = 0; k < length; k++) {
        uint32_t column = (uint32_t)a->indices[first + k], line = column >> line_shift;
        if (has_touched(s, line)) continue;
        bool jumps = k >= length / 2 && !has_touched(s, line - 1) && !has_touched(s, line + 1);
        *slot_of(s, line) = line;
        s->jumps += jumps;
        s->landings[(column >> region_shift) % REGIONS] += jumps;
    }
}

/* The matrix streams through the same cache, and leaves x half of it. */
static double share_missing(double span_bytes, int64_t cache_bytes) {
    return fmax(0, 1 - (double)cache_bytes / 2 / fmax(span_bytes, 1));
}

struct misses misses_sampled(const struct csr *a, int64_t entries, const struct machine *machine) {
    struct misses misses = {0};
    struct stretch s;
    int64_t length = min64(min64(entries, a->nnz) / MISS_STRETCHES, LONGEST_STRETCH);
    int64_t counted = length - length / 2;
    int region_shift = 0;
    while (a->cols >> region_shift > REGIONS) region_shift++;
    for (int i = 0; length > 0 && i < MISS_STRETCHES; i++) {
        count_jumps(a, a->nnz * (2 * i + 1) / (2L * MISS_STRETCHES) - length / 2, length,
                    region_shift, &s);
        double share = (double)s.jumps / (double)(MISS_STRETCHES * counted);
        double span =
            fmin(ldexp(regions_reached(&s), region_shift), a->cols) * (double)value_size(a->type);
        misses.l1 += share * share_missing(span, machine->l1_bytes);
        misses.l2 += share * share_missing(span, machine->l2_bytes);
        misses.l3 += share * share_missing(span, machine->l3_bytes);
    }
    return misses;
}
