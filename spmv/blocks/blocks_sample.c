/* Samples a matrix for its blocks' side, and for what can be stored once. */
#include <stdlib.h>

#include "core/numeric.h"
#include "core/random.h"
#include "spmv/blocks/blocks.h"
#include "spmv/blocks/blocks_source.h"

/* Pairing fewer entries saves less than its branch and its scattered sums cost. */
static const double LEAST_PAIRED = 0.5;

enum { RECURRENCE_SAMPLES = 64, RECALLED_NODES = 512 };

static bool repeats_values(const struct source *s, int32_t first, int32_t earlier, int side,
                           int64_t size) {
    if (earlier < 0) return false;
    struct source_row ours = source_row(s, first, side, size),
                      theirs = source_row(s, earlier, side, size);
    return ours.length == theirs.length &&
           memcmp(ours.values, theirs.values, ours.length * side * side * size) == 0 &&
           is_block_row(s, earlier, side);
}

double blocks_share_recurring(const struct csr *a, int side, const struct kernel_setup *setup) {
    int64_t samples = sample_count(setup, RECURRENCE_SAMPLES, RECALLED_NODES);
    const struct source s = source_of(a);
    int64_t size = (int64_t)value_size(a->type), found = 0;
    uint64_t seed = 1;
    for (int i = 0; s.units.nnz > 0 && i < samples; i++) {
        int32_t row = csr_row_of_entry(&s.units, random_below(&seed, s.units.nnz));
        int32_t first = row * s.unit / side * side, back = 1;
        if (!is_block_row(&s, first, side)) continue;
        while (back <= RECALLED_NODES &&
               !repeats_values(&s, first, first - back * side, side, size))
            back++;
        found += back <= RECALLED_NODES;
    }
    return (double)found / (double)samples;
}

static int64_t part_of(const struct source *s, int32_t first, int side, int parts) {
    return (units_before(s, first, side) + first / s->unit) * parts / csr_steps(&s->units);
}

/* Whether a block of the node from `first` has its transpose in the same part. */
static bool has_mirror(const struct source *s, int32_t first, int64_t block, int side, int parts) {
    int64_t size = (int64_t)value_size(s->units.type), mirror = 0;
    struct source_row ours = source_row(s, first, side, size);
    int32_t other = block_column(&ours, block);
    if (other == first || other % side || !is_block_row(s, other, side) ||
        part_of(s, other, side, parts) != part_of(s, first, side, parts))
        return false;
    struct source_row theirs = source_row(s, other, side, size);
    if (theirs.length > LONGEST_BLOCK_SEARCH) return false;
    while (mirror < theirs.length && block_column(&theirs, mirror) != first) mirror++;
    if (mirror == theirs.length) return false;
    for (int r = 0; r < side; r++)
        for (int c = 0; c < side; c++)
            if (block_bits(&ours, block, r, c, size) != block_bits(&theirs, mirror, c, r, size))
                return false;
    return true;
}

static struct blocks_sample sample_side(const struct csr *a, int side, int parts, int64_t most) {
    const struct source s = source_of(a);
    struct blocks_sample found = {.side = side};
    uint64_t seed = 1;
    int64_t samples = min64(most, s.units.nnz);
    double each = ratio(1, (double)samples);
    bool is_blocked = false, repeats = false;
    for (int64_t i = 0, previous = -1; i < samples; i++) {
        int64_t k = (int64_t)(((double)i + random_unit(&seed)) * each * (double)(s.units.nnz - 1));
        int32_t row = csr_row_of_entry(&s.units, k), first = row * s.unit / side * side;
        if (first != previous) {
            is_blocked = is_block_row(&s, first, side);
            repeats = is_blocked &&
                      repeats_values(&s, first, first - side, side, (int64_t)value_size(a->type));
        }
        previous = first;
        found.blocked_rows +=
            each * is_block_row(&s, (int32_t)(a->rows * i / samples / side * side), side);
        found.distance += each * s.unit * abs(s.units.indices[k] - row);
        if (!is_blocked) continue;
        found.blocked += each;
        found.repeated += each * repeats;
        found.paired +=
            each * has_mirror(&s, first, (k - s.units.offsets[row]) * s.unit / side, side, parts);
    }
    /* Shared values stay in cache, where pairs only slow the loop down. */
    if (found.paired < LEAST_PAIRED || found.repeated > found.paired / 2) found.paired = 0;
    double kept = (1 - found.paired / 2) * (1 - found.repeated);
    double columns = 1 - found.blocked + (found.blocked - found.paired / 2) / (side * side);
    found.bytes =
        (double)a->nnz * (kept * (double)value_size(a->type) + columns * sizeof(int32_t)) +
        a->rows * (1 - found.blocked_rows + found.blocked_rows / side) * sizeof(struct block_row);
    return found;
}

struct blocks_sample blocks_sample(const struct csr *a, int side, int parts, int64_t samples) {
    struct blocks_sample best = sample_side(a, side ? side : BLOCKS_MIN_SIDE, parts, samples);
    for (int other = BLOCKS_MIN_SIDE + 1; !side && other <= BLOCKS_MAX_SIDE; other++) {
        struct blocks_sample found = sample_side(a, other, parts, samples);
        if (found.bytes < best.bytes) best = found;
    }
    return best;
}
