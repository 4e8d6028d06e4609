/* Counts the work of a product, with the caches taken to hold the most recently used rows of X. */
#include <math.h>
#include <string.h>

#include "core/numeric.h"
#include "kernel/lanes/count.h"
#include "select/model/physical.h"
#include "select/spmm/cost_model.h"
#include "spmm/direct.h"
#include "spmm/misses.h"
#include "spmm/sort_runs.h"

/* A threshold near 100 would shut out even the full tiles of fewer rows. */
enum { LEAST_DENSITY = 30, MOST_DENSITY = 75, GPU_DENSITY = 25 };

struct shape {
    double passes, vectors, lines; /* over a whole row of X */
    double row_bytes;              /* in one pass */
};

static struct shape shape_of(const struct csr *a, const struct kernel_setup *setup) {
    double vectors = (double)divide_up(setup->problem.columns, LANES),
           size = (double)value_size(a->type);
    return (struct shape){(double)divide_up(setup->problem.columns, spmm_width(setup)), vectors,
                          vectors * LANES * size / LINE_BYTES, spmm_width(setup) * size};
}

/* The reuses of X that miss a cache. In a block that fits it, only a band's first can. */
static double misses(const struct locality_profile *s, const struct tile_statistics *c,
                     struct shape shape, double cache_bytes) {
    double rows = cache_bytes / shape.row_bytes;
    double most = c->block && c->block <= rows ? c->band_columns : c->indices;
    return fmin(((double)s->a->nnz - s->first_uses) * profile_share_beyond(s, rows),
                fmax(most - s->first_uses, 0));
}

static void count_x(const struct locality_profile *s, const struct candidate *c,
                    const struct tile_statistics *tiles, double evicted, double *work) {
    const struct machine *m = c->machine;
    struct shape shape = shape_of(s->a, &c->setup);
    bool prefetches = c->setup.parameters[SPMM_PREFETCH], copies = spmm_copies_x(&c->setup);
    double copied = copies ? s->a->cols * shape.lines : 0;
    double fresh = copies ? share_evicted(m, s->a->cols * shape.row_bytes) : evicted;
    double past_l2 = misses(s, tiles, shape, (double)m->l2_bytes / 2) + s->first_uses;
    double past_l3 = misses(s, tiles, shape, (double)m->l3_bytes / 2) + fresh * s->first_uses;
    work[WORK_LINES_PAST_L1] = shape.lines * misses(s, tiles, shape, 0.75 * (double)m->l1_bytes);
    work[WORK_LINES_PAST_L2] = shape.lines * past_l2;
    work[WORK_LINES_PAST_SHARE_OF_L3] =
        shape.lines * misses(s, tiles, shape, (double)m->l3_bytes / 8);
    work[WORK_LINES_PAST_L3] = shape.lines * past_l3;
    work[WORK_JUMPS_PAST_L2] = prefetches ? 0 : shape.passes * s->x_jumps * past_l2;
    work[prefetches ? WORK_PREFETCHED_JUMPS_PAST_L3 : WORK_JUMPS_PAST_L3] =
        shape.passes * s->x_jumps * past_l3;
    bool is_listed =
        tiles->staged_rows < s->a->rows / 2.0 &&
        past_l2 <= fmin(tiles->indices / ENTRIES_PER_MISS, 1.0 * MISSES_PER_ROW * s->a->rows);
    work[WORK_PREFETCHES] = prefetches ? shape.lines * (is_listed ? past_l2 : tiles->indices) : 0;
    work[WORK_AWAITED_LINES_PAST_L1] = prefetches && !is_listed ? 0 : work[WORK_LINES_PAST_L1];
    work[WORK_AWAITED_LINES_PAST_L2] = prefetches ? 0 : work[WORK_LINES_PAST_L2];
    work[WORK_COPIED_LINES] = copied;
    work[WORK_COPIED_LINES_PAST_L3] = copied * (evicted + fresh);
}

static void count_y(const struct locality_profile *s, const struct candidate *c, double evicted,
                    double *work) {
    struct shape shape = shape_of(s->a, &c->setup);
    double rows = s->a->rows,
           jumps = c->vectors == LARTUNE_VECTORS_ORIGINAL ? rows * s->y_jumps : 0;
    bool streams = c->setup.parameters[SPMM_STREAM];
    work[streams ? WORK_Y_LINES_STREAMED : WORK_Y_LINES] = rows * shape.lines;
    work[WORK_Y_LINES_PAST_L3] = streams ? 0 : rows * shape.lines * evicted;
    work[WORK_Y_JUMPS] = streams ? 0 : jumps * shape.passes * evicted;
    if (c->setup.problem.layout != LARTUNE_COLUMN_MAJOR) return;
    work[WORK_TRANSPOSED_LINES] = (rows + s->a->cols) * shape.lines;
    work[WORK_SCATTERED_ELEMENTS] = jumps * (double)c->setup.problem.columns * (1 + 3 * evicted);
}

/* The factors are those of vectors, so a scalar operation counts as a share of one. Each use of X
 * that jumps takes a line for each column. */
static void count_direct(const struct locality_profile *s, const struct tile_statistics *tiles,
                         const struct candidate *c, double evicted, double *work) {
    const double SCALAR_SHARE = 0.15;
    const struct csr *a = s->a;
    struct shape shape = shape_of(a, &c->setup);
    double size = (double)value_size(a->type), columns = c->setup.problem.columns;
    double spread = 1 + (LINE_BYTES / size - 1) * s->x_jumps;
    shape.passes = ceil(columns / DIRECT_COLUMNS);
    shape.row_bytes = DIRECT_COLUMNS * size * spread;
    work[WORK_ENTRIES] = shape.passes * (double)a->nnz;
    work[WORK_ENTRY_VECTORS] = SCALAR_SHARE * columns * (double)csr_steps(a);
    work[WORK_RUNS] = shape.passes * a->rows;
    work[WORK_UNEVEN_RUNS] = work[WORK_RUNS] * s->uneven;
    work[WORK_LINES_PAST_L2] = work[WORK_AWAITED_LINES_PAST_L2] =
        shape.lines * spread *
        (misses(s, tiles, shape, (double)c->machine->l2_bytes / 2) + s->first_uses);
    work[WORK_LINES_PAST_L3] = shape.lines * evicted * s->first_uses;
    work[WORK_Y_LINES] = shape.lines * a->rows;
    work[WORK_Y_LINES_PAST_L3] = work[WORK_Y_LINES] * evicted;
}

/* The share of a CPU's uneven runs that are still uneven when sorted. */
static double share_unsorted(const struct candidate *c, struct shape shape) {
    const double LEFT = 0.25;
    return !c->setup.live && shape.row_bytes <= MOST_SORTED_ROW_BYTES ? LEFT : 1;
}

static void price_work(const struct machine *machine, double *work) {
    double prices[WORK_KINDS];
    spmm_unit_prices(machine, prices);
    for (int kind = 0; kind < WORK_KINDS; kind++) work[kind] *= prices[kind];
}

bool count_work(struct locality_profile *s, struct candidate *c, double *work) {
    struct tile_statistics tiles;
    if (!profile_tiles(s, &c->setup, &tiles)) return false;
    const struct csr *a = s->a;
    struct shape shape = shape_of(a, &c->setup);
    double size = (double)value_size(a->type), entries = tiles.indices - tiles.tile_columns;
    double entry_bytes = 4 * tiles.indices + size * tiles.values;
    double own_bytes = 8 * tiles.runs + (c->reordered->old_index ? 8.0 : 4.0) * a->rows;
    double evicted =
        share_evicted(c->machine, entry_bytes + own_bytes +
                                      ((double)a->rows + a->cols) * shape.lines * LINE_BYTES);
    c->bytes = own_bytes + (c->setup.live ? 0 : entry_bytes);
    for (int kind = 0; kind < WORK_KINDS; kind++) work[kind] = 0;
    if (c->machine->target == LARTUNE_TARGET_CPU && c->index == SPMM_DIRECT_INDEX) {
        count_direct(s, &tiles, c, evicted, work);
        price_work(c->machine, work);
        return true;
    }
    if (spmm_copies_x(&c->setup)) c->bytes += a->cols * shape.row_bytes;
    work[WORK_ENTRIES] = shape.passes * entries;
    work[WORK_ENTRY_VECTORS] = shape.vectors * entries;
    work[WORK_TILE_COLUMNS] = shape.passes * tiles.tile_columns;
    work[WORK_TILE_COLUMN_VECTORS] = shape.vectors * tiles.tile_columns;
    work[WORK_TILE_VALUE_VECTORS] = shape.vectors * (tiles.values - entries);
    work[WORK_RUNS] = shape.passes * (a->rows + tiles.runs);
    work[WORK_UNEVEN_RUNS] =
        shape.passes * (a->rows * s->uneven * share_unsorted(c, shape) + tiles.runs);
    work[WORK_STAGED_VECTORS] = shape.vectors * (2 * tiles.staged_rows + tiles.runs);
    work[WORK_MATRIX_LINES] = shape.passes * (entry_bytes + own_bytes) / LINE_BYTES * evicted;
    count_x(s, c, &tiles, evicted, work);
    count_y(s, c, evicted, work);
    work[WORK_PASSES] = shape.passes * (1 + spmm_copies_x(&c->setup));
    price_work(c->machine, work);
    return true;
}

struct demand cost_model_demand(const struct cost_model *costs, const double *work) {
    struct demand d = demand_of(spmm_terms, costs->factors, work);
    if (costs->is_additive) {
        d.ns[RESOURCE_CORE] += d.ns[RESOURCE_STREAM];
        d.ns[RESOURCE_STREAM] = 0;
    }
    return d;
}

/* Either engine pays for its loads of X that miss L1, as often as this matrix's do. */
int cost_model_density(const struct cost_model *costs, const struct locality_profile *profile,
                       const struct candidate *c) {
    if (c->machine->target == LARTUNE_TARGET_CUDA) return GPU_DENSITY;
    double ns[WORK_KINDS];
    memcpy(ns, costs->factors, sizeof ns);
    price_work(c->machine, ns);
    struct shape shape = shape_of(profile->a, &c->setup);
    double load =
        shape.lines * (ns[WORK_LINES_PAST_L1] + ns[WORK_AWAITED_LINES_PAST_L1]) *
        profile_share_beyond(profile, 0.75 * (double)c->machine->l1_bytes / shape.row_bytes);
    double entry = shape.passes * ns[WORK_ENTRIES] + shape.vectors * ns[WORK_ENTRY_VECTORS] + load;
    double column = shape.passes * ns[WORK_TILE_COLUMNS] + load +
                    shape.vectors * (ns[WORK_TILE_COLUMN_VECTORS] +
                                     MAX_TILE_HEIGHT * ns[WORK_TILE_VALUE_VECTORS]);
    return (int)fmin(fmax(round(100 * ratio(column, MAX_TILE_HEIGHT * entry)), LEAST_DENSITY),
                     MOST_DENSITY);
}
