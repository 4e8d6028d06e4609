#include "select/tune/tuning.h"

#include <math.h>
#include <omp.h>

#include "core/progress.h"
#include "matrix/permute.h"

void tuning_release(struct tuning *tuning) {
    json_decref(tuning->json);
    pool_release(&tuning->pool);
}

json_t *tuning_keep(struct tuning *tuning, json_t *value) {
    if (!tuning->json) tuning->json = json_array();
    return json_array_append_new(tuning->json, value) == 0 ? value : NULL;
}

struct plan_key request_key(const struct tune_request *request, lartune_value_type type,
                            lartune_values values) {
    return plan_key_of(request->problem, request->machine.target, type, request->machine.threads,
                       values, request->vectors);
}

bool request_allows(const struct tune_request *request, lartune_values values) {
    if (!problem_allows(&request->problem, request->machine.target, values, request->vectors))
        return false;
    if (values == LARTUNE_VALUES_COPY) return true;
    if (request->strategies && !(request->strategies & 1U << STRATEGY_NONE))
        return fail("live values cannot be rewritten");
    if (request->orderings && !(request->orderings & 1U << ORDERING_NONE_INDEX))
        return fail("a live plan cannot be reordered");
    return !request->kernel || request->kernel->can_be_live ||
           fail("kernel %s cannot read live values", request->kernel->name);
}

static bool can_reorder(const struct tuning *t) {
    return t->a->rows == t->a->cols || t->request->machine.target == LARTUNE_TARGET_CPU;
}

bool tuning_wants_ordering(const struct tuning *t, int index, lartune_values values,
                           bool may_gain) {
    const struct ordering *ordering = orderings[index];
    if (index != ORDERING_NONE_INDEX && values == LARTUNE_VALUES_LIVE) return false;
    if (t->request->orderings) return t->request->orderings >> index & 1;
    int columns = (int)max64(t->request->problem.columns, 1);
    return index == ORDERING_NONE_INDEX || (may_gain && can_reorder(t) && ordering->automatic &&
                                            (!ordering->suits || ordering->suits(t->a, columns)));
}

/* On a mesh pGOrder is RCM, and one analysis serves both. */
static bool borrow_analysis(const struct tuning *t, struct reordered *r) {
    for (int i = 0; i < ordering_count; i++) {
        const struct reordered *twin = t->reordered[i];
        if (!twin || !permutations_match(t->a, twin->old_index, r->old_index)) continue;
        const struct ordering *ordering = r->ordering;
        double order_seconds = r->order_seconds;
        *r = *twin;
        r->ordering = ordering;
        r->order_seconds = order_seconds;
        return true;
    }
    return false;
}

static bool reorder(struct tuning *t, struct reordered *r) {
    if (r->ordering != &ordering_none && !can_reorder(t))
        return fail("on a GPU, ordering %s needs a square matrix, and this one is %d x %d",
                    r->ordering->name, t->a->rows, t->a->cols);
    double start = omp_get_wtime();
    struct ordering_use use = {t->request->machine.target,
                               (int)max64(t->request->problem.columns, 1)};
    if (!ordering_compute_for(r->ordering, t->a, use, &t->pool, &r->old_index)) return false;
    r->order_seconds = omp_get_wtime() - start;
    return borrow_analysis(t, r) || !t->predictor->analyse || t->predictor->analyse(t, r);
}

struct reordered *tuning_reorder(struct tuning *t, int index) {
    if (t->reordered[index]) return t->reordered[index];
    if (!t->request->is_brief)
        progress_show((double)index / ordering_count, "analysing, with ordering %s",
                      orderings[index]->name);
    struct reordered *r = pool_take_zeroed(&t->pool, 1, sizeof *r);
    if (!r) return NULL;
    r->ordering = orderings[index];
    return t->reordered[index] = reorder(t, r) ? r : NULL;
}

struct candidate *tuning_new_candidate(struct tuning *t, const struct reordered *reordered,
                                       int index, lartune_values values) {
    const struct machine *machine = &t->request->machine;
    struct candidate *c = pool_take(&t->pool, 1, sizeof *c);
    if (!c) return NULL;
    *c = (struct candidate){.reordered = reordered,
                            .machine = machine,
                            .kernel = request_registry(t->request)->kernels[index],
                            .index = index,
                            .setup = {.threads = machine->threads,
                                      .isa = machine->isa,
                                      .live = values == LARTUNE_VALUES_LIVE,
                                      .problem = t->request->problem},
                            .vectors = t->request->vectors};
    c->predicted = c->predicted_load = c->measured = c->measured_load = c->measured_kernel = NAN;
    if (c->kernel->suggest) c->kernel->suggest(machine, t->a->type, c->setup.parameters);
    return c;
}
