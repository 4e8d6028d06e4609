/* A jump is a random read of a line that the stretch has not touched. Its reuse distance is longer
 * than the stretch, and is taken to be spread evenly up to the size of the regions of x that the
 * jumps land in. */
#include "features/rd/jumps.h"

#include <math.h>
#include <string.h>

#include "core/numeric.h"
#include "matrix/block_csr.h"

enum { SLOT_BITS = 12, REGIONS = 256, LONGEST_STRETCH = 8192 };

/* Where jumps are rarer, other reads keep their lines in the cache. */
static const double FEWEST_JUMPS = 0.1;

struct stretch {
    uint32_t lines[1 << SLOT_BITS];     /* a hash table that forgets on a collision */
    int16_t last_reads[1 << SLOT_BITS]; /* their places in the stretch */
    int32_t landings[REGIONS];
    int64_t jumps;
};

static uint32_t slot_of(uint32_t line) {
    return line * 0x9e3779b9U >> (32 - SLOT_BITS);
}

static bool has_read_since(const struct stretch *s, uint32_t line, int64_t place) {
    return s->lines[slot_of(line)] == line && s->last_reads[slot_of(line)] >= place;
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
        bool jumps = k >= length / 2 && !has_read_since(s, line, 0) &&
                     !has_read_since(s, line - 1, k - RECENT_ENTRIES) &&
                     !has_read_since(s, line + 1, k - RECENT_ENTRIES);
        s->lines[slot_of(line)] = line;
        s->last_reads[slot_of(line)] = (int16_t)k;
        if (!jumps) continue;
        s->jumps++;
        s->landings[(column >> region_shift) % REGIONS]++;
    }
}

static void spread_evenly(double share, double most_bytes, struct reads *reads) {
    double below = 0;
    for (int octave = 0; octave < OCTAVES; octave++) {
        double within = octave + 1 < OCTAVES ? fmin(octave_bytes(octave) / most_bytes, 1) : 1;
        reads->random[octave] += share * (within - below);
        below = within;
    }
}

/* Each index stands for a square block of this side. Between two jumps, the entries that make none
 * stream through the same caches. */
static struct reads sample_jumps(const struct csr *a, int64_t entries, int side) {
    struct reads reads = {0};
    struct stretch s;
    int64_t length = min64(min64(entries, a->nnz) / JUMP_STRETCHES, LONGEST_STRETCH);
    int64_t counted = length - length / 2;
    double size = (double)value_size(a->type), index_bytes = sizeof(int32_t) + size * side * side;
    int region_shift = 0;
    while (a->cols >> region_shift > REGIONS) region_shift++;
    for (int i = 0; length > 0 && i < JUMP_STRETCHES; i++) {
        count_jumps(a, a->nnz * (2 * i + 1) / (2L * JUMP_STRETCHES) - length / 2, length,
                    region_shift, &s);
        if (s.jumps == 0) continue;
        double share = (double)s.jumps / (double)counted;
        double span = fmin(ldexp(regions_reached(&s), region_shift), a->cols) * size * side;
        double streamed = span / LINE_BYTES / fmax(share, FEWEST_JUMPS) * index_bytes;
        spread_evenly(share / (JUMP_STRETCHES * side * side), span + streamed, &reads);
    }
    return reads;
}

struct reads reads_from_jumps(const struct csr *a, int64_t entries) {
    const struct block_csr *held = csr_blocks(a);
    return held ? sample_jumps(&held->blocks, entries, held->side) : sample_jumps(a, entries, 1);
}
