#include "select/sweep/method.h"

#include "select/sweep/locality.h"
#include "select/sweep/residual.h"
#include "select/tune/tune.h"
#include "sweep/operation.h"
#include "sweep/pass.h"

/* A kernel is timed unless it is predicted to take this many times as long as the best. */
static const double HOPELESS = 2.5;

struct analysis {
    struct splitting splitting; /* of the sample, if the request is brief */
    void *scratch;              /* for sweeps_are_right */
};

static bool enter(struct tuning *t, struct candidates *all, const struct reordered *reordered,
                  struct sweep_sample *sample, int index) {
    const struct analysis *analysis = all->space;
    const struct kernel *kernel = request_registry(t->request)->kernels[index];
    const struct side_format *format = kernel->format;
    if ((t->request->kernel && t->request->kernel != kernel) ||
        format->is_reordered != (reordered->old_index != NULL))
        return true;
    if (format->takes && !format->takes(&analysis->splitting)) {
        error_set(LARTUNE_INVALID_INPUT, "kernel %s declines these diagonal blocks or pivots",
                  kernel->name);
        save_error(&all->declined);
        return true;
    }
    if (index == BASELINE_INDEX) return candidates_admit(all, all->baseline, t->a), true;
    struct candidate *c = tuning_new_candidate(t, reordered, index, all->values);
    if (!c) return false;
    c->analysis = sample;
    c->penalties = reordered->old_index != NULL;
    return !candidates_admit(all, c, t->a) || t->predictor->predict(t, c);
}

/* The matrix under the topological order that follows an ordering. */
static const struct reordered *follow_ordering(struct tuning *t, int index) {
    const struct reordered *wanted = tuning_reorder(t, index);
    if (!wanted || !wanted->old_index) return wanted;
    struct reordered *own = pool_copy(&t->pool, wanted, 1, sizeof *own);
    if (own) own->old_index = topological_order(t->a, wanted->old_index, &t->pool);
    return own && own->old_index ? own : NULL;
}

static bool enter_baseline(struct tuning *t, struct candidates *all) {
    struct analysis *analysis = all->space = pool_take(&t->pool, 1, sizeof *analysis);
    struct reordered *original = tuning_reorder(t, ORDERING_NONE_INDEX);
    if (!analysis || !original) return false;
    original->analysis = analysis;
    struct sweep_form form = sweep_form_of(&t->request->problem);
    if (!t->request->is_brief &&
        !((analysis->scratch = pool_take(&t->pool, t->a->rows, 2 * sizeof(double))) &&
          splitting_take(t->a, form, &t->pool, &analysis->splitting)))
        return false;
    struct sweep_sample *sample = sweep_sample_take(t, NULL, form, &t->pool);
    all->baseline = tuning_new_candidate(t, original, BASELINE_INDEX, all->values);
    if (!sample || !all->baseline) return false;
    if (t->request->is_brief) analysis->splitting = sample->splitting;
    all->baseline->analysis = sample;
    return t->predictor->predict(t, all->baseline);
}

static bool enter_kernels(struct tuning *t, struct candidates *all,
                          const struct reordered *reordered) {
    const struct splitting *splitting = &((const struct analysis *)all->space)->splitting;
    struct sweep_sample *sample = all->baseline->analysis;
    if (reordered->old_index && has_plain_pivots(splitting) &&
        !(sample = sweep_sample_take(t, reordered->old_index, splitting->form, &t->pool)))
        return false;
    for (int index = 0; index < SWEEP_KERNELS; index++)
        if (!enter(t, all, reordered, sample, index)) return false;
    return true;
}

/* A grid or a matrix of nodes has a kernel that no ordering would beat. */
static bool has_pattern(struct candidates *all) {
    candidates_rank(all->list, all->count, 0);
    return all->count > 0 &&
           (all->list[0]->index == SWEEP_RUNS || all->list[0]->index == SWEEP_NODES);
}

static bool enumerate(struct tuning *t, struct candidates *all) {
    if (!enter_baseline(t, all)) return false;
    const struct kernel *forced = t->request->kernel;
    bool may_reorder = has_plain_pivots(&((struct analysis *)all->space)->splitting) &&
                       (!forced || forced->format == &slices_format);
    for (int ordering = 0; ordering < ordering_count; ordering++) {
        bool may_gain = may_reorder && !orderings[ordering]->only_for_products &&
                        (t->request->is_exhaustive || !has_pattern(all));
        if (!tuning_wants_ordering(t, ordering, all->values, may_gain)) continue;
        const struct reordered *reordered = follow_ordering(t, ordering);
        if (!reordered) return false;
        if (reordered->old_index) all->verdict = VERDICT_UNCERTAIN;
        if (!enter_kernels(t, all, reordered)) return false;
    }
    return true;
}

static bool search(struct tuning *t, struct candidates *all) {
    struct candidate *timed[MAX_CANDIDATES + 1] = {all->baseline};
    int count = 1;
    for (int i = 0; i < all->count; i++)
        if (all->list[i] != all->baseline &&
            (i == 0 || all->list[i]->predicted < HOPELESS * all->list[0]->predicted))
            timed[count++] = all->list[i];
    if (!candidates_verify(t, timed, count, MEASURE_TOGETHER)) return false;
    candidates_rank(all->list, all->count, t->request->calls);
    return true;
}

static bool is_right(const struct tuning *t, const struct candidate *c, const void *b,
                     const void *x) {
    (void)c;
    const struct analysis *analysis = t->reordered[ORDERING_NONE_INDEX]->analysis;
    return sweeps_are_right(&analysis->splitting, b, x, analysis->scratch);
}

const struct tuning_method sweep_method = {
    .enumerate = enumerate, .search = search, .is_right = is_right};
