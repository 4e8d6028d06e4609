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

static struct blocks_sample sample(const struct csr *a, const struct kernel_setup *setup) {
    int side = csr_blocks(a) ? csr_blocks(a)->side : setup->parameters[SIDE];
    return blocks_sample(a, side, split_for(a, setup).parts,
                         sample_count(setup, SAMPLES, STEPS_PER_SAMPLE));
}

static bool accepts(const struct csr *a, const struct kernel_setup *setup) {
    (void)a;
    int side = setup->parameters[SIDE];
    return side == 0 || (side >= BLOCKS_MIN_SIDE && side <= BLOCKS_MAX_SIDE) ||
           fail("a block's side must be from %d to %d", BLOCKS_MIN_SIDE, BLOCKS_MAX_SIDE);
}

static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    struct blocks_sample found = sample(a, setup);
    double sums = found.paired > 0 ? a->rows * (double)value_size(a->type) : 0;
    double blocked = found.blocked * (double)a->nnz;
    return (struct kernel_estimate){.stored_bytes = found.bytes + sums,
                                    .moved_bytes = found.bytes + sums + vector_bytes(a),
                                    .unsuited = found.blocked < 0.75,
                                    .indexed = (double)a->nnz - blocked,
                                    .contiguous = blocked,
                                    .pieces = blocked / (found.side * found.side)};
}

struct encoding {
    const struct csr *a;
    const struct blocks_state *s;
    struct node *nodes;
    int32_t *queue;
};

static void encode_part(const void *state, const struct operands *unused, int part, int worker) {
    (void)unused, (void)worker;
    const struct encoding *e = state;
    blocks_encode(e->a, e->s, part, e->nodes, e->queue);
}

/* Cuts the rows between nodes, and gives each part room for plain rows. Returns all the room. */
static struct blocks_cursor lay_out_parts(const struct csr *a, struct blocks_state *s) {
    const struct source source = source_of(a);
    for (int64_t part = 0, parts = s->parallel.split.parts;; part++) {
        int32_t row = s->first_row[part] * source.unit;
        s->first_row[part] = row -= part < parts ? row % s->side : 0;
        int64_t units = units_before(&source, row, s->side);
        struct blocks_cursor start = {row / source.unit, units + part * BLOCKS_COLUMNS_AHEAD,
                                      units * source.unit * source.unit +
                                          part * BLOCKS_SPARE_VALUES};
        if (part == parts) return start;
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

/* A grid's neighbours, or those of a mesh in a banded order, are nearer than this. */
static bool is_badly_numbered(const struct csr *a, struct blocks_sample found,
                              const struct kernel_setup *setup) {
    enum { BANDS = 32 };
    return a->rows == a->cols && outgrows_cache(4L * a->rows, a->type, setup) &&
           found.distance * BANDS > a->rows;
}

static void *build(const struct csr *given, const struct kernel_setup *setup, struct pool *pool) {
    SCOPED_POOL(scratch);
    struct csr matrix = *given, *a = &matrix;
    if (source_of(a).unit > BLOCKS_MAX_SIDE && !csr_expand(a, &scratch)) return NULL;
    const struct source source = source_of(a);
    struct split split = split_for(a, setup);
    struct blocks_sample found = sample(a, setup);
    size_t size = value_size(a->type);
    struct blocks_state s = {
        .parallel = {split, LOOP_FOR(blocks_loop, a->type, setup->isa)},
        .side = found.side,
        .has_pairs = found.paired > 0,
        .is_breadth_first = is_badly_numbered(a, found, setup),
        .first_row = split_rows(&source.units, split.parts, pool),
        .starts = pool_take(pool, split.parts, sizeof *s.starts),
        .ends = pool_take(pool, split.parts, sizeof *s.ends),
        .sums = found.paired > 0 ? pool_take(pool, a->rows, size) : NULL,
    };
    struct encoding e = {.a = a, .s = &s};
    if (s.has_pairs || s.is_breadth_first) {
        e.nodes = pool_take(&scratch, divide_up(a->rows, s.side), sizeof *e.nodes);
        e.queue = pool_take(&scratch, divide_up(a->rows, s.side) + split.parts, sizeof *e.queue);
    }
    if (pool->failed || scratch.failed) return NULL;
    struct blocks_cursor room = lay_out_parts(a, &s);
    s.rows = pool_take(pool, room.row, sizeof *s.rows);
    s.columns = pool_take(pool, room.column, sizeof *s.columns);
    s.values = pool_take(pool, room.value, size);
    if (pool->failed) return NULL;
    run_parts(split, encode_part, &e, NULL);
    s.prefetches = outgrows_cache(leave_unused(&s, room, size, pool), a->type, setup);
    return pool_copy(pool, &s, 1, sizeof s);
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
    .apply = run_loop,
};
