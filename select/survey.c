#include "select/survey.h"

#include <math.h>
#include <string.h>

#include "core/numeric.h"
#include "features/spatial/spatial.h"
#include "matrix/block_csr.h"
#include "select/operations.h"
#include "select/tune/tune.h"

/* Of the best time in the original order. A guess must promise this much to be worth a look. */
static const double MOST_HOPED_SHARE = 0.9;
/* Nanoseconds for RCM on a scattered mesh. */
static const double ORDERED_ENTRY = 4, ORDERED_ROW = 180;

/* Cores differ little in speed, and the cost of a miss severalfold. */
static const double SLOWER_CORE = 1.25, MOST_DEARER_MISS = 6;

/* By what multiple of their predicted cost misses are dearer here, if they are what makes the
 * baseline slower than predicted. */
static double surcharge_of(const struct candidate *baseline, double measured) {
    double excess = fmax(measured / SLOWER_CORE - baseline->predicted, 0);
    return fmin(ratio(1e9 * excess, baseline->demand.ns[RESOURCE_WAIT]), MOST_DEARER_MISS - 1);
}

static void surcharge_wait(struct candidate *c, double surcharge) {
    c->predicted += 1e-9 * surcharge * c->demand.ns[RESOURCE_WAIT];
}

static void add_surcharge(struct candidates *all, double surcharge) {
    surcharge_wait(all->baseline, surcharge);
    for (int i = 0; i < all->count; i++)
        if (all->list[i] != all->baseline) surcharge_wait(all->list[i], surcharge);
}

static struct prospect prospect_of(const struct candidate *c, int ordering) {
    struct prospect p = {c->kernel, ordering, {0}, c->predicted, c->predicted_load, c->bytes};
    memcpy(p.parameters, c->setup.parameters, sizeof p.parameters);
    return p;
}

static void list_prospects(struct candidates *all, int ordering, struct survey *survey) {
    candidates_rank(all->list, all->count, 0);
    survey->baseline = prospect_of(all->baseline, ORDERING_NONE_INDEX);
    for (int i = 0; i < all->count && survey->count < MAX_PROSPECTS; i++)
        if (all->list[i] != all->baseline)
            survey->prospects[survey->count++] = prospect_of(all->list[i], ordering);
}

/* RCM is the cheapest ordering that finds a mesh's locality. */
static bool list_hopes(const struct tuning *t, const struct candidates *all,
                       struct survey *survey) {
    struct candidate hoped = *all->baseline;
    bool is_mesh = false;
    if (!t->predictor->hope || all->values == LARTUNE_VALUES_LIVE || csr_blocks(t->a)) return true;
    if (!t->predictor->hope(t, all, &hoped)) return false;
    if (hoped.predicted >= MOST_HOPED_SHARE * all->list[0]->predicted) return true;
    if (!looks_like_mesh(t->a, &is_mesh)) return false;
    double ordering = ORDERED_ENTRY * (double)t->a->nnz + ORDERED_ROW * t->a->rows +
                      t->predictor->reordered_step * (double)csr_steps(t->a);
    if (is_mesh)
        survey->hopes[survey->hope_count++] =
            (struct hope){ORDERING_RCM_INDEX, hoped.predicted, hoped.predicted_load,
                          1e-9 * ordering, hoped.bytes};
    return true;
}

bool survey_take(const struct csr *a, const struct problem *problem, const struct machine *machine,
                 lartune_values values, int ordering, double baseline_seconds, struct pool *pool,
                 struct survey *survey) {
    SCOPED_POOL(scratch);
    const struct tune_request request = {.problem = *problem,
                                         .machine = *machine,
                                         .vectors = LARTUNE_VECTORS_ORIGINAL,
                                         .is_brief = true,
                                         .orderings = 1U << ordering,
                                         .strategies = 1U << STRATEGY_NONE};
    struct csr matrix = *a;
    struct predictor predictor;
    *survey = (struct survey){0};
    if (ordering != ORDERING_NONE_INDEX && !operation_of(problem)->can_be_reordered)
        return fail("a plan for %s cannot be reordered", operation_of(problem)->name);
    bool keeps_blocks = tuner_of(problem)->surveys_blocks && ordering == ORDERING_NONE_INDEX;
    if ((!keeps_blocks && !csr_expand(&matrix, &scratch)) ||
        !tuner_of(problem)->light_predictor(&scratch, &predictor))
        return false;
    SCOPED_TUNING(tuning) = tuning_start(&matrix, &request, &predictor, NULL);
    struct candidates *all = tune_enumerate(&tuning, values);
    if (!all) return false;
    add_surcharge(all, surcharge_of(all->baseline, baseline_seconds));
    list_prospects(all, ordering, survey);
    if (ordering == ORDERING_NONE_INDEX) return list_hopes(&tuning, all, survey);
    survey->old_index = all->list[0]->reordered->old_index;
    survey->ordered = all->list[0]->reordered->matrix;
    pool_adopt(pool, &tuning.pool);
    return true;
}
