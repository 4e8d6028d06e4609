#include "select/spmm/configurations.h"

#include <math.h>
#include <string.h>

#include "core/numeric.h"
#include "kernel/lanes/count.h"
#include "spmm/bands.h"

/* Copying X, or cutting it into blocks, cannot pay with fewer uses of a row than this. */
enum { LEAST_REUSE = 8 };
static const double LEAST_GAIN = 1.02;

/* Where nearby rows share few columns and are short, a survey does not lay any tiles out. */
static bool invites_tiles(const struct locality_profile *s) {
    enum { LONG_ROW = 64 };
    return !s->is_brief || s->tile_density * MAX_TILE_HEIGHT >= 1.75 ||
           s->a->nnz >= (int64_t)LONG_ROW * s->a->rows;
}

bool configurations_allow(const struct configurations *space, struct configuration config) {
    const struct tuning *t = space->tuning;
    const struct tune_request *request = t->request;
    const struct locality_profile *original = t->reordered[ORDERING_NONE_INDEX]->analysis;
    bool may_gain = profile_invites_ordering(original, request->vectors);
    bool is_plain = space->values == LARTUNE_VALUES_LIVE || !invites_tiles(original) ||
                    request->kernel == request_registry(request)->untuned;
    struct configuration bare = {.in_place = config.in_place};
    if (config.in_place > SPMM_DIRECT_INDEX) bare.ordering = config.ordering;
    if (config.in_place && (request->machine.target != LARTUNE_TARGET_CPU ||
                            request->problem.layout != LARTUNE_COLUMN_MAJOR ||
                            memcmp(&config, &bare, sizeof config) != 0))
        return false;
    if (request->machine.target == LARTUNE_TARGET_CUDA &&
        (config.prefetch || config.stream || config.block))
        return false;
    return tuning_wants_ordering(t, config.ordering, space->values, may_gain) &&
           !(is_plain && (config.density || config.block)) &&
           !(config.stream && config.ordering && request->problem.layout == LARTUNE_COLUMN_MAJOR) &&
           config.density >= 0 && config.density < 100;
}

static struct reordered *profiled(struct tuning *t, int ordering) {
    struct reordered *r = tuning_reorder(t, ordering);
    if (r && !r->analysis)
        r->analysis =
            profile_new(t->a, r->old_index, &t->request->machine, t->request->is_brief, &t->pool);
    return r && r->analysis ? r : NULL;
}

/* A block leaves room in its cache for the stage and the entries. */
static void set_parameters(struct candidate *c, struct configuration config,
                           lartune_value_type type) {
    int *p = c->setup.parameters;
    p[SPMM_PANEL] = config.panel;
    p[SPMM_PREFETCH] = config.prefetch;
    p[SPMM_STREAM] = config.stream;
    p[SPMM_DENSITY] = config.density;
    int64_t bytes =
        config.block == BLOCK_IN_L1 ? c->machine->l1_bytes * 5 / 8 : c->machine->l2_bytes * 3 / 8;
    int64_t row_bytes = spmm_width(&c->setup) * (int64_t)value_size(type);
    if (config.block) p[SPMM_BLOCK] = (int)min64(max64(1, bytes / row_bytes), INT32_MAX);
}

struct configured *configurations_add(struct configurations *space, struct configuration config,
                                      int kernel) {
    struct tuning *t = space->tuning;
    const struct reordered *r = profiled(t, config.ordering);
    struct configured *e = r ? pool_take_zeroed(&t->pool, 1, sizeof *e) : NULL;
    struct candidate *c = e ? tuning_new_candidate(t, r, kernel, space->values) : NULL;
    if (!c || !(space->count < MAX_CONFIGURATIONS || fail("there are too many candidates")))
        return NULL;
    c->analysis = e->work;
    e->candidate = c;
    e->config = config;
    e->is_eligible = configurations_allow(space, config) &&
                     (!t->request->kernel || t->request->kernel == c->kernel);
    return space->all[space->count++] = e;
}

static struct configured *enter(struct configurations *space, struct configuration config,
                                int kernel) {
    struct tuning *t = space->tuning;
    struct configured *e = configurations_add(space, config, kernel);
    if (!e) return NULL;
    struct candidate *c = e->candidate;
    set_parameters(c, config, t->a->type);
    return count_work(c->reordered->analysis, c, e->work) && t->predictor->predict(t, c) ? e : NULL;
}

struct configured *configurations_find(struct configurations *space, struct configuration config) {
    bool is_tiled = config.density || config.block ||
                    space->tuning->request->kernel ==
                        request_registry(space->tuning->request)->kernels[SPMM_TILED_INDEX];
    int kernel = config.in_place ? config.in_place : is_tiled;
    for (int i = 0; i < space->count; i++)
        if (memcmp(&space->all[i]->config, &config, sizeof config) == 0 &&
            space->all[i]->candidate->index == kernel)
            return space->all[i];
    return enter(space, config, kernel);
}

bool configurations_density(struct configurations *space, struct configuration config,
                            int *density) {
    config.density = 0;
    const struct configured *e = configurations_find(space, config);
    if (e)
        *density = cost_model_density(space->tuning->predictor->model,
                                      e->candidate->reordered->analysis, e->candidate);
    return e != NULL;
}

static bool enter_switches(struct configurations *space, struct configuration config) {
    int density = 0;
    if (!configurations_allow(space, config)) return true;
    if (!configurations_density(space, config, &density)) return false;
    for (int switches = 0; switches < 8; switches++) {
        config.prefetch = switches & 1 ? PREFETCH_LINES_TRIED : 0;
        config.stream = switches >> 1 & 1;
        config.density = switches & 4 ? density : 0;
        if (configurations_allow(space, config) && !configurations_find(space, config))
            return false;
    }
    return true;
}

struct configurations *configurations_open(struct tuning *tuning, lartune_values values) {
    const struct csr *a = tuning->a;
    const struct tune_request *request = tuning->request;
    bool may_copy =
        request->problem.layout == LARTUNE_COLUMN_MAJOR || a->nnz >= (int64_t)LEAST_REUSE * a->cols;
    int sizes = a->nnz >= (int64_t)LEAST_REUSE * a->rows ? BLOCK_SIZES : 1;
    struct configurations *space = pool_take_zeroed(&tuning->pool, 1, sizeof *space);
    if (!space) return NULL;
    space->tuning = tuning;
    space->values = values;
    if (!enter(space, (struct configuration){0}, BASELINE_INDEX)) return NULL;
    for (int ordering = 0; ordering < ordering_count; ordering++)
        for (int panel = 0; panel == 0 || (may_copy && panel <= MAX_PANEL &&
                                           panel / 2 < max64(request->problem.columns, LANES));
             panel = panel ? 2 * panel : LANES)
            for (int block = 0; block < sizes; block++)
                if (!enter_switches(space, (struct configuration){.ordering = ordering,
                                                                  .panel = panel,
                                                                  .block = block}))
                    return NULL;
    const struct configuration direct = {.in_place = SPMM_DIRECT_INDEX};
    return !configurations_allow(space, direct) || configurations_find(space, direct) ? space
                                                                                      : NULL;
}

double configured_cost(const struct configurations *space, const struct configured *e,
                       bool as_measured) {
    const struct candidate *c = e->candidate;
    double calls = (double)space->tuning->request->calls;
    int parts = !!e->config.ordering + !!e->config.density + !!e->config.panel + !!e->config.block +
                e->config.stream;
    return pow(LEAST_GAIN, parts) * (as_measured
                                         ? c->measured + ratio(c->measured_load, calls)
                                         : with_ordering_penalty(c->predicted, e->config.ordering) +
                                               ratio(c->predicted_load, calls));
}

struct configured *configurations_best(const struct configurations *space, int ordering,
                                       int kernel) {
    struct configured *best = NULL;
    for (int i = 0; i < space->count; i++) {
        struct configured *e = space->all[i];
        if (e->is_eligible && (ordering < 0 || e->config.ordering == ordering) &&
            (kernel < 0 || e->candidate->index == kernel) &&
            (!best || configured_cost(space, e, false) < configured_cost(space, best, false)))
            best = e;
    }
    return best;
}
