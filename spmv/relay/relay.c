#include "spmv/relay/relay.h"

#include "core/error.h"
#include "core/numeric.h"

enum { BIN_LENGTH };
enum { DEFAULT_BIN = 16384, MIN_BIN = 8, MAX_BIN = 32768, SAMPLED_BINS = 16 };
enum { LEAST_WINDOW_STEPS = 64, WINDOWS_PER_BIN = 4, NEAR_BINS = 4, PREFETCH_BYTES = 2048 };
/* A bin ends with the window that fills it. With each block's padding, it stays below 2^16. */
enum { MAX_BLOCKS = (UINT16_MAX - MAX_BIN - MOST_WINDOW_STEPS) / (LANES - 1) };

static int bin_length(const struct kernel_setup *setup) {
    return setup->parameters[BIN_LENGTH] ? setup->parameters[BIN_LENGTH] : DEFAULT_BIN;
}

/* An estimate may be asked for with parameters that are declined. */
static int usable_length(const struct kernel_setup *setup) {
    return (int)max64(MIN_BIN, min64(bin_length(setup), MAX_BIN));
}

/* One bin is read while the next is fetched, so each takes a quarter of L2. */
static void suggest(const struct machine *machine, lartune_value_type type, int *parameters) {
    int64_t length = machine->l2_bytes / 4 / (int64_t)value_size(type);
    parameters[BIN_LENGTH] = (int)max64(4096, min64(length, MAX_BIN));
}

static bool accepts(const struct csr *a, const struct kernel_setup *setup) {
    if (bin_length(setup) < MIN_BIN || bin_length(setup) > MAX_BIN)
        return fail("a bin's length must be from %d to %d", MIN_BIN, MAX_BIN);
    int64_t blocks = divide_up(a->cols, RELAY_BLOCK_COLS);
    if (blocks > min64(MAX_BLOCKS, max64(bin_length(setup) / 2, 8)))
        return fail("the matrix has too many columns");
    return a->nnz <= UINT32_MAX || fail("the matrix has too many nonzeros");
}

static struct relay_state shape_of(const struct csr *a, const struct kernel_setup *setup) {
    int64_t length = usable_length(setup);
    struct split split = split_work(csr_steps(a), setup->threads);
    /* Each part takes the same number of windows. */
    int64_t most = max64(min64(length / WINDOWS_PER_BIN, MOST_WINDOW_STEPS), LEAST_WINDOW_STEPS);
    int64_t windows = max64(divide_up(csr_steps(a), most * split.parts), 1) * split.parts;
    int64_t steps = max64(divide_up(csr_steps(a), windows), 1);
    return (struct relay_state){
        .split = split,
        .type = a->type,
        .live = setup->live,
        .streams_y = a->rows / length >= 64, /* 16 times L2 */
        .window_steps = (int)steps,
        .near_cols = (int)min64(NEAR_BINS * length, UINT16_MAX + 1),
        .window_count = divide_up(csr_steps(a), steps),
        .messages = {.cols = a->cols, RELAY_BLOCK_COLS, (int)divide_up(a->cols, RELAY_BLOCK_COLS)},
    };
}

static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    struct relay_state s = shape_of(a, setup);
    struct relay_sample each =
        relay_sample(a, &s, usable_length(setup), setup->sampled_steps ? 1 : SAMPLED_BINS);
    double size = (double)value_size(a->type), nnz = (double)a->nnz, values = nnz * size;
    double messages = nnz * each.messages;
    double own = (double)s.window_count * sizeof *s.windows + messages * size +
                 (nnz * (each.words + each.places) + messages) * sizeof(uint16_t);
    double sums = (double)(s.split.workers * relay_sums_length(&s)) * size;
    return (struct kernel_estimate){.stored_bytes = own + sums + (setup->live ? 0 : values),
                                    .moved_bytes = own + values + messages * size + vector_bytes(a),
                                    .indexed = nnz,
                                    .pieces = messages};
}

/* Slices read live values out of order, so those are fetched a whole window ahead, unless nearly
 * all rows are in runs. */
static int64_t values_ahead(const struct csr *a, const struct relay_state *s) {
    int64_t slices = 0;
    for (int64_t i = 0; i < s->window_count; i++) slices += s->windows[i].slices;
    return s->live && slices * LANES > a->rows / 4
               ? max64(s->window_steps * (int64_t)value_size(a->type), PREFETCH_BYTES)
               : PREFETCH_BYTES;
}

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    size_t size = value_size(a->type);
    struct relay_state s = shape_of(a, setup);
    s.send = LOOP_FOR(relay_send, a->type, setup->isa);
    s.multiply = LOOP_FOR(relay_loop, a->type, setup->isa);
    s.windows = pool_take(pool, s.window_count + 1, sizeof *s.windows);
    s.first_bin = pool_take_zeroed(pool, s.split.parts + 1L, sizeof *s.first_bin);
    s.edges = pool_take(pool, s.split.parts, sizeof *s.edges);
    s.sums = pool_take(pool, s.split.workers * relay_sums_length(&s), size);
    if (pool->failed) return NULL;
    for (int64_t i = 0; i <= s.window_count; i++)
        s.windows[i] = relay_window_at(a, i * s.window_steps);
    if (!relay_build_bins(a, setup, bin_length(setup), &s, pool)) return NULL;
    s.values_ahead = values_ahead(a, &s);
    s.messages.values = pool_take(pool, s.messages.first_in_bin[s.messages.bins], size);
    return pool->failed ? NULL : pool_copy(pool, &s, 1, sizeof s);
}

static void apply(const void *state, const struct operands *operands) {
    const struct relay_state *s = state;
    if (s->messages.first_in_bin[s->messages.bins] > 0)
        run_parts((struct split){s->messages.col_blocks, s->split.workers}, s->send, s, operands);
    run_parts(s->split, s->multiply, s, operands);
    double carry = 0;
    for (int part = 0; part < s->split.parts; part++) {
        int32_t row = s->windows[relay_first_window(s, part)].first_row;
        bool ends = row < s->windows[relay_first_window(s, part + 1)].first_row;
        carry = merbit_join(&s->edges[part], carry, ends ? row : -1, s->type, operands);
    }
}

const struct kernel kernel_relay = {
    .name = "relay",
    .serves_only_misses = true,
    .can_be_live = true,
    .only_unordered = true,
    .parameter_names = {"bin_length"},
    .suggest = suggest,
    .accepts = accepts,
    .estimate = estimate,
    .build = build,
    .apply = apply,
};
