#include "select/spmm/method.h"

#include <math.h>

#include "gpu/layouts.h"
#include "select/spmm/columnwise.h"
#include "select/tune/tune.h"
#include "spmm/bands.h"

/* Each kernel on each ordering, with the parameters that are predicted best. */
static bool enumerate(struct tuning *t, struct candidates *all) {
    const struct kernel *forced = t->request->kernel;
    if (forced && t->request->machine.target == LARTUNE_TARGET_CPU &&
        t->request->problem.layout != LARTUNE_COLUMN_MAJOR &&
        kernel_find(request_registry(t->request), forced->name) >= SPMM_DIRECT_INDEX)
        return fail("kernel %s takes only column-major vectors", forced->name);
    struct configurations *space = all->space = configurations_open(t, all->values);
    if (!space || !configurations_add_columnwise(space)) return false;
    all->baseline = space->all[0]->candidate;
    for (int i = 0; i < ordering_count; i++)
        for (int k = 0; k < request_registry(t->request)->count; k++) {
            const struct configured *e = configurations_best(space, i, k);
            if (e) all->list[all->count++] = e->candidate;
        }
    return true;
}

static bool search(struct tuning *t, struct candidates *all) {
    (void)t;
    struct configurations *space = all->space;
    return (space->fastest = hill_climb(space)) != NULL;
}

/* The place of the first with its kernel and ordering, or else the count. */
static int place_of_its_like(const struct candidates *all, const struct candidate *c) {
    int at = 0;
    while (at < all->count &&
           (all->list[at]->reordered != c->reordered || all->list[at]->kernel != c->kernel))
        at++;
    return at;
}

/* The best of each other kernel and ordering: as timed, or else as predicted. A timed baseline is
 * listed even beside its like, so that fresh timings can still give it the lead. */
static void add_runners_up(const struct configurations *space, struct candidates *all) {
    int64_t calls = space->tuning->request->calls;
    for (int i = 0; i < space->count; i++) {
        struct candidate *c = space->all[i]->candidate;
        int at = place_of_its_like(all, c);
        if (at == 0 || !space->all[i]->is_eligible) continue;
        if (at == all->count || ranks_before(c, all->list[at], calls)) all->list[at] = c;
        all->count += at == all->count;
    }
    if (space->fastest && space->all[0]->is_eligible &&
        all->list[place_of_its_like(all, all->baseline)] != all->baseline)
        all->list[all->count++] = all->baseline;
    candidates_rank(all->list + 1, all->count - 1, calls);
}

/* There is no gate: the best predictions with and without reordering stand for one. */
static void consult_gate(const struct configurations *space, struct candidates *all) {
    const struct configured *unordered = configurations_best(space, ORDERING_NONE_INDEX, -1);
    double reordered = NAN;
    for (int ordering = ORDERING_NONE_INDEX + 1; ordering < ordering_count; ordering++) {
        const struct configured *e = configurations_best(space, ordering, -1);
        if (e) reordered = fmin(reordered, e->candidate->predicted);
    }
    all->gate_speedup = (unordered ? unordered : space->all[0])->candidate->predicted / reordered;
    all->verdict = isnan(reordered) ? VERDICT_SKIP : gate_verdict(all->gate_speedup);
}

static bool shortlist(struct candidates *all) {
    const struct configurations *space = all->space;
    all->list[0] =
        (space->fastest ? space->fastest : configurations_best(space, -1, -1))->candidate;
    all->count = 1;
    add_runners_up(space, all);
    consult_gate(space, all);
    return true;
}

static bool prune(struct candidates *all) {
    int listed = all->count;
    all->count = 0;
    for (int i = 0; i < listed; i++)
        if (place_of_its_like(all, all->list[i]) == all->count)
            all->list[all->count++] = all->list[i];
    return true;
}

/* For the report, in its bins of bytes. */
static void add_reuse_features(struct reordered *r, const struct candidate *c) {
    const struct locality_profile *s = r->analysis;
    struct reuse_bins bins = reuse_bins_for(c->machine, s->a->type);
    double lines = (double)(c->setup.problem.columns * value_size(s->a->type)) /
                   (double)c->machine->line_bytes;
    double later = profile_share_beyond(s, 0);
    if (features_find(&r->features, "target_rd_0") >= 0) return;
    for (int bin = 0; bin < REUSE_BINS; bin++) {
        double beyond =
            bin < REUSE_BINS - 1 ? profile_share_beyond(s, (double)bins.edges[bin] / lines) : 0;
        features_add(&r->features, later - beyond, "target_rd_%d", bin);
        later = beyond;
    }
}

static bool describe_tiles(const struct tuning *tuning, const struct candidates *all) {
    const struct candidate *winner = all->list[0];
    const struct locality_profile *before = all->baseline->reordered->analysis;
    struct locality_profile *after = winner->reordered->analysis;
    struct tile_statistics tiles;
    /* The statistics are of a CPU's layout. */
    bool on_cpu = winner->machine->target == LARTUNE_TARGET_CPU;
    const struct candidate *laid_out = spmm_is_columnwise(winner->kernel) ? all->baseline : winner;
    if (!profile_tiles(after, &laid_out->setup, &tiles)) return false;
    double tile_values = tiles.values - tiles.indices + tiles.tile_columns;
    json_t *object = json_pack("{s:i}", "height", on_cpu ? MAX_TILE_HEIGHT : TENSOR_ROWS);
    double tiled = on_cpu ? tiles.tiled_entries : NAN;
    json_put(&object, "density_before", json_real(before->tile_density));
    json_put(&object, "density_after", json_real(after->tile_density));
    json_put(&object, "share", json_number_or_null(tiled / (double)tuning->a->nnz));
    json_put(&object, "fill", json_number_or_null(tiled / tile_values));
    return candidates_add_detail(all, "tiles", object);
}

static bool describe(const struct tuning *t, const struct candidates *all) {
    for (int i = 0; i < ordering_count; i++)
        if (t->reordered[i]) add_reuse_features(t->reordered[i], all->baseline);
    return record_locality(t, all) && describe_tiles(t, all);
}

const struct tuning_method spmm_method = {.enumerate = enumerate,
                                          .search = search,
                                          .shortlist = shortlist,
                                          .prune = prune,
                                          .describe = describe};
