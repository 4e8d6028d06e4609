#include "spmm/bands.h"

#include <string.h>

#include "core/error.h"
#include "core/numeric.h"
#include "core/team.h"
#include "kernel/lanes/count.h"
#include "spmm/misses.h"
#include "spmm/sort_runs.h"
#include "spmm/split.h"

enum {
    LEAST_BAND_ROWS = 32,
    BAND_BYTES = 16 << 10, /* of Y. Narrow rows need many, to be sorted and to repay its start */
    COLUMN_MAJOR_BAND_ROWS = 128, /* for whole cache lines of each column of Y */
    STAGE_BYTES = 128 << 10,      /* a part of any recent core's L2 */
    LEAST_BANDS = 8,              /* for each thread */
    ROW_WORK = 3,                 /* in entries */
    STEPS_PER_PART = 10000,       /* some microseconds */
    MOST_PARTS_EACH = 32,
    BLOCKED_PARTS_EACH = 4, /* a block pays only in a tall band */
};

int32_t bands_rows(const struct csr *a, const struct kernel_setup *setup) {
    int64_t rows =
        setup->problem.layout == LARTUNE_COLUMN_MAJOR ? COLUMN_MAJOR_BAND_ROWS : LEAST_BAND_ROWS;
    bool is_staged = setup->parameters[SPMM_BLOCK] || setup->parameters[SPMM_DENSITY];
    int64_t fitting =
        (is_staged ? STAGE_BYTES : BAND_BYTES) / (spmm_width(setup) * (int64_t)value_size(a->type));
    int64_t shared = a->rows / ((int64_t)LEAST_BANDS * setup->threads);
    return (int32_t)(max64(1, min64(min64(fitting, shared), MAX_BAND_ROWS) / rows) * rows);
}

/* Equal shares take unequal time, so each worker gets several parts, which others may take. */
static struct split split_product(const struct csr *a, const struct kernel_setup *setup) {
    int64_t steps = csr_steps(a) * (spmm_width(setup) / LANES + 1);
    struct split split = split_work(steps, setup->threads);
    int64_t each = min64(steps / split.workers / STEPS_PER_PART, MOST_PARTS_EACH);
    if (setup->parameters[SPMM_BLOCK]) each = min64(each, BLOCKED_PARTS_EACH);
    split.parts = split.workers * (split.workers > 1 ? (int)max64(each, 1) : 1);
    return split;
}

/* A band ends early where a part's share of the work does. Returns the count, and unless `bands` is
 * NULL sets their first rows. */
static int32_t cut_bands(const struct csr *a, const struct kernel_setup *setup, int parts,
                         struct band *bands) {
    const int64_t most_rows = bands_rows(a, setup);
    const int64_t share = divide_up(a->nnz + (int64_t)ROW_WORK * a->rows, parts);
    const int step = setup->parameters[SPMM_DENSITY] ? MAX_TILE_HEIGHT : 1;
    int64_t rows = 0, work = 0, due = share;
    int32_t count = 0;
    for (int32_t i = 0; i < a->rows; i++) {
        work += csr_row_length(a, row_in_order(setup->row_order, i)) + ROW_WORK;
        bool is_due = work >= due && (rows + 1) % step == 0;
        if (++rows < most_rows && !is_due && i + 1 < a->rows) continue;
        if (is_due) due = (work / share + 1) * share;
        rows = 0;
        if (bands) bands[count + 1].first_row = i + 1;
        count++;
    }
    return count;
}

/* Without `streams` it counts each band, in the start of the next. */
static bool lay_out(const struct csr *a, const struct kernel_setup *setup,
                    const struct bands_state *s, const struct streams *streams) {
    bool ok = true;
#pragma omp parallel num_threads(team_size(s->split.workers)) reduction(&& : ok)
    {
        struct splitter splitter = splitter_new(a, setup);
        struct run_sorter sorter = {0};
#pragma omp for schedule(dynamic, 1 + s->band_count / 64 / s->split.workers)
        for (int32_t b = 0; b < s->band_count; b++) {
            struct band *band = &s->bands[b];
            struct cursor at = streams ? band->start : (struct cursor){0};
            ok = ok && split_band(&splitter, band->first_row, rows_in(band), &at, streams);
            if (!streams) band[1].start = at;
            if (streams) ok = ok && sort_runs(&sorter, s, band);
        }
        pool_release(&sorter.pool);
        pool_release(&splitter.pool);
    }
    /* A worker's own message stays on its thread. */
    return ok ||
           fail_as(LARTUNE_OUT_OF_MEMORY, "out of memory while cutting the matrix into tiles");
}

static int64_t work_before(const struct band *band) {
    return (band->start.index + band->start.value) / 2 + band->start.run +
           (int64_t)ROW_WORK * band->first_row;
}

static void add_up_bands(const struct bands_state *s) {
    for (struct band *b = s->bands; b < s->bands + s->band_count; b++)
        b[1].start =
            (struct cursor){b->start.index + b[1].start.index, b->start.value + b[1].start.value,
                            b->start.segment + b[1].start.segment, b->start.run + b[1].start.run};
    double total = (double)work_before(&s->bands[s->band_count]);
    for (int32_t part = 0, b = 0; part < s->split.parts; part++) {
        while (b < s->band_count &&
               (double)(work_before(&s->bands[b]) + work_before(&s->bands[b + 1])) / 2 <
                   total * part / s->split.parts)
            b++;
        s->first_band[part] = b;
    }
    s->first_band[s->split.parts] = s->band_count;
}

static void scale_indices(const void *state, const struct operands *unused, int part, int worker) {
    (void)unused, (void)worker;
    const struct bands_state *s = state;
    const int64_t end = s->bands[s->first_band[part + 1]].start.index;
    const int scale = s->index_scale;
    for (int64_t k = s->bands[s->first_band[part]].start.index; k < end; k++)
        s->streams.indices[k] *= scale;
}

static bool has_one_value(const struct csr *a) {
    const size_t size = value_size(a->type);
    return a->nnz > 0 &&
           memcmp(a->values, (const char *)a->values + size, (a->nnz - 1) * size) == 0;
}

static bool fill_streams(const struct csr *a, const struct kernel_setup *setup,
                         struct bands_state *s, struct pool *pool) {
    if (!lay_out(a, setup, s, NULL)) return false;
    add_up_bands(s);
    struct cursor end = s->bands[s->band_count].start;
    s->streams = (struct streams){
        .indices =
            setup->live ? (int32_t *)a->indices : pool_take(pool, end.index, sizeof(int32_t)),
        .values = setup->live
                      ? (void *)a->values
                      : list_values(setup, pool_take(pool, end.value, s->value_bytes), end.value),
        .segments = pool_take(pool, end.segment, sizeof(struct segment)),
        .run_places = pool_take(pool, end.run, sizeof(int32_t)),
        .run_lengths = pool_take(pool, end.run, sizeof(int32_t)),
        .lengths = pool_take(pool, a->rows, sizeof(int32_t))};
    if (last_pass_wants_sorting(a, setup))
        s->streams.places = pool_take(pool, a->rows, sizeof(int32_t));
    if (pool->failed || !lay_out(a, setup, s, &s->streams)) return false;
    if (s->index_scale > 1) run_parts(s->split, scale_indices, s, NULL);
    return !s->prefetch_lines || list_misses(s, pool);
}

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    int64_t band_rows = bands_rows(a, setup);
    int width = spmm_width(setup);
    struct bands_state s = {
        .split = split_product(a, setup),
        .multiply = width > LANES ? WIDE_LOOP_FOR(bands_loop, a->type, setup->isa)
                                  : LOOP_FOR(bands_loop, a->type, setup->isa),
        .pack = LOOP_FOR(panel_loop, a->type, setup->isa),
        .rows = a->rows,
        .cols = a->cols,
        .layout = setup->problem.layout,
        .value_bytes = value_size(a->type),
        .width = width,
        .prefetch_lines = setup->parameters[SPMM_PREFETCH],
        .streams_y = setup->parameters[SPMM_STREAM],
        .stage_bytes =
            band_rows * divide_up(width, MOST_WIDE_LANES) * MOST_WIDE_LANES * value_size(a->type),
    };
    s.has_groups = !setup->live && width * s.value_bytes <= NARROW_BYTES;
    s.index_scale = s.has_groups && a->cols <= INT32_MAX / LANES ? (int)s.value_bytes : 1;
    s.is_uniform = s.has_groups && !setup->stored && has_one_value(a);
    s.band_count = cut_bands(a, setup, s.split.parts, NULL);
    s.bands = pool_take_zeroed(pool, s.band_count + 1L, sizeof *s.bands);
    s.first_band = pool_take(pool, s.split.parts + 1L, sizeof *s.first_band);
    s.stages = pool_take(pool, s.split.workers, s.stage_bytes);
    if (setup->scatters_y) s.y_rows = pool_copy(pool, setup->row_order, a->rows, sizeof *s.y_rows);
    if (spmm_copies_x(setup)) s.panel = pool_take(pool, a->cols, width * s.value_bytes);
    if (pool->failed) return NULL;
    cut_bands(a, setup, s.split.parts, s.bands);
    return fill_streams(a, setup, &s, pool) ? pool_copy(pool, &s, 1, sizeof s) : NULL;
}

static void apply(const void *state, const struct operands *operands) {
    const struct bands_state *s = state;
    bool by_columns = s->layout == LARTUNE_COLUMN_MAJOR;
    for (int64_t first = 0; first < operands->columns && s->rows > 0; first += s->width) {
        struct operands pass = *operands;
        pass.columns = min64(s->width, operands->columns - first);
        pass.x = (const char *)pass.x + first * (by_columns ? pass.x_stride : 1) * s->value_bytes;
        pass.y = (char *)pass.y + first * (by_columns ? pass.y_stride : 1) * s->value_bytes;
        if (s->panel) {
            run_parts(s->split, s->pack, s, &pass);
            pass.x = s->panel;
            pass.x_stride = divide_up(pass.columns, LANES) * LANES;
        }
        run_parts(s->split, s->multiply, s, &pass);
    }
}

const struct kernel spmm_csr = {
    .name = "csr",
    .can_be_live = true,
    .parameter_names = {"panel", "prefetch", "stream"},
    .accepts = spmm_accepts,
    .build = build,
    .apply = apply,
};

const struct kernel spmm_tiled = {
    .name = "tiled",
    .parameter_names = {"panel", "prefetch", "stream", "density", "block"},
    .accepts = spmm_accepts,
    .build = build,
    .apply = apply,
};
