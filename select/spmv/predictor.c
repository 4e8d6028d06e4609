#include "select/spmv/method.h"

#include <math.h>

#include "select/model/doubt.h"
#include "select/model/estimate.h"
#include "select/spmv/coverage.h"
#include "select/spmv/loading.h"
#include "select/spmv/reasons.h"

/* An exhaustive run rules nothing out, so it is spared the features and the predictions. */
static bool analyse(struct tuning *t, struct reordered *r) {
    const struct models *models = t->predictor->model;
    if (t->request->is_exhaustive) return true;
    enum spectra spectra = models->has_physics ? SPECTRA_COARSE : SPECTRA_ALL;
    if (!spmv_analyse(t, r, spectra) ||
        (!r->old_index && !models_check_inputs(models, &r->features)))
        return false;
    struct forecast forecast = forecast_of(models, &r->features, &t->request->machine);
    return (r->analysis = pool_copy(&t->pool, &forecast, 1, sizeof forecast)) != NULL;
}

static bool consult_gate(const struct tuning *t, struct candidates *all) {
    return t->request->is_exhaustive ||
           models_consult_gate(t->predictor->model, t->request->vectors,
                               &all->baseline->reordered->features, &all->gate_speedup,
                               &all->verdict);
}

/* For models without physics, and a kernel that is newer than they are. The shipped physics
 * compares it with its favourite of the kernels that have trees, and those give that one's time. */
static bool predict_beside_trees(const struct tuning *t, const struct candidate *c,
                                 struct demand *demand) {
    const struct forecast *f = c->reordered->analysis;
    int favourite = BASELINE_INDEX;
    double least = INFINITY;
    for (int k = 0; k < request_registry(t->request)->count; k++) {
        if (!f->models->kernels[k].booster || !spmv_kernel_suits(t, c->reordered, k)) continue;
        double seconds = demand_seconds(forecast_physics(f, k));
        if (seconds < least) least = seconds, favourite = k;
    }
    if (!forecast_kernel(f, favourite, candidate_shuffles(c), demand)) return false;
    demand->ns[RESOURCE_CORE] *= ratio(demand_seconds(forecast_physics(f, c->index)), least);
    return true;
}

/* Training times only copy plans, so its trees say nothing of live ones. */
static bool predict_call(const struct tuning *t, const struct candidate *c, struct demand *demand) {
    const struct forecast *f = c->reordered->analysis;
    if (f->models->has_physics && c->setup.live) {
        *demand = spmv_demand_live(&f->job, c->reordered->estimates[c->index], c->bytes,
                                   f->models->factors.kernels[c->index]);
        return true;
    }
    if (!f->models->has_physics && c->is_guessed && c->machine->target == LARTUNE_TARGET_CPU)
        return predict_beside_trees(t, c, demand);
    return forecast_kernel(f, c->index, candidate_shuffles(c), demand);
}

static bool predict(const struct tuning *t, struct candidate *c) {
    const struct models *models = t->predictor->model;
    const struct kernel_estimate *estimate = &c->reordered->estimates[c->index];
    if (t->request->is_exhaustive) return true;
    if (models->untrained) {
        c->predicted = estimate_kernel_seconds(estimate, &c->reordered->features, c->machine);
        if (candidate_shuffles(c)) c->predicted += estimate_shuffle_seconds(t->a, c->machine);
        c->predicted_load = estimate_load_seconds(t->a, c->bytes);
        return true;
    }
    struct demand demand;
    bool on_cpu = c->machine->target == LARTUNE_TARGET_CPU;
    c->is_guessed = !models->kernels[c->index].booster;
    if (!predict_call(t, c, &demand)) return false;
    candidate_predict(c, demand_times(demand, forecast_margin(c->reordered->analysis, c->index)));
    double ns = models->load_ns[c->index] + (c->reordered->old_index ? models->reorder_load_ns : 0);
    c->predicted_load = c->is_guessed && on_cpu && spmv_has_load_rates(c->kernel)
                            ? spmv_load_seconds(t->a, estimate, c->reordered->old_index, c)
                            : 1e-9 * ns * (double)csr_steps(t->a);
    return true;
}

static void weigh_risks(const struct tuning *t, struct candidates *all) {
    struct demand demands[MAX_CANDIDATES + 1];
    double risks[MAX_CANDIDATES + 1];
    if (t->request->is_exhaustive) return;
    all->doubt = ((const struct forecast *)all->baseline->reordered->analysis)->doubt;
    for (int i = 0; i < all->count; i++) demands[i] = all->list[i]->demand;
    doubt_weigh_risks(all->doubt, demands, all->count, risks);
    for (int i = 0; i < all->count; i++) all->list[i]->risk = risks[i];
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
    json_auto_t *kernel =
        next ? reasons_for_kernel(all->list[0]->reordered->analysis, all->list[0], next)
             : json_null();
    json_auto_t *gate = gated ? reasons_for_gate(models, request->vectors, features) : json_null();
    return kernel && gate &&
           candidates_add_detail(all, "reasons",
                                 json_pack("{s:O, s:O}", "kernel", kernel, "gate", gate)) &&
           candidates_add_detail(all, "warnings",
                                 coverage_warnings(models, features, &request->machine)) &&
           candidates_add_detail(all, "doubt", json_real(all->doubt));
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
                              .weigh_risks = weigh_risks,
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
