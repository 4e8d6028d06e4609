#include "spmv/merbit/merbit.h"

#include "core/numeric.h"
#include "core/team.h"

static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    double tiles = (double)divide_up(csr_steps(a), TILE_STEPS);
    return entries_estimate(a, setup->live, tiles * sizeof(struct merbit_tile));
}

static struct merbit_tile describe_tile(const struct csr *a, int64_t first_step) {
    int32_t first_row = csr_row_at_step(a, first_step);
    struct merbit_tile tile = {first_step - first_row, first_row, {0}};
    for (int32_t row = first_row; row < a->rows; row++) {
        int64_t end = a->offsets[row + 1] + row - first_step;
        if (end >= TILE_STEPS) break;
        tile.row_ends[end / LANE_STEPS] |= UINT64_C(1) << end % LANE_STEPS;
    }
    return tile;
}

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    struct split split = split_work(csr_steps(a), setup->threads);
    int64_t tile_count = divide_up(csr_steps(a), TILE_STEPS);
    struct merbit_state s = {
        .split = split,
        .loop = LOOP_FOR(merbit_loop, a->type, setup->isa),
        .type = a->type,
        .tile_count = tile_count,
        .tiles = pool_take(pool, tile_count + 1, sizeof *s.tiles),
        .edges = pool_take(pool, split.parts, sizeof *s.edges),
        .entries = entries_hold(a, setup, split, pool),
    };
    if (pool->failed) return NULL;
#pragma omp parallel for schedule(static) num_threads(team_size(split.workers))
    for (int64_t tile = 0; tile < tile_count; tile++)
        s.tiles[tile] = describe_tile(a, tile * TILE_STEPS);
    s.tiles[tile_count] = (struct merbit_tile){a->nnz, a->rows, {0}};
    return pool_copy(pool, &s, 1, sizeof s);
}

double merbit_join(const struct merbit_edges *edges, double carry, int32_t row,
                   lartune_value_type type, const struct operands *operands) {
    if (row < 0) return carry + edges->tail;
    double result = operands->alpha * (carry + edges->head);
    if (operands->beta != 0) result += operands->beta * value_get(operands->y, type, row);
    value_set(operands->y, type, row, result);
    return edges->tail;
}

static void apply(const void *state, const struct operands *operands) {
    const struct merbit_state *s = state;
    run_parts(s->split, s->loop, s, operands);
    double carry = 0;
    for (int part = 0; part < s->split.parts; part++) {
        int32_t row = s->tiles[merbit_first_tile(s, part)].first_row;
        bool ends = row < s->tiles[merbit_first_tile(s, part + 1)].first_row;
        carry = merbit_join(&s->edges[part], carry, ends ? row : -1, s->type, operands);
    }
}

const struct kernel kernel_merbit = {
    .name = "merbit", .can_be_live = true, .estimate = estimate, .build = build, .apply = apply};
