#include "kernel/shuffle/shuffle.h"

#include "core/numeric.h"

/* A gather from a vector this small hits the cache often enough to beat two passes. */
enum { DIRECT_BYTES = 4 << 20, BLOCK_COLS = 32768 };
/* With more blocks than this, a bin would be mostly padding. */
enum { MAX_BLOCKS = SHUFFLE_BIN / LANES };

struct shuffle_builder {
    const int32_t *source;
    struct shuffle *s;
    int64_t *counts;   /* bins x col_blocks, as messages_lay_out's */
    uint16_t *offsets; /* likewise: each tile's next place in its bin */
};

static void count_bin(const void *state, const struct operands *unused, int bin, int worker) {
    (void)unused, (void)worker;
    const struct shuffle_builder *l = state;
    int64_t blocks = l->s->messages.col_blocks, *counts = l->counts + bin * blocks;
    int64_t first = (int64_t)bin * SHUFFLE_BIN, end = min64(first + SHUFFLE_BIN, l->s->n);
    for (int64_t i = first; i < end; i++) counts[l->source[i] / BLOCK_COLS]++;
    for (int64_t c = 0, offset = 0; c < blocks; offset += whole_groups(counts[c++]))
        l->offsets[bin * blocks + c] = (uint16_t)offset;
}

static void fill_bin(const void *state, const struct operands *unused, int bin, int worker) {
    (void)unused, (void)worker;
    const struct shuffle_builder *l = state;
    int64_t blocks = l->s->messages.col_blocks, *next = l->counts + bin * blocks;
    int64_t first = (int64_t)bin * SHUFFLE_BIN, end = min64(first + SHUFFLE_BIN, l->s->n);
    for (int64_t i = first; i < end; i++) {
        l->s->places[i] = l->offsets[bin * blocks + l->source[i] / BLOCK_COLS]++;
        messages_add(&l->s->messages, next, l->source[i]);
    }
    messages_pad(&l->s->messages, next);
}

bool shuffle_build(const int32_t *source, int32_t n, lartune_value_type type,
                   const struct kernel_setup *setup, struct pool *pool, struct shuffle *s) {
    SCOPED_POOL(scratch);
    int blocks = (int)divide_up(n, BLOCK_COLS), bins = (int)divide_up(n, SHUFFLE_BIN);
    *s = (struct shuffle){.split = split_work(n, setup->threads), .n = n};
    if (n * value_size(type) <= DIRECT_BYTES || blocks > MAX_BLOCKS) {
        s->gather = LOOP_FOR(shuffle_direct, type, setup->isa);
        s->source = copy_in_parts(source, n, sizeof *source, s->split, pool);
        return s->source != NULL;
    }
    s->split.parts = bins;
    s->send = LOOP_FOR(shuffle_send, type, setup->isa);
    s->gather = LOOP_FOR(shuffle_gather, type, setup->isa);
    s->places = pool_take(pool, n, sizeof *s->places);
    s->messages = (struct messages){.cols = n, BLOCK_COLS, blocks, bins};
    struct shuffle_builder l = {source, s,
                                pool_take_zeroed(&scratch, (size_t)bins * blocks, sizeof *l.counts),
                                pool_take(&scratch, (size_t)bins * blocks, sizeof *l.offsets)};
    if (!s->places || scratch.failed) return false;
    run_parts(s->split, count_bin, &l, NULL);
    if (!messages_lay_out(&s->messages, l.counts, pool)) return false;
    run_parts(s->split, fill_bin, &l, NULL);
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
    if (s->send)
        run_parts((struct split){s->messages.col_blocks, s->split.workers}, s->send, s, operands);
    run_parts(s->split, s->gather, s, operands);
}
