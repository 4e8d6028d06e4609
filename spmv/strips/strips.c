#include "spmv/strips/strips.h"

#include <stddef.h>

#include "core/random.h"
#include "kernel/cache.h"
#include "spmv/strips/strips_build.h"

enum { WINDOWS = 32, WINDOW_ROWS = 40, MIRROR_SAMPLES = 32, STEPS_PER_ENTRY = 4 };

/* With more indices than this for each entry, `sliced` gathers as little and pads less. */
static const double MOST_INDEXED = 0.4;

/* In cache an index's gather costs more than its bytes, so more padding pays. */
static void start_scratch(const struct csr *a, const struct kernel_setup *setup,
                          struct strips_scratch *scratch) {
    memset(scratch, 0, offsetof(struct strips_scratch, entry_numbers));
    scratch->index_cost = wants_prefetching(a, setup) ? 8 : 20;
}

static bool seems_symmetric(const struct csr *a) {
    uint64_t seed = 1;
    if (a->rows != a->cols || a->nnz == 0) return false;
    for (int i = 0; i < MIRROR_SAMPLES; i++) {
        int64_t k = random_below(&seed, a->nnz);
        if (csr_row_length(a, a->indices[k]) <= LONGEST_MIRROR_SEARCH &&
            csr_find_mirror(a, csr_row_of_entry(a, k), k) < 0)
            return false;
    }
    return true;
}

/* With pairs it is one part a worker, since a pair that spans two parts is stored twice. */
static struct split split_for(const struct csr *a, const struct kernel_setup *setup, bool pairs) {
    struct split split = split_work(csr_steps(a), setup->threads);
    return pairs ? (struct split){split.workers, split.workers} : split;
}

static struct strips_part part_of(const struct csr *a, int64_t part, int parts) {
    return (struct strips_part){.first_row = csr_row_at_step(a, csr_steps(a) * part / parts),
                                .last_row = csr_row_at_step(a, csr_steps(a) * (part + 1) / parts)};
}

/* Tallies the strips around a row, and returns their steps. The window's ends may break nodes up,
 * so the strips there are left out, unless they hold that row. */
static int64_t sample_window(const struct csr *a, const struct strips_part *part, int32_t row,
                             struct strips_scratch *scratch, struct strips_tally *tally) {
    struct row_note notes[WINDOW_ROWS];
    int32_t first = (int32_t)max64(part->first_row, row - WINDOW_ROWS / 2);
    int32_t count = (int32_t)min64(WINDOW_ROWS, part->last_row - first);
    int64_t steps = 0;
    strips_cut(a, part, first, count, notes, scratch);
    for (int32_t start = first, end = 0; start < first + count; start = end) {
        end = start + notes[start - first].height;
        if ((start == first || end == first + count) && !is_between(row, start, end)) continue;
        strips_write(a, part, start, notes + (start - first), scratch, tally);
        steps += a->offsets[end] - a->offsets[start] + end - start;
    }
    return steps;
}

static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    SCOPED_POOL(pool);
    struct strips_scratch *scratch = pool_take(&pool, 1, sizeof *scratch);
    if (!scratch) return (struct kernel_estimate){.unsuited = true};
    start_scratch(a, setup, scratch);
    const bool pairs = seems_symmetric(a);
    const int parts = split_for(a, setup, pairs).parts;
    const int64_t windows =
        min64(sample_count(setup, WINDOWS, STEPS_PER_ENTRY * steps_in_rows(a, WINDOW_ROWS)),
              divide_up(a->rows, WINDOW_ROWS));
    struct kernel_estimate e = {0};
    for (int64_t i = 0; i < windows; i++) {
        int64_t step = csr_steps(a) * (2 * i + 1) / (2 * windows);
        int32_t row = csr_row_at_step(a, step);
        struct strips_part part = part_of(a, ((step + 1) * parts - 1) / csr_steps(a), parts);
        struct strips_tally t = {0};
        part.is_symmetric = pairs;
        part.last_row = (int32_t)max64(part.last_row, row + 1);
        double steps = (double)sample_window(a, &part, row, scratch, &t);
        double scale = (double)csr_steps(a) / (double)windows / steps;
        e.stored_bytes += scale * (double)t.bytes;
        e.indexed += scale * (double)t.indices;
        e.contiguous += scale * (double)(t.cells + t.mirrored_cells);
        e.pieces += scale * (double)t.strips;
    }
    e.moved_bytes = e.stored_bytes + vector_bytes(a);
    e.unsuited = e.indexed >= MOST_INDEXED * (double)a->nnz ||
                 e.stored_bytes > (double)most_strip_bytes(a->nnz, (int64_t)value_size(a->type));
    e.stored_bytes += a->rows * (double)value_size(a->type);
    return e;
}

struct encoding {
    const struct csr *a;
    const struct kernel_setup *setup;
    struct strips_part *parts;
    struct match *matches;            /* rows; NULL unless the matrix seems symmetric */
    struct row_note *notes;           /* rows */
    struct strips_scratch *scratches; /* workers */
};

static void encode_part(const void *state, const struct operands *unused, int index, int worker) {
    (void)unused;
    const struct encoding *e = state;
    struct strips_part part = e->parts[index];
    struct strips_scratch *scratch = &e->scratches[worker];
    struct strips_tally tally = {0};
    start_scratch(e->a, e->setup, scratch);
    part.is_symmetric = e->matches && strips_is_symmetric(e->a, &part, e->matches);
    strips_cut(e->a, &part, part.first_row, part.last_row - part.first_row,
               e->notes + part.first_row, scratch);
    for (int32_t row = part.first_row; row < part.last_row; row += e->notes[row].height)
        strips_write(e->a, &part, row, e->notes + row, scratch, &tally);
    part.bytes = tally.bytes;
    e->parts[index] = part;
}

/* The room for all that precedes a part, in whole lines. A strip's writer may spill one tile. */
static int64_t room_before(const struct csr *a, int32_t row, int part) {
    enum { LINE = 64, SPILL = sizeof(double) * TILE_WIDTH * STRIP_HEIGHT };
    int64_t bytes = most_strip_bytes(a->offsets[row], (int64_t)value_size(a->type)) +
                    (int64_t)ROW_ROOM * row + (int64_t)part * (SPILL + LINE);
    return bytes / LINE * LINE;
}

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    SCOPED_POOL(scratch);
    const bool pairs = seems_symmetric(a);
    const struct split split = split_for(a, setup, pairs);
    int64_t unused = room_before(a, a->rows, split.parts);
    char *strips = pool_take(pool, unused, 1);
    struct strips_state s = {.parallel = {split, LOOP_FOR(strips_loop, a->type, setup->isa)},
                             .parts = pool_take(pool, split.parts, sizeof *s.parts),
                             .sums = pool_take(pool, a->rows, value_size(a->type))};
    struct encoding e = {.a = a,
                         .setup = setup,
                         .parts = s.parts,
                         .matches = pairs ? pool_take(&scratch, a->rows, sizeof *e.matches) : NULL,
                         .notes = pool_take(&scratch, a->rows, sizeof *e.notes),
                         .scratches = pool_take(&scratch, split.workers, sizeof *e.scratches)};
    if (pool->failed || scratch.failed) return NULL;
    for (int part = 0; part < split.parts; part++) {
        s.parts[part] = part_of(a, part, split.parts);
        s.parts[part].strips = strips + room_before(a, s.parts[part].first_row, part);
    }
    run_parts(split, encode_part, &e, NULL);
    for (int part = 0; part < split.parts; part++) unused -= s.parts[part].bytes;
    pool_leave_unused(pool, unused);
    return pool_copy(pool, &s, 1, sizeof s);
}

const struct kernel kernel_strips = {
    .name = "strips",
    .rebuilds_cheaply = true,
    .parameter_names = {"cache_kib"},
    .suggest = suggest_cache,
    .estimate = estimate,
    .build = build,
    .apply = run_loop,
};
