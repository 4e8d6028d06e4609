#include "select/sptrsv/field.h"

#include <math.h>

#include "core/error.h"
#include "core/numeric.h"
#include "select/progress.h"
#include "select/sptrsv/estimate.h"
#include "select/sptrsv/strategies.h"
#include "sptrsv/accuracy.h"

/* Past this mean cost the levels are wide enough as they are. The policy's time grows with their
 * number. */
enum { WIDE_LEVEL_COST = 4000, WIDE_GPU_LEVEL_COST = 100000, LEAST_LEVELS = 16 };
enum { MOST_POLICY_LEVELS = 20000 };

static const struct registry *registry_of_request(const struct tune_request *request) {
    return any_registry(request->machine.target, 0, request->form.triangle);
}

struct solve_field *solve_field_open(struct study *study, lartune_values values) {
    const struct tune_request *request = study->request;
    struct solve_field *f = pool_take_zeroed(&study->pool, 1, sizeof *f);
    if (!f) return NULL;
    struct rewriting *none = &f->rewritings[STRATEGY_NONE];
    struct candidate *c = &f->baseline;
    f->study = study;
    f->arrangement.ordering = &ordering_none;
    *c = (struct candidate){.arrangement = &f->arrangement,
                            .machine = &request->machine,
                            .kernel = registry_of_request(request)->kernels[0],
                            .setup = {.threads = request->machine.threads,
                                      .isa = request->machine.isa,
                                      .live = values == LARTUNE_VALUES_LIVE,
                                      .form = form_applied(request->form, request->transposed)}};
    c->measured = c->measured_load = c->measured_kernel = NAN;
    none->is_usable = triangle_check(study->a, c->setup.form, false) &&
                      system_prepare(study->a, &c->setup, &study->pool, &none->system) &&
                      system_levels(&none->system, &study->pool) &&
                      levels_measure(&none->system.t, &none->system.levels, &none->levels) &&
                      estimate_solve(c, &none->system);
    return none->is_usable ? f : NULL;
}

struct candidate *solve_field_variant(const struct solve_field *f, int kernel, struct pool *pool) {
    struct candidate *c = pool_copy(pool, &f->baseline, 1, sizeof *c);
    if (!c) return NULL;
    c->kernel = registry_of_request(f->study->request)->kernels[c->index = kernel];
    if (kernel != f->baseline.index) c->predicted = c->measured = NAN;
    return c;
}

static bool is_wanted(const struct solve_field *f, enum strategy strategy) {
    const struct tune_request *request = f->study->request;
    const struct level_statistics *levels = &f->rewritings[STRATEGY_NONE].levels;
    bool on_gpu = request->machine.target == LARTUNE_TARGET_CUDA;
    if (f->baseline.setup.live) return strategy == STRATEGY_NONE;
    if (request->strategies) return request->strategies >> strategy & 1;
    if (strategy == STRATEGY_NONE) return true;
    return levels->count >= LEAST_LEVELS &&
           levels->mean_cost < (on_gpu ? WIDE_GPU_LEVEL_COST : WIDE_LEVEL_COST) &&
           (strategy == STRATEGY_HEURISTIC || levels->count <= MOST_POLICY_LEVELS);
}

/* Rewrites that lose accuracy on these values leave it unusable, which is no failure. */
static bool run_strategy(struct solve_field *f, enum strategy strategy, struct pool *pool) {
    const struct tune_request *request = f->study->request;
    const struct triangle *t = &f->rewritings[STRATEGY_NONE].system.t;
    struct rewriting *r = &f->rewritings[strategy];
    progress_show(0, "rewriting by the %s", strategy_names[strategy]);
    if (!(strategy == STRATEGY_POLICY
              ? rewrite_by_policy(t, request->thin, request->policy, pool, &r->rewrites)
              : rewrite_by_heuristic(t, request->thin, pool, &r->rewrites)))
        return false;
    if (!system_rewrite(t, r->rewrites, pool, &r->system) ||
        !levels_measure(&r->system.t, &r->system.levels, &r->levels))
        return false;
    r->is_usable = r->rewrites.count == 0 || system_is_accurate(&r->system, t);
    if (r->is_usable) return true;
    progress_note("the %s's rewrites were left out: %s", strategy_names[strategy], error_message());
    return error_status() != LARTUNE_OUT_OF_MEMORY;
}

struct design {
    int kernel, grain, sorted;
    bool is_parallel, for_rewriting;
};

static const struct design cpu_designs[] = {
    {SOLVER_CSR, 0, 0, false, false},       {SOLVER_SERIAL, 16384, 0, false, false},
    {SOLVER_SERIAL, 4096, 1, false, false}, {SOLVER_SERIAL, 65536, 1, false, true},
    {SOLVER_LEVELS, 512, 1, true, true},    {SOLVER_WAITS, 512, 1, true, true},
    {SOLVER_WAITS, 2048, 1, true, false},   {SOLVER_WAITS, 8192, 1, true, false},
    {SOLVER_WAITS, 32768, 1, true, false},  {SOLVER_WAITS, 2048, 0, true, false},
    {SOLVER_WAITS, 16384, 0, true, false},
};
static const struct design gpu_designs[] = {{GPU_SOLVER_LEVELS, 0, 0, false, true},
                                            {GPU_SOLVER_SYNCFREE, 0, 0, false, true}};

static bool enter(struct solve_field *f, const struct design *d, enum strategy strategy,
                  struct pool *pool) {
    const struct tune_request *request = f->study->request;
    struct candidate *c = solve_field_variant(f, d->kernel, pool);
    if (!c) return false;
    if ((request->kernel ? c->kernel != request->kernel
                         : d->is_parallel && request->machine.threads == 1) ||
        (strategy && !d->for_rewriting))
        return true;
    if (d->kernel == f->baseline.index && !strategy) {
        f->candidates[f->count++] = &f->baseline;
        return true;
    }
    c->burdens = d->is_parallel + (strategy != STRATEGY_NONE);
    c->setup.parameters[SOLVE_REWRITE] = strategy;
    c->setup.parameters[SOLVE_GRAIN] = d->grain;
    c->setup.parameters[SOLVE_SORTED] = d->sorted;
    c->setup.parameters[SOLVE_CODED] =
        d->grain && !c->setup.live && f->baseline.bytes > (double)request->machine.l3_bytes / 2;
    c->setup.rewrites = f->rewritings[strategy].rewrites;
    if (!kernel_accepts(c->kernel, f->study->a, &c->setup)) return true;
    f->candidates[f->count++] = c;
    return estimate_solve(c, &f->rewritings[strategy].system);
}

static bool enter_all(struct solve_field *f, enum strategy strategy, struct pool *pool) {
    bool on_gpu = f->study->request->machine.target == LARTUNE_TARGET_CUDA;
    const struct design *designs = on_gpu ? gpu_designs : cpu_designs;
    for (int i = 0; i < (on_gpu ? COUNT_OF(gpu_designs) : COUNT_OF(cpu_designs)); i++)
        if (!enter(f, &designs[i], strategy, pool)) return false;
    return true;
}

bool solve_field_fill(struct solve_field *f, struct pool *pool) {
    for (enum strategy strategy = 0; strategy < STRATEGIES; strategy++) {
        const struct rewriting *r = &f->rewritings[strategy];
        if (!is_wanted(f, strategy)) continue;
        if (strategy && !run_strategy(f, strategy, pool)) return false;
        if (r->is_usable && (!strategy || r->rewrites.count) && !enter_all(f, strategy, pool))
            return false;
    }
    /* A strategy that was forced may have come to nothing. */
    return f->count > 0 || is_wanted(f, STRATEGY_NONE) || enter_all(f, STRATEGY_NONE, pool);
}

json_t *solve_field_levels(const struct solve_field *f) {
    json_t *object = json_object();
    const struct csr *original = &f->rewritings[STRATEGY_NONE].system.t.below;
    for (enum strategy strategy = 0; strategy < STRATEGIES; strategy++) {
        const struct rewriting *r = &f->rewritings[strategy];
        if (!r->system.levels.of_row) continue;
        json_t *own = json_pack("{s:i, s:f, s:I, s:f}", "count", r->levels.count, "mean_cost",
                                r->levels.mean_cost, "most_cost", (json_int_t)r->levels.most_cost,
                                "cv", r->levels.cv);
        if (strategy)
            json_object_update_new(
                own,
                json_pack("{s:i, s:I, s:I, s:b}", "rewrites", r->rewrites.count, "added_nonzeros",
                          (json_int_t)(r->system.t.below.nnz - original->nnz), "right_side_terms",
                          (json_int_t)(r->system.right.nnz - original->rows), "accurate",
                          r->is_usable));
        json_object_set_new(object, strategy_names[strategy], own);
    }
    return object;
}
