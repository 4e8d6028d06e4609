#include "kernel/shuffle/shuffle.h"

#include "core/numeric.h"

/* A gather from a vector this small hits L2 often enough to beat two passes. */
enum { DIRECT_BYTES = 768 << 10, LARGE_BYTES = 4 << 20 };
/* Blocks and bins are as near to L1's size as leaves a tile this long. */
enum { LEAST_SIDE = 4096, MOST_BLOCK = 32768, MOST_BIN = 16384, LEAST_TILE = 48 };
/* With more blocks than this, a bin would be mostly padding. */
enum { MOST_BLOCKS = MOST_BIN / LANES };

struct shuffle_builder {
    const int32_t *source;
    struct shuffle *s;
    int64_t *counts;   /* bins x col_blocks, as messages_lay_out's */
    uint16_t *offsets; /* likewise: each tile's next place in its bin */
    int64_t line;      /* a tile is padded to whole lines, of this many values */
};

static void count_bin(const void *state, const struct operands *unused, int bin, int worker) {
    (void)unused, (void)worker;
    const struct shuffle_builder *l = state;
    const struct messages *m = &l->s->messages;
    int64_t blocks = m->col_blocks, *counts = l->counts + bin * blocks;
    int64_t first = (int64_t)bin * l->s->bin_length, end = min64(first + l->s->bin_length, l->s->n);
    for (int64_t i = first; i < end; i++) counts[messages_block_of(m, l->source[i])]++;
    for (int64_t c = 0, offset = 0; c < blocks; offset += counts[c++]) {
        counts[c] = divide_up(counts[c], l->line) * l->line;
        l->offsets[bin * blocks + c] = (uint16_t)offset;
    }
}

static void fill_bin(const void *state, const struct operands *unused, int bin, int worker) {
    (void)unused, (void)worker;
    const struct shuffle_builder *l = state;
    const struct messages *m = &l->s->messages;
    int64_t blocks = m->col_blocks, *next = l->counts + bin * blocks;
    int64_t first = (int64_t)bin * l->s->bin_length, end = min64(first + l->s->bin_length, l->s->n);
    for (int64_t i = first; i < end; i++) {
        l->s->places[i] = l->offsets[bin * blocks + messages_block_of(m, l->source[i])]++;
        messages_add(m, next, l->source[i]);
    }
    for (int64_t c = 0; c < blocks; c++)
        while (next[c] & (l->line - 1)) m->columns[next[c]++] = 0;
}

static void choose_sides(struct shuffle *s) {
    int32_t block = LEAST_SIDE, bin = LEAST_SIDE;
    while ((int64_t)block * bin < LEAST_TILE * s->n && block < MOST_BLOCK) {
        if (bin < block)
            bin *= 2;
        else
            block *= 2;
    }
    s->bin_length = bin;
    s->messages = (struct messages){
        .cols = (int32_t)s->n, block, (int)divide_up(s->n, block), (int)divide_up(s->n, bin)};
}

bool shuffle_build(const int32_t *source, int32_t n, lartune_value_type type,
                   const struct kernel_setup *setup, struct pool *pool, struct shuffle *s) {
    SCOPED_POOL(scratch);
    size_t bytes = n * value_size(type);
    *s = (struct shuffle){
        .split = split_work(n, setup->threads), .n = n, .is_large = bytes > LARGE_BYTES};
    if (bytes <= DIRECT_BYTES || divide_up(n, MOST_BLOCK) > MOST_BLOCKS) {
        s->gather = LOOP_FOR(shuffle_direct, type, setup->isa);
        s->source = copy_in_parts(source, n, sizeof *source, s->split, pool);
        return s->source != NULL;
    }
    choose_sides(s);
    s->send = LOOP_FOR(shuffle_send, type, setup->isa);
    s->gather = LOOP_FOR(shuffle_gather, type, setup->isa);
    s->places = pool_take(pool, n, sizeof *s->places);
    size_t tiles = (size_t)s->messages.bins * s->messages.col_blocks;
    struct shuffle_builder l = {source, s, pool_take_zeroed(&scratch, tiles, sizeof *l.counts),
                                pool_take(&scratch, tiles, sizeof *l.offsets),
                                LINE_BYTES / (int64_t)value_size(type)};
    struct split by_bins = {s->messages.bins, s->split.workers};
    if (!s->places || scratch.failed) return false;
    run_parts(by_bins, count_bin, &l, NULL);
    if (!messages_lay_out(&s->messages, l.counts, pool)) return false;
    run_parts(by_bins, fill_bin, &l, NULL);
    return true;
}

static int64_t scratch_length(const struct shuffle *s) {
    return s->send ? s->messages.first_in_bin[s->messages.bins] : 0;
}

bool shuffles_share_scratch(struct shuffle *a, struct shuffle *b, lartune_value_type type,
                            struct pool *pool) {
    a->messages.values = b->messages.values =
        pool_take(pool, max64(scratch_length(a), scratch_length(b)), value_size(type));
    return !pool->failed;
}

void shuffle_apply(const struct shuffle *s, const struct operands *operands) {
    if (s->send) run_parts(s->split, s->send, s, operands);
    run_parts(s->split, s->gather, s, operands);
}
