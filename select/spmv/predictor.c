#include "select/spmv/method.h"

#include <math.h>

#include "select/model/estimate.h"
#include "select/spmv/rates.h"
#include "select/spmv/reasons.h"

static const double GUESS_MARGIN = 1.1; /* since the rates are rougher than the trees */

/* An exhaustive run rules nothing out, so it is spared the features and the predictions. */
static bool analyse(struct tuning *t, struct reordered *r) {
    return t->request->is_exhaustive ||
           (spmv_analyse(t, r) &&
            (r->old_index || models_check_inputs(t->predictor->model, &r->features)));
}

static bool consult_gate(const struct tuning *t, struct candidates *all) {
    return t->request->is_exhaustive ||
           models_consult_gate(t->predictor->model, t->request->vectors,
                               &all->baseline->reordered->features, &all->gate_speedup,
                               &all->verdict);
}

static struct candidate timed_by_rates(const struct tuning *t, struct candidate c, int index) {
    c.kernel = request_registry(t->request)->kernels[index];
    spmv_time_by_rates(t->a, &c.reordered->estimates[index], c.reordered->analysis, false, &c);
    return c;
}

/* The rates compare a kernel that has no trees with their favourite of those that have. The trees
 * then give that one's time. */
static bool predict_by_rates(const struct tuning *t, struct candidate *c) {
    const struct models *models = t->predictor->model;
    const struct registry *registry = request_registry(t->request);
    int favourite = BASELINE_INDEX;
    double least = INFINITY;
    for (int k = 0; k < registry->count; k++) {
        if (!models->kernels[k].booster || !spmv_has_rates(registry->kernels[k]) ||
            !spmv_kernel_suits(t, c->reordered, k))
            continue;
        double seconds = timed_by_rates(t, *c, k).predicted;
        if (seconds < least) least = seconds, favourite = k;
    }
    if (!models_predict_kernel(models, favourite, &c->reordered->features, &c->predicted))
        return false;
    struct candidate own = timed_by_rates(t, *c, c->index);
    c->predicted *= GUESS_MARGIN * (least > 0 ? own.predicted / least : 1);
    c->predicted_load = own.predicted_load;
    return true;
}

static bool predict(const struct tuning *t, struct candidate *c) {
    const struct models *models = t->predictor->model;
    const struct features *features = &c->reordered->features;
    double shuffle = 0;
    if (t->request->is_exhaustive) return true;
    if (models->untrained) {
        c->predicted =
            estimate_kernel_seconds(&c->reordered->estimates[c->index], features, c->machine);
        if (candidate_shuffles(c)) c->predicted += estimate_shuffle_seconds(t->a, c->machine);
        c->predicted_load = estimate_load_seconds(t->a, c->bytes);
        return true;
    }
    c->is_guessed = !models->kernels[c->index].booster;
    c->predicted_load = 1e-9 * models->load_ns[c->index] * (double)csr_steps(t->a);
    bool by_rates = c->is_guessed && c->reordered->analysis && spmv_has_rates(c->kernel);
    if (!(by_rates ? predict_by_rates(t, c)
                   : models_predict_kernel(models, c->index, features, &c->predicted)) ||
        (candidate_shuffles(c) && !models_predict_shuffle(models, features, &shuffle)))
        return false;
    c->predicted += shuffle;
    if (c->reordered->old_index)
        c->predicted_load += 1e-9 * models->reorder_load_ns * (double)csr_steps(t->a);
    return true;
}

/* The next best kernel that has trees, on the winner's ordering, or else plain CSR. NULL if that is
 * the winner, or if no model speaks of the winner. */
static const struct candidate *next_best(const struct candidates *all) {
    const struct candidate *winner = all->list[0];
    if (winner->kernel->role == ROLE_PEER) return NULL;
    for (int i = 1; i < all->count; i++)
        if (all->list[i]->reordered == winner->reordered && !all->list[i]->is_guessed)
            return all->list[i];
    return winner->index == BASELINE_INDEX ? NULL : all->baseline;
}

static bool explain(const struct tuning *t, const struct candidates *all) {
    const struct tune_request *request = t->request;
    const struct models *models = t->predictor->model;
    const struct features *features = &all->baseline->reordered->features;
    const struct candidate *next = next_best(all);
    bool gated = !isnan(all->gate_speedup) && all->values == LARTUNE_VALUES_COPY;
    json_auto_t *kernel = next ? reasons_for_kernel(models, all->list[0], next) : json_null();
    json_auto_t *gate = gated ? reasons_for_gate(models, request->vectors, features) : json_null();
    return kernel && gate &&
           candidates_add_detail(all, "reasons",
                                 json_pack("{s:O, s:O}", "kernel", kernel, "gate", gate)) &&
           candidates_add_detail(
               all, "warnings", coverage_warnings(models, features, &request->machine, t->a->type));
}

static void release(void *models) {
    models_release(models);
}

struct predictor spmv_predictor(struct models *models) {
    return (struct predictor){.id = models->id,
                              .is_rough = models->untrained,
                              .model = models,
                              .analyse = analyse,
                              .consult_gate = consult_gate,
                              .predict = predict,
                              .explain = models->untrained ? NULL : explain,
                              .release = release};
}

bool spmv_load_predictor(const char *folder, const struct machine *machine, struct pool *pool,
                         struct predictor *predictor) {
    struct models *models = pool_take_zeroed(pool, 1, sizeof *models);
    if (!models) return false;
    bool loaded = models_load(folder, machine->target, models);
    *predictor = spmv_predictor(models);
    return loaded;
}
