#include "core/progress.h"
#include "report/race.h"
#include "runtime/lookup.h"
#include "select/tune/tune.h"
#include "tools/command.h"

/* The runtime runs no peer. It takes the best that needs no permutation or rewrites in its place.
 */
static const struct plan_choice *choice_to_time(const struct plan_entry *plan) {
    const struct plan_choice *winner = plan->choices;
    const struct kernel *kernel = kernel_named(plan_key_registry(&plan->key), winner->kernel);
    if (!kernel || kernel->role != ROLE_PEER) return winner;
    for (const struct plan_choice *c = winner + 1; c < winner + plan->choice_count; c++)
        if (ordering_find(c->ordering) == &ordering_none && choice_strategy(c) == STRATEGY_NONE)
            return c;
    return winner;
}

/* Unlike the runtime, this never falls back: a plan that cannot be built is an error. */
static bool list_from_manifest(struct tuning *t, const char *place, const struct csr *stored,
                               struct candidates *all) {
    SCOPED_MANIFEST(manifest);
    const struct plan_entry *plan = NULL;
    const struct plan_key wanted = request_key(t->request, t->a->type, all->values);
    struct reordered *reordered = pool_take_zeroed(&t->pool, 1, sizeof *reordered);
    if (!reordered ||
        !lookup_plan(place, stored, &wanted, machine_hardware(&t->request->machine), &manifest,
                     &plan) ||
        !manifest_permutation(&manifest, plan, &t->pool, &reordered->old_index))
        return false;
    const struct plan_choice *choice = choice_to_time(plan);
    reordered->ordering = ordering_find(choice->ordering);
    if (!reordered->ordering)
        return fail("%s: ordering %s is unknown", manifest.path, choice->ordering);
    int kernel = kernel_find(request_registry(t->request), choice->kernel);
    if (kernel < 0) return fail("%s: kernel %s is unknown", manifest.path, choice->kernel);
    struct candidate *c = tuning_new_candidate(t, reordered, kernel, all->values);
    if (!c || !manifest_rewrites(&manifest, plan, &t->pool, &c->setup.rewrites)) return false;
    parameters_from_json(choice->parameters, c->kernel, c->setup.parameters);
    all->count = 0;
    return candidates_admit(all, c, t->a) || restore_error(&all->declined);
}

/* Beside a manifest's plan, only the baseline is enumerated. */
static bool narrow_to_baseline(const struct arguments *arguments, struct tune_request *request) {
    if (request->kernel || request->orderings)
        return fail("--manifest cannot go with --kernel or --order");
    request->kernel = request_registry(request)->kernels[BASELINE_INDEX];
    request->orderings = 1U << ORDERING_NONE_INDEX;
    request->strategies = 1U << STRATEGY_NONE;
    return flags_absent(arguments, (const char *[]){"rewrite", "thin"}, 2, "--manifest");
}

static bool run(struct arguments *arguments) {
    SCOPED_POOL(pool);
    SCOPED_PREDICTOR(predictor);
    struct csr stored, applied;
    struct tune_request request;
    lartune_value_type type = LARTUNE_F64;
    int values = LARTUNE_VALUES_COPY;
    const char *manifest = flag_value(arguments, "manifest");
    if (!flag_choice(arguments, "values", values_names, 2, &values) ||
        !request_from_flags(arguments, true, &request, &type) ||
        (manifest && !narrow_to_baseline(arguments, &request)) ||
        !read_matrix_operand(arguments, arguments->operands[0], &pool, &stored) ||
        !csr_set_type(&stored, type, &pool))
        return false;
    applied = stored;
    request.is_exhaustive = true;
    if ((request.problem.transposed && !csr_transpose(&stored, &pool, &applied)) ||
        !predictor_load(&request, NULL, &pool, &predictor))
        return false;
    SCOPED_TUNING(tuning) = tuning_start(&applied, &request, &predictor, &wall_clock);
    struct candidates *all = tune_enumerate(&tuning, values);
    if (!all || (manifest && !list_from_manifest(&tuning, manifest, &stored, all)) ||
        !tune_measure_all(&tuning, all))
        return false;
    progress_clear();
    for (int i = 0; i < all->count; i++)
        if (all->list[i]->outcome == OUTCOME_WRONG) arguments->exit_status = EXIT_DIFFERENT;
    if (flag_value(arguments, "json")) return race_print_json(all);
    race_print_table(all);
    return true;
}

const struct command command_bench = {
    "bench",
    "MATRIX [--manifest FILE] [OPTIONS]",
    "Check and time every candidate, or a manifest's plan, beside plain CSR",
    1,
    {
        {"manifest", "FILE", "time the plan that the runtime would take from here"},
        FLAG_TARGET,
        FLAG_TYPE,
        FLAG_THREADS,
        {"values", "copy|live", "whether the plan owns its values (copy)"},
        FLAG_VECTORS,
        FLAG_TRANSPOSED,
        FLAG_ORDER,
        FLAG_KERNEL,
        FLAGS_OPERATION,
        FLAGS_GRAPH,
        FLAG_JSON,
    },
    run,
};
