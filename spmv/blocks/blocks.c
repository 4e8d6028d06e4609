#include "spmv/blocks/blocks.h"

#include "core/error.h"
#include "kernel/cache.h"
#include "spmv/blocks/blocks_source.h"

enum { CACHE_KIB, SIDE };
enum { SAMPLES = 256, STEPS_PER_SAMPLE = 256 };

/* One part a worker, since parts share neither pairs nor values. */
static struct split split_for(const struct csr *a, const struct kernel_setup *setup) {
    int workers = split_work(csr_steps(a), setup->threads).workers;
    return (struct split){workers, workers};
}

/* A grid's neighbours, or those of a mesh in a banded order, are nearer than this. */
static bool is_badly_numbered(const struct csr *a, struct blocks_sample found,
                              const struct kernel_setup *setup) {
    enum { BANDS = 32 };
    return outgrows_cache(4L * a->rows, a->type, setup) && found.distance * BANDS > a->rows;
}

/* Whether the pairs that the parts split are worth moving x and y for. */
static bool splits_pairs(const struct csr *a, struct blocks_sample whole, struct blocks_sample cut,
                         const struct kernel_setup *setup) {
    enum { LEAST_NODE_ENTRIES = 100 };
    const double least_kept = 0.8;
    return cut.paired < least_kept * whole.paired && outgrows_cache(2 * a->nnz, a->type, setup) &&
           a->nnz * whole.side >= (int64_t)LEAST_NODE_ENTRIES * a->rows;
}

struct choice {
    struct blocks_sample found;
    bool is_breadth_first, renumbers;
};

/* Pairs need each part's sums to be its own, and so a new order needs new numbers. */
static struct choice choose(const struct csr *a, const struct kernel_setup *setup) {
    int side = csr_blocks(a) ? csr_blocks(a)->side : setup->parameters[SIDE];
    int parts = split_for(a, setup).parts;
    int64_t samples = sample_count(setup, SAMPLES, STEPS_PER_SAMPLE);
    struct blocks_sample whole = blocks_sample(a, side, 1, samples), cut = whole;
    if (parts > 1 && whole.paired > 0) cut = blocks_sample(a, whole.side, parts, samples);
    if (a->rows == a->cols && a->rows <= INT32_MAX / 2 && /* which leaves room to pad */
        (is_badly_numbered(a, whole, setup) || splits_pairs(a, whole, cut, setup)))
        return (struct choice){whole, true, whole.paired > 0};
    return (struct choice){cut, false, false};
}

static int32_t width_for(struct choice c) {
    return c.renumbers && c.found.side == PADDED_SIDE ? PADDED_WIDTH : c.found.side;
}

static bool accepts(const struct csr *a, const struct kernel_setup *setup) {
    (void)a;
    int side = setup->parameters[SIDE];
    return side == 0 || (side >= BLOCKS_MIN_SIDE && side <= BLOCKS_MAX_SIDE) ||
           fail("a block's side must be from %d to %d", BLOCKS_MIN_SIDE, BLOCKS_MAX_SIDE);
}

static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    const struct choice choice = choose(a, setup);
    const struct blocks_sample found = choice.found;
    double nodes = (double)a->rows / found.side, blocked = found.blocked * (double)a->nnz;
    double sums = found.paired > 0 ? nodes * width_for(choice) * (double)value_size(a->type) : 0;
    double bytes = found.bytes + (choice.renumbers ? 2 * (sums + nodes * sizeof(int32_t)) : sums);
    if (!choice.renumbers && found.blocked > 0) {
        double more = fmax(blocks_share_recurring(a, found.side, setup) - found.repeated, 0);
        bytes -= more * (1 - found.paired / 2) * (double)a->nnz * (double)value_size(a->type);
    }
    double moved = choice.renumbers ? 2.0 * a->rows : 0;
    return (struct kernel_estimate){.stored_bytes = bytes,
                                    .moved_bytes = bytes + vector_bytes(a),
                                    .unsuited = found.blocked < 0.75,
                                    .indexed = (double)a->nnz - blocked + moved,
                                    .contiguous = blocked,
                                    .pieces = blocked / (found.side * found.side)};
}

struct encoding {
    const struct csr *a;
    const struct blocks_state *s;
    struct node *nodes;
};

/* From a row's number, or its complement, to its element's. */
static int32_t padded(int32_t row) {
    int32_t sign = row >> 31;
    return ((row ^ sign) + (row ^ sign) / PADDED_SIDE) ^ sign;
}

static void encode_part(const void *state, const struct operands *unused, int part, int worker) {
    (void)unused, (void)worker;
    const struct encoding *e = state;
    const struct blocks_state *s = e->s;
    blocks_encode(e->a, s, part, e->nodes);
    if (s->width == s->side) return;
    for (int64_t i = s->starts[part].row; i < s->ends[part].row; i++)
        s->rows[i].row = padded(s->rows[i].row);
    for (int64_t i = s->starts[part].column; i < s->ends[part].column; i++)
        s->columns[i] = padded(s->columns[i]);
}

/* Cuts the rows between nodes. */
static void cut_in_order(const struct source *source, struct blocks_state *s,
                         int64_t *first_units) {
    for (int64_t part = 0, parts = s->parallel.split.parts; part <= parts; part++) {
        int32_t row = s->first_row[part] * source->unit;
        s->first_row[part] = row -= part < parts ? row % s->side : 0;
        first_units[part] = units_before(source, row, s->side);
    }
}

/* Gives each part room for plain rows. Returns all the room. */
static struct blocks_cursor lay_out_parts(int64_t unit, const int64_t *first_units,
                                          struct blocks_state *s) {
    for (int64_t part = 0;; part++) {
        struct blocks_cursor start = {s->first_row[part] / unit,
                                      first_units[part] + part * BLOCKS_COLUMNS_AHEAD,
                                      first_units[part] * unit * unit + part * BLOCKS_SPARE_VALUES};
        if (part == s->parallel.split.parts) return start;
        s->starts[part] = start;
    }
}

/* Returns the number of values that were stored. */
static int64_t leave_unused(const struct blocks_state *s, struct blocks_cursor room, size_t size,
                            struct pool *pool) {
    struct blocks_cursor used = {0};
    for (int part = 0; part < s->parallel.split.parts; part++) {
        used.row += s->ends[part].row - s->starts[part].row;
        used.column += s->ends[part].column - s->starts[part].column;
        used.value += s->ends[part].value - s->starts[part].value;
    }
    pool_leave_unused(pool, (room.row - used.row) * sizeof *s->rows +
                                (room.column - used.column) * sizeof *s->columns +
                                (room.value - used.value) * size);
    return used.value;
}

/* Takes the plan's own x, and the map that inverts the order. */
static void prepare_moves(const struct csr *a, enum isa isa, struct blocks_state *s,
                          struct pool *pool) {
    const int32_t nodes = a->rows / s->side + 1;
    s->take_x = LOOP_FOR(blocks_take_x, a->type, isa);
    s->put_y = LOOP_FOR(blocks_put_y, a->type, isa);
    s->x = pool_take_zeroed(pool, (size_t)nodes * s->width, value_size(a->type));
    s->new_rows = pool_take(pool, nodes, sizeof *s->new_rows);
    for (int32_t node = 0; s->new_rows && node < nodes; node++)
        s->new_rows[s->old_rows[node] / s->side] = node * s->side;
}

static void *build(const struct csr *given, const struct kernel_setup *setup, struct pool *pool) {
    SCOPED_POOL(scratch);
    struct csr matrix = *given, *a = &matrix;
    if (source_of(a).unit > BLOCKS_MAX_SIDE && !csr_expand(a, &scratch)) return NULL;
    const struct source source = source_of(a);
    const struct split split = split_for(a, setup);
    const struct choice choice = choose(a, setup);
    const size_t size = value_size(a->type), nodes = divide_up(a->rows, choice.found.side);
    struct blocks_state s = {
        .parallel = {split, LOOP_FOR(blocks_loop, a->type, setup->isa)},
        .side = choice.found.side,
        .width = width_for(choice),
        .has_pairs = choice.found.paired > 0,
        .first_row = split_rows(&source.units, split.parts, pool),
        .starts = pool_take(pool, split.parts, sizeof *s.starts),
        .ends = pool_take(pool, split.parts, sizeof *s.ends),
    };
    if (s.has_pairs) s.sums = pool_take(pool, nodes * s.width, size);
    struct encoding e = {a, &s, s.has_pairs ? pool_take(&scratch, nodes, sizeof *e.nodes) : NULL};
    int64_t *first_units = pool_take(&scratch, split.parts + 1L, sizeof *first_units);
    if (pool->failed || scratch.failed) return NULL;
    if (!choice.is_breadth_first)
        cut_in_order(&source, &s, first_units);
    else if (!blocks_order(a, &s, first_units, pool))
        return NULL;
    if (choice.renumbers) prepare_moves(a, setup->isa, &s, pool);
    struct blocks_cursor room = lay_out_parts(source.unit, first_units, &s);
    s.rows = pool_take(pool, room.row, sizeof *s.rows);
    s.columns = pool_take(pool, room.column, sizeof *s.columns);
    s.values = pool_take(pool, room.value, size);
    if (pool->failed) return NULL;
    run_parts(split, encode_part, &e, NULL);
    for (size_t i = 0; s.width > s.side && i < nodes; i++) s.new_rows[i] = padded(s.new_rows[i]);
    s.prefetches = outgrows_cache(leave_unused(&s, room, size, pool), a->type, setup);
    return pool_copy(pool, &s, 1, sizeof s);
}

static void apply(const void *state, const struct operands *operands) {
    const struct blocks_state *s = state;
    if (!s->x) {
        run_loop(s, operands);
        return;
    }
    run_parts(s->parallel.split, s->take_x, s, operands);
    run_loop(s, &(struct operands){.alpha = 1, .x = s->x, .y = s->sums});
    run_parts(s->parallel.split, s->put_y, s, operands);
}

const struct kernel kernel_blocks = {
    .name = "blocks",
    .rebuilds_cheaply = true,
    .reads_blocks = true,
    .parameter_names = {"cache_kib", "side"},
    .suggest = suggest_cache,
    .accepts = accepts,
    .estimate = estimate,
    .build = build,
    .apply = apply,
};
