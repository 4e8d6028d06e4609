#include "select/sptrsv/method.h"

#include "core/error.h"
#include "core/numeric.h"
#include "core/progress.h"
#include "select/sptrsv/strategies.h"
#include "select/sweep/sample.h"
#include "sptrsv/accuracy.h"
#include "sptrsv/kernel.h"

/* Past this mean cost the levels are wide enough as they are. The policy's time grows with their
 * number. */
enum { WIDE_LEVEL_COST = 4000, WIDE_GPU_LEVEL_COST = 100000, LEAST_LEVELS = 16 };
enum { MOST_POLICY_LEVELS = 20000 };

/* The triangle after one strategy. */
struct rewriting {
    struct rewrites rewrites;
    struct system system;
    struct level_statistics levels;
    bool is_usable;
};

static bool is_wanted(const struct tune_request *request, const struct candidates *all,
                      enum strategy strategy) {
    const struct level_statistics *levels = &((const struct rewriting *)all->space)->levels;
    bool on_gpu = request->machine.target == LARTUNE_TARGET_CUDA;
    if (all->values == LARTUNE_VALUES_LIVE) return strategy == STRATEGY_NONE;
    if (request->strategies) return request->strategies >> strategy & 1;
    if (strategy == STRATEGY_NONE) return true;
    return levels->count >= LEAST_LEVELS &&
           levels->mean_cost < (on_gpu ? WIDE_GPU_LEVEL_COST : WIDE_LEVEL_COST) &&
           (strategy == STRATEGY_HEURISTIC || levels->count <= MOST_POLICY_LEVELS);
}

/* Rewrites that lose accuracy on these values leave it unusable, which is no failure. */
static bool run_strategy(struct tuning *tuning, const struct triangle *t, enum strategy strategy,
                         struct rewriting *r) {
    struct pool *pool = &tuning->pool;
    double thin = tuning->request->thin;
    progress_show(0, "rewriting by the %s", strategy_names[strategy]);
    if (!(strategy == STRATEGY_POLICY
              ? rewrite_by_policy(t, thin, tuning->predictor->model, pool, &r->rewrites)
              : rewrite_by_heuristic(t, thin, pool, &r->rewrites)))
        return false;
    if (!system_rewrite(t, r->rewrites, pool, &r->system) ||
        !levels_measure(&r->system.t, &r->system.levels, &r->levels))
        return false;
    r->is_usable = r->rewrites.count == 0 || system_is_accurate(&r->system, t);
    if (r->is_usable) return true;
    progress_note("the %s's rewrites were left out: %s", strategy_names[strategy], error_message());
    return error_status() != LARTUNE_OUT_OF_MEMORY;
}

/* A live plan cannot be sliced, and is then only sorted. */
enum task_layout { IN_ORDER, SORTED, SLICED };

/* Those that are tried. On a GPU, a grain of 0 stands for no parameters. */
static const struct solver_setting {
    lartune_target target;
    int kernel, grain;
    enum task_layout layout;
    bool is_tried_with_rewrites;
    bool is_surveyed; /* a sample of the rows cannot tell the others from these */
} settings[] = {
    {.kernel = SOLVER_CSR, .is_surveyed = true},
    {.kernel = SOLVER_SERIAL, .grain = 16384},
    {.kernel = SOLVER_SERIAL, .grain = 32768, .layout = SORTED},
    {.kernel = SOLVER_SERIAL, .grain = 4096, .layout = SLICED},
    {.kernel = SOLVER_SERIAL, .grain = 16384, .layout = SLICED, .is_surveyed = true},
    {.kernel = SOLVER_SERIAL, .grain = 65536, .layout = SLICED, .is_tried_with_rewrites = true},
    {.kernel = SOLVER_RUNS, .is_surveyed = true},
    {.kernel = SOLVER_NODES, .is_surveyed = true},
    {.kernel = SOLVER_LEVELS, .grain = 512, .layout = SLICED, .is_tried_with_rewrites = true},
    {.kernel = SOLVER_WAITS, .grain = 512, .layout = SLICED, .is_tried_with_rewrites = true},
    {.kernel = SOLVER_WAITS, .grain = 2048, .layout = SLICED},
    {.kernel = SOLVER_WAITS, .grain = 8192, .layout = SLICED, .is_surveyed = true},
    {.kernel = SOLVER_WAITS, .grain = 32768, .layout = SLICED},
    {.kernel = SOLVER_WAITS, .grain = 16384, .layout = SORTED},
    {.kernel = SOLVER_WAITS, .grain = 2048},
    {.kernel = SOLVER_WAITS, .grain = 16384},
    {LARTUNE_TARGET_CUDA, GPU_SOLVER_LEVELS, .is_tried_with_rewrites = true},
    {LARTUNE_TARGET_CUDA, GPU_SOLVER_SYNCFREE, .is_tried_with_rewrites = true},
};

static bool enter(struct tuning *t, struct candidates *all, const struct solver_setting *s,
                  enum strategy strategy) {
    const struct tune_request *request = t->request;
    struct rewriting *r = (struct rewriting *)all->space + strategy;
    if (s->target != request->machine.target || (strategy && !s->is_tried_with_rewrites) ||
        (request->is_brief && !s->is_surveyed))
        return true;
    const struct kernel *kernel = request_registry(request)->kernels[s->kernel];
    bool threads_wait = kernel->apply_until != NULL;
    if (request->kernel ? kernel != request->kernel : threads_wait && request->machine.threads == 1)
        return true;
    if (s->kernel == BASELINE_INDEX && !strategy) {
        all->list[all->count++] = all->baseline;
        return true;
    }
    struct candidate *c = tuning_new_candidate(t, all->baseline->reordered, s->kernel, all->values);
    if (!c) return false;
    c->analysis = request->is_brief ? all->baseline->analysis : &r->system;
    /* A survey's reader has its own margins, and times what it tries. */
    c->penalties = request->is_brief ? 0 : threads_wait + (strategy != STRATEGY_NONE);
    c->setup.parameters[SOLVE_REWRITE] = strategy;
    c->setup.parameters[SOLVE_GRAIN] = s->grain;
    c->setup.parameters[SOLVE_SORTED] = s->layout != IN_ORDER;
    c->setup.parameters[SOLVE_SLICED] = s->layout == SLICED && !c->setup.live;
    c->setup.parameters[SOLVE_CODED] = s->grain && s->layout != SLICED && !c->setup.live &&
                                       all->baseline->bytes > (double)request->machine.l3_bytes / 2;
    c->setup.rewrites = r->rewrites;
    return !candidates_admit(all, c, t->a) || t->predictor->predict(t, c);
}

static bool enter_settings(struct tuning *t, struct candidates *all, enum strategy strategy) {
    for (int i = 0; i < COUNT_OF(settings); i++)
        if (!enter(t, all, &settings[i], strategy)) return false;
    return true;
}

static bool enter_baseline(struct tuning *t, struct candidates *all, struct rewriting *none) {
    struct reordered *original = tuning_reorder(t, ORDERING_NONE_INDEX);
    struct candidate *c =
        original ? tuning_new_candidate(t, original, BASELINE_INDEX, all->values) : NULL;
    if (!c) return false;
    all->baseline = c;
    if (t->request->is_brief) {
        c->analysis = sweep_sample_take(t, NULL, solve_as_sweep(&c->setup.problem), &t->pool);
        none->is_usable = c->analysis != NULL;
        return none->is_usable && t->predictor->predict(t, c);
    }
    c->analysis = original->analysis = &none->system;
    none->is_usable = triangle_check(t->a, form_applied(&c->setup.problem), false) &&
                      system_prepare(t->a, &c->setup, &t->pool, &none->system) &&
                      system_levels(&none->system, &t->pool) &&
                      levels_measure(&none->system.t, &none->system.levels, &none->levels);
    return none->is_usable && t->predictor->predict(t, c);
}

/* What a manifest says of the levels, as they are and after each strategy that was run. */
static json_t *levels_to_json(const struct rewriting *rewritings) {
    json_t *object = json_object();
    const struct csr *original = &rewritings[STRATEGY_NONE].system.t.below;
    for (enum strategy strategy = 0; strategy < STRATEGIES; strategy++) {
        const struct rewriting *r = &rewritings[strategy];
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

bool sptrsv_enumerate(struct tuning *t, struct candidates *all) {
    struct rewriting *rewritings = all->space =
        pool_take_zeroed(&t->pool, STRATEGIES, sizeof *rewritings);
    if (!rewritings || !enter_baseline(t, all, &rewritings[STRATEGY_NONE])) return false;
    for (enum strategy strategy = 0; strategy < STRATEGIES; strategy++) {
        struct rewriting *r = &rewritings[strategy];
        if (!is_wanted(t->request, all, strategy)) continue;
        if (strategy && !run_strategy(t, &rewritings[STRATEGY_NONE].system.t, strategy, r))
            return false;
        if (r->is_usable && (!strategy || r->rewrites.count) && !enter_settings(t, all, strategy))
            return false;
    }
    if (!candidates_add_detail(all, "levels", levels_to_json(rewritings))) return false;
    /* A strategy that was forced may have come to nothing. */
    return all->count > 0 || is_wanted(t->request, all, STRATEGY_NONE) ||
           enter_settings(t, all, STRATEGY_NONE);
}
