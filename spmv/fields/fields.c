#include "spmv/fields/fields.h"

#include "core/random.h"
#include "kernel/cache.h"

enum { SAMPLED_ROWS = 128, SAMPLED_PIECES = 32, PIECE_NODES = 8 * FIELDS_LONGEST_RUN };

/* The period of the rows' patterns. A multiple of it fits too, and so must fit clearly better. */
static int choose_side(const struct csr *a) {
    int best = 1, most = 0;
    for (int side = 1; side <= FIELDS_MAX_SIDE && side < a->rows; side++) {
        uint64_t seed = 1;
        int following = 0;
        for (int i = 0; i < SAMPLED_ROWS; i++)
            following += row_follows(a, side + (int32_t)random_below(&seed, a->rows - side), side);
        if (following > most + SAMPLED_ROWS / 8) best = side, most = following;
    }
    return best;
}

/* The streams are written in one pass, so each part ends with a page that is only partly used. */
static struct split split_for(const struct csr *a, const struct kernel_setup *setup) {
    int workers = split_work(csr_steps(a), setup->threads).workers;
    return (struct split){workers, workers};
}

static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    const struct fields_state s = {.side = choose_side(a)};
    struct fields_tally tally = {0};
    int64_t piece = (int64_t)(setup->sampled_steps ? FIELDS_LONGEST_RUN : PIECE_NODES) * s.side;
    int64_t pieces = divide_up(a->rows, piece), entries = 0, rows = 0;
    int64_t samples = sample_count(setup, min64(pieces, SAMPLED_PIECES), steps_in_rows(a, piece));
    for (int64_t i = 0; i < samples; i++) {
        int32_t first = (int32_t)((2 * i + 1) * pieces / (2 * samples) * piece);
        int32_t last = (int32_t)min64(first + piece, a->rows);
        fields_encode(a, &s, first, last, &tally);
        entries += a->offsets[last] - a->offsets[first];
        rows += last - first;
    }
    double size = (double)value_size(a->type);
    double scale = ratio((double)csr_steps(a), (double)(entries + rows));
    double bytes =
        scale * ((double)tally.at.word * sizeof(int32_t) + (double)tally.at.value * size);
    /* With one field and few zeros, `stencil` does the same without copying x. */
    return (struct kernel_estimate){
        .stored_bytes = bytes + split_for(a, setup).workers * size * FIELDS_PLANES_LENGTH,
        .moved_bytes = bytes + vector_bytes(a),
        .unsuited = 3 * tally.in_runs <= 2 * entries || (s.side == 1 && 5 * tally.zeros < entries),
        .indexed = scale * (double)(entries - tally.in_runs),
        .contiguous = scale * (double)(tally.in_runs - tally.zeros)};
}

struct encoding {
    const struct csr *a;
    const struct fields_state *s;
};

static void encode_part(const void *state, const struct operands *unused, int part, int worker) {
    (void)unused, (void)worker;
    const struct encoding *e = state;
    struct fields_tally tally = {.at = e->s->starts[part]};
    fields_encode(e->a, e->s, e->s->first_row[part], e->s->first_row[part + 1], &tally);
    e->s->ends[part] = tally.at;
}

/* A run has fewer words than its rows would have, and overlapping less than doubles its values. */
static struct fields_cursor room_before(const struct csr *a, int32_t row) {
    return (struct fields_cursor){a->offsets[row] + row, 2 * a->offsets[row]};
}

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    struct split split = split_for(a, setup);
    struct fields_cursor room = room_before(a, a->rows);
    size_t size = value_size(a->type);
    struct fields_state s = {
        .parallel = {split, LOOP_FOR(fields_loop, a->type, setup->isa)},
        .side = choose_side(a),
        .streams_y = outgrows_cache(a->rows, a->type, setup),
        .first_row = split_rows(a, split.parts, pool),
        .starts = pool_take(pool, split.parts, sizeof *s.starts),
        .ends = pool_take(pool, split.parts, sizeof *s.ends),
        .words = pool_take(pool, room.word, sizeof *s.words),
        .values = pool_take(pool, room.value, size),
        .planes = pool_take(pool, (size_t)split.workers * FIELDS_PLANES_LENGTH, size),
    };
    if (pool->failed) return NULL;
    for (int part = 0; part < split.parts; part++) {
        s.first_row[part] -= s.first_row[part] % s.side;
        s.starts[part] = room_before(a, s.first_row[part]);
    }
    run_parts(split, encode_part, &(struct encoding){a, &s}, NULL);
    for (int part = 0; part < split.parts; part++) {
        room.word -= s.ends[part].word - s.starts[part].word;
        room.value -= s.ends[part].value - s.starts[part].value;
    }
    pool_leave_unused(pool, room.word * sizeof *s.words + room.value * size);
    return pool_copy(pool, &s, 1, sizeof s);
}

const struct kernel kernel_fields = {
    .name = "fields",
    .rebuilds_cheaply = true,
    .parameter_names = {"cache_kib"},
    .suggest = suggest_cache,
    .estimate = estimate,
    .build = build,
    .apply = run_loop,
};
