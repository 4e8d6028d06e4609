#include "select/spmm/columnwise.h"

#include "kernel/lanes/count.h"
#include "select/spmv/method.h"
#include "select/tune/tune.h"

/* Their factors were not fitted beside their rivals'. */
static const double GUESS_MARGIN = 1.1;

static bool enter(struct configurations *space, struct configuration config,
                  const struct candidate *one) {
    struct tuning *t = space->tuning;
    struct configured *e = configurations_add(space, config, config.in_place);
    if (!e) return false;
    struct candidate *c = e->candidate;
    candidate_predict(c, demand_times(one->demand, GUESS_MARGIN * t->request->problem.columns));
    c->predicted_load = one->predicted_load;
    c->bytes = one->bytes;
    return true;
}

static bool enter_on(struct configurations *space, int ordering, int wanted) {
    struct tuning *t = space->tuning;
    const struct registry *registry = request_registry(t->request);
    struct tune_request request = *t->request;
    struct predictor predictor;
    request.problem = (struct problem){.operation = OPERATION_SPMV};
    request.orderings = 1U << ordering;
    request.is_exhaustive = false;
    if (!spmv_light_predictor(&t->pool, &predictor)) return false;
    SCOPED_TUNING(survey) = {t->a, &request, &spmv_method, &predictor, .clock = NULL};
    struct reordered computed = {orderings[ordering],
                                 .old_index = t->reordered[ordering]->old_index};
    survey.reordered[ordering] = &computed;
    if (!predictor.analyse(&survey, &computed)) return false;
    struct candidates *all = tune_enumerate(&survey, space->values);
    if (!all) return false;
    candidates_rank(all->list, all->count, request.calls);
    for (int i = 0; i < all->count && wanted > 0; i++) {
        int index = kernel_find(registry, all->list[i]->kernel->name);
        if (index <= SPMM_DIRECT_INDEX) continue;
        struct configuration config = {.ordering = ordering, .in_place = index};
        if (!enter(space, config, all->list[i])) return false;
        wanted--;
    }
    return true;
}

/* An ordering makes each column move its x and y, which a full vector of columns never repays. */
bool configurations_add_columnwise(struct configurations *space) {
    const struct tune_request *request = space->tuning->request;
    if (request->kernel && !spmm_is_columnwise(request->kernel)) return true;
    for (int ordering = 0; ordering < ordering_count; ordering++) {
        struct configuration config = {.ordering = ordering, .in_place = SPMM_DIRECT_INDEX + 1};
        bool is_wanted = !ordering || request->kernel || request->problem.columns < LANES;
        if (is_wanted && configurations_allow(space, config) &&
            !enter_on(space, ordering, ordering ? 1 : COLUMNWISE_UNORDERED))
            return false;
    }
    return true;
}
