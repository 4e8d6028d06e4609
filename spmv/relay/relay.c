#include "spmv/relay/relay.h"

#include "core/error.h"
#include "core/numeric.h"

enum { BIN_LENGTH };
enum { DEFAULT_BIN = 16384, MIN_BIN = 8, MAX_BIN = 32768, SAMPLED_BINS = 16 };
/* A bin ends with the tile that fills it. With each block's padding, it stays below 2^16. */
enum { MAX_BLOCKS = (UINT16_MAX - MAX_BIN - TILE_STEPS) / (LANES - 1) };

static int bin_length(const struct kernel_setup *setup) {
    return setup->parameters[BIN_LENGTH] ? setup->parameters[BIN_LENGTH] : DEFAULT_BIN;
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

static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    double size = (double)value_size(a->type), nnz = (double)a->nnz, values = nnz * size;
    double messages = nnz * relay_sampled_messages(a, (int)min64(bin_length(setup), MAX_BIN),
                                                   setup->sampled_steps ? 1 : SAMPLED_BINS);
    double own = merbit_tile_bytes(a) + (nnz + messages) * sizeof(uint16_t) + messages * size;
    return (struct kernel_estimate){.stored_bytes = own + (setup->live ? 0 : values),
                                    .moved_bytes = own + values + messages * size + vector_bytes(a),
                                    .indexed = nnz,
                                    .pieces = messages};
}

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    struct relay_state s = {
        .messages = {.cols = a->cols, RELAY_BLOCK_COLS, (int)divide_up(a->cols, RELAY_BLOCK_COLS)},
        .send = LOOP_FOR(relay_send, a->type, setup->isa),
        .places = pool_take(pool, a->nnz, sizeof *s.places),
    };
    if (!merbit_describe(a, setup, pool, &s.merbit)) return NULL;
    s.merbit.loop = LOOP_FOR(relay_loop, a->type, setup->isa);
    s.merbit.entries.values = values_hold(a, setup, s.merbit.split, pool);
    s.first_bin = pool_take_zeroed(pool, s.merbit.split.parts + 1L, sizeof *s.first_bin);
    if (pool->failed || !relay_build_bins(a, bin_length(setup), &s, pool)) return NULL;
    s.messages.values =
        pool_take(pool, s.messages.first_in_bin[s.messages.bins], value_size(a->type));
    return pool->failed ? NULL : pool_copy(pool, &s, 1, sizeof s);
}

static void apply(const void *state, const struct operands *operands) {
    const struct relay_state *s = state;
    run_parts((struct split){s->messages.col_blocks, s->merbit.split.workers}, s->send, s,
              operands);
    merbit_apply(&s->merbit, operands);
}

const struct kernel kernel_relay = {
    .name = "relay",
    .can_be_live = true,
    .only_unordered = true,
    .parameter_names = {"bin_length"},
    .suggest = suggest,
    .accepts = accepts,
    .estimate = estimate,
    .build = build,
    .apply = apply,
};
