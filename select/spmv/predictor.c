#include "select/spmv/method.h"

#include <math.h>

#include "select/model/estimate.h"
#include "select/spmv/reasons.h"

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
    if (!models_predict_kernel(models, c->index, features, &c->predicted) ||
        (candidate_shuffles(c) && !models_predict_shuffle(models, features, &shuffle)))
        return false;
    c->predicted += shuffle;
    c->is_guessed = !models->kernels[c->index].booster;
    double load_ns =
        models->load_ns[c->index] + (c->reordered->old_index ? models->reorder_load_ns : 0);
    c->predicted_load = 1e-9 * load_ns * (double)csr_steps(t->a);
    return true;
}

/* The next best kernel on the winner's ordering, or else plain CSR. NULL if that is the winner, or
 * if no model speaks of the winner. */
static const struct candidate *next_best(const struct candidates *all) {
    const struct candidate *winner = all->list[0];
    if (winner->kernel->role == ROLE_PEER) return NULL;
    for (int i = 1; i < all->count; i++)
        if (all->list[i]->reordered == winner->reordered) return all->list[i];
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
