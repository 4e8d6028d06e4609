/* Orders a mesh's nodes part by part. Each part grows breadth first from one node, so it is
 * compact and holds both ends of most of its edges. */
#include "core/numeric.h"
#include "spmv/blocks/blocks.h"
#include "spmv/blocks/blocks_source.h"

enum { NODES_AHEAD = 8 };

struct search {
    struct source source;
    int32_t side;
    int32_t *queue; /* first rows: of the nodes that are taken, and then of those reached */
    int32_t head, tail, seed;
    bool *is_reached;
};

static void reach(struct search *s, int32_t node) {
    s->queue[s->tail] = node * s->side; /* a branch here could not be predicted */
    s->tail += !s->is_reached[node];
    s->is_reached[node] = true;
}

/* Takes one more node, and returns its units. */
static int64_t take_node(struct search *s) {
    const struct csr *units = &s->source.units;
    while (s->head == s->tail) reach(s, s->seed++);
    if (s->tail - s->head > 2 * NODES_AHEAD) {
        const int32_t *next = s->queue + s->head + NODES_AHEAD;
        const int32_t *indices = units->indices + units_before(&s->source, *next, s->side);
        __builtin_prefetch(units->offsets + next[NODES_AHEAD] / s->source.unit);
        for (uintptr_t byte = 0; byte < 256; byte += 64)
            __builtin_prefetch((const void *)((uintptr_t)indices + byte));
    }
    int32_t row = s->queue[s->head++];
    struct source_row from = source_row(&s->source, row, s->side, 0);
    for (int64_t b = 0; b < from.length; b++) reach(s, block_column(&from, b) / s->side);
    return units_before(&s->source, row + s->side, s->side) -
           units_before(&s->source, row, s->side);
}

/* Forgets all the nodes that are only reached, but for one. */
static void start_afresh(struct search *s) {
    while (s->tail > s->head + 1) s->is_reached[s->queue[--s->tail] / s->side] = false;
}

bool blocks_order(const struct csr *a, struct blocks_state *s, int64_t *first_units,
                  struct pool *pool) {
    SCOPED_POOL(scratch);
    const int32_t side = s->side, nodes = a->rows / side, parts = s->parallel.split.parts;
    struct search search = {.source = source_of(a),
                            .side = side,
                            .queue = s->old_rows = pool_take(pool, nodes + 1L, sizeof(int32_t)),
                            .is_reached = pool_take_zeroed(&scratch, nodes + 1L, sizeof(bool))};
    if (pool->failed || scratch.failed) return false;
    const int64_t steps = csr_steps(&search.source.units), node_steps = side / search.source.unit;
    search.is_reached[nodes] = true;
    for (int64_t part = 0, units = 0; part < parts; part++, start_afresh(&search)) {
        s->first_row[part] = search.head * side;
        first_units[part] = units;
        while (search.head < nodes &&
               (units + search.head * node_steps) * parts < steps * (part + 1))
            units += take_node(&search);
    }
    s->first_row[parts] = a->rows;
    first_units[parts] = search.source.units.nnz;
    s->old_rows[nodes] = nodes * side;
    return true;
}
