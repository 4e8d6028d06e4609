#include "spmv/twophase/twophase.h"

#include <math.h>

#include "core/error.h"
#include "core/numeric.h"

enum { TILE_ROWS, TILE_COLS };
enum { DEFAULT_SIDE = 16384, MIN_SIDE = 8, MAX_SIDE = 32768, FREE_TILES = 4096, SAMPLED_BINS = 8 };
enum { MIN_SHARED_SIDE = 1024, BLOCKS_PER_WORKER = 4 };

static int side(const struct kernel_setup *setup, int which) {
    return setup->parameters[which] ? setup->parameters[which] : DEFAULT_SIDE;
}

/* Blocks are the parts, so they shrink until each worker has a few. */
static int shared_side(int length, int32_t extent, int workers) {
    while (workers > 1 && length > MIN_SHARED_SIDE && extent / length < BLOCKS_PER_WORKER * workers)
        length /= 2;
    return length;
}

static struct twophase_state shape_of(const struct csr *a, const struct kernel_setup *setup) {
    int workers = split_work(csr_steps(a), setup->threads).workers;
    int rows = shared_side(side(setup, TILE_ROWS), a->rows, workers);
    int cols = shared_side(side(setup, TILE_COLS), a->cols, workers);
    return (struct twophase_state){
        .workers = workers,
        .rows = a->rows,
        .tile_rows = rows,
        .messages = {
            .cols = a->cols, cols, (int)divide_up(a->cols, cols), (int)divide_up(a->rows, rows)}};
}

/* A block of x or y takes a quarter of L2, which leaves room for the streams that pass through. */
static void suggest(const struct machine *machine, lartune_value_type type, int *parameters) {
    int length = MAX_SIDE;
    while (length > 4096 && length * (int64_t)value_size(type) > machine->l2_bytes / 4) length /= 2;
    parameters[TILE_ROWS] = parameters[TILE_COLS] = length;
}

static bool accepts(const struct csr *a, const struct kernel_setup *setup) {
    for (int which = TILE_ROWS; which <= TILE_COLS; which++) {
        int length = side(setup, which);
        if (length < MIN_SIDE || length > MAX_SIDE || (length & (length - 1)))
            return fail("a tile's side must be a power of two from %d to %d", MIN_SIDE, MAX_SIDE);
    }
    struct twophase_state shape = shape_of(a, setup);
    int64_t tiles = (int64_t)shape.messages.bins * shape.messages.col_blocks;
    if (tiles > a->nnz / 4 + FREE_TILES) return fail("the matrix is too sparse to tile");
    return a->nnz / LANES + tiles <= UINT32_MAX || fail("the matrix has too many nonzeros");
}

/* Messages for each entry, in a few blocks of rows. */
static double sampled_messages(const struct csr *a, const struct twophase_state *s, int64_t most) {
    SCOPED_POOL(scratch);
    uint64_t *seen = pool_take_zeroed(&scratch, a->cols / 64 + 1, sizeof *seen);
    int64_t *entries = pool_take_zeroed(&scratch, s->messages.col_blocks, sizeof *entries);
    int64_t *messages = pool_take_zeroed(&scratch, s->messages.col_blocks, sizeof *messages);
    if (scratch.failed) return 1;
    int64_t samples = min64(s->messages.bins, most);
    for (int64_t i = 0; i < samples; i++)
        twophase_count_tiles(a, s, (2 * i + 1) * s->messages.bins / (2 * samples), seen, entries,
                             messages);
    return twophase_message_share(entries, messages, s->messages.col_blocks);
}

static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    struct twophase_state s = shape_of(a, setup);
    bool scales_x = false;
    double weight = (double)weight_size(weights_guess(a, setup, &scales_x), a->type);
    double size = (double)value_size(a->type), value = weight > 0 ? size : 0, in_long = 0, runs = 0;
    for (int32_t i = 0; i < a->rows; i++) {
        if (!twophase_is_long(&s, csr_row_length(a, i))) continue;
        in_long += csr_row_length(a, i);
        runs += s.messages.col_blocks;
    }
    double entries = (double)a->nnz - in_long;
    double tiles = fmin((double)s.messages.bins * s.messages.col_blocks, entries),
           padding = tiles * LANES / 2;
    double messages =
        entries * sampled_messages(a, &s, setup->sampled_steps ? 1 : SAMPLED_BINS) + padding;
    double stored = (entries + padding) * (sizeof(uint16_t) + weight) +
                    messages * (sizeof(uint16_t) + size) + tiles * sizeof(struct message_tile) +
                    (in_long + runs * LANES / 2) * (sizeof(uint16_t) + value) +
                    runs * (sizeof(int32_t) + size) + (scales_x ? a->cols * size : 0);
    return (struct kernel_estimate){.stored_bytes = stored,
                                    .moved_bytes =
                                        stored + (messages + runs) * size + vector_bytes(a),
                                    .indexed = (double)a->nnz + padding,
                                    .pieces = messages};
}

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    size_t size = value_size(a->type);
    struct twophase_state s = shape_of(a, setup);
    s.streams_y = a->rows / side(setup, TILE_ROWS) >= 64; /* 16 times L2 */
    s.scatter = LOOP_FOR(twophase_scatter, a->type, setup->isa);
    s.gather = LOOP_FOR(twophase_gather, a->type, setup->isa);
    struct codec codec;
    weights_choose(a, setup, &codec, &s.weights, pool);
    s.block_length = max64(s.tile_rows, s.messages.block_cols) + 2L * LANES;
    s.blocks = pool_take(pool, s.workers * s.block_length, size);
    if (pool->failed || !twophase_build_tiles(&codec, setup, &s, pool) ||
        !twophase_build_long_rows(a, &s, pool))
        return NULL;
    list_values(setup, s.long_rows.values, s.long_rows.entries);
    return pool_copy(pool, &s, 1, sizeof s);
}

static void apply(const void *state, const struct operands *operands) {
    const struct twophase_state *s = state;
    run_parts((struct split){s->messages.col_blocks, s->workers}, s->scatter, s, operands);
    run_parts((struct split){s->messages.bins, s->workers}, s->gather, s, operands);
}

const struct kernel kernel_twophase = {
    .name = "twophase",
    .serves_only_misses = true,
    .parameter_names = {"tile_rows", "tile_cols"},
    .suggest = suggest,
    .accepts = accepts,
    .estimate = estimate,
    .build = build,
    .apply = apply,
};
