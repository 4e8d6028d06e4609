#include "select/tune/tune.h"

#include <math.h>

struct candidates *tune_enumerate(struct tuning *t, lartune_values values) {
    const struct kernel *forced = t->request->kernel;
    struct candidates *all = pool_take(&t->pool, 1, sizeof *all);
    if (!all || !request_allows(t->request, values)) return NULL;
    *all = (struct candidates){
        .values = values,
        .declined = {LARTUNE_INVALID_INPUT, "the forced choices leave no candidate"},
        .gate_speedup = NAN,
        .verdict = VERDICT_SKIP,
        .details = tuning_keep(t, json_object())};
    if (!t->method->enumerate(t, all)) return NULL;
    bool is_added_later = t->request->is_exhaustive && forced && forced->role != ROLE_OWN;
    return all->count > 0 || is_added_later || restore_error(&all->declined) ? all : NULL;
}

static void put_first(struct candidates *all, struct candidate *c) {
    for (int i = all->count++; i > 0; i--) all->list[i] = all->list[i - 1];
    all->list[0] = c;
}

/* Lists other libraries' kernels as a program calls them: on the matrix as it is. */
static bool admit_libraries(struct tuning *t, const struct candidate *baseline, bool only_rivals,
                            struct candidates *into) {
    const struct registry *registry = request_registry(t->request);
    for (int k = 0; k < registry->count; k++) {
        const struct kernel *kernel = registry->kernels[k];
        if (only_rivals ? !kernel->is_rival : kernel->role == ROLE_OWN) continue;
        struct candidate *c = tuning_new_candidate(t, baseline->reordered, k, LARTUNE_VALUES_COPY);
        if (!c) return false;
        c->bytes = baseline->bytes;
        candidates_admit(into, c, t->a);
    }
    return true;
}

static bool allows_rivals(const struct tune_request *request) {
    return !request->kernel && request->vectors == LARTUNE_VECTORS_ORIGINAL &&
           (!request->orderings || request->orderings & 1U << ORDERING_NONE_INDEX) &&
           (!request->strategies || request->strategies & 1U << STRATEGY_NONE);
}

/* Times the winner again, beside what a program that calls cuSPARSE runs. A rival that is faster
 * goes first. That tells the shim to leave the call to cuSPARSE, and the API to take a runner-up.
 */
static bool race_rivals(struct tuning *t, struct candidates *all) {
    struct candidate again = *all->list[0], *fastest = &again;
    struct candidates race = {.list = {&again}, .count = 1};
    if (!allows_rivals(t->request)) return true;
    if (!admit_libraries(t, all->baseline, true, &race)) return false;
    if (race.count > 1 && !candidates_verify(t, race.list, race.count, MEASURE_TOGETHER))
        return false;
    for (int i = 1; i < race.count; i++)
        if (race.list[i]->measured < fastest->measured) fastest = race.list[i];
    if (fastest == &again) return true;
    fastest->measured *= all->list[0]->measured / again.measured; /* to the others' scale */
    put_first(all, fastest);
    return true;
}

static double break_even_of(const struct tuning *t, const struct candidates *all,
                            const struct plan_times *times) {
    bool writes_in_place = operation_of(&t->request->problem)->can_be_refreshed &&
                           !all->list[0]->kernel->rebuilds_cheaply;
    return usage_break_even(&t->request->usage, writes_in_place, times);
}

/* One stall can spoil a build's only timing, and a noisy spell a close result. So a plan that would
 * gain with better luck is timed again, and keeps the better of its two results. */
static bool take_second_opinion(struct tuning *t, const struct candidates *all,
                                struct plan_times *times) {
    struct plan_times lucky = {0.8 * times->seconds, times->csr_seconds, times->load_seconds / 3};
    if (break_even_of(t, all, &lucky) > t->request->usage.steady_calls) return true;
    struct candidate winner = *all->list[0], baseline = *all->baseline;
    struct candidate *both[] = {&winner, &baseline};
    int count = all->list[0] == all->baseline ? 1 : 2;
    if (!candidates_verify(t, both, count, MEASURE_TOGETHER)) return false;
    times->load_seconds = fmin(times->load_seconds, winner.measured_load);
    struct plan_times again = {winner.measured, both[count - 1]->measured, times->load_seconds};
    if (break_even_of(t, all, &again) < break_even_of(t, all, times)) *times = again;
    return true;
}

/* A forced plan is kept even if it gains nothing, and then promises nothing. */
static bool weigh_against_library(struct tuning *t, const struct candidates *all,
                                  struct new_plan *plan) {
    const struct tune_request *request = t->request;
    const struct usage *usage = &request->usage;
    struct plan_times *times = &plan->entry.measured;
    if (usage->library_seconds == 0 || isnan(times->seconds)) return true;
    if (break_even_of(t, all, times) > usage->steady_calls && !take_second_opinion(t, all, times))
        return false;
    double break_even = break_even_of(t, all, times);
    bool gains = break_even <= usage->steady_calls;
    plan->is_gainless = !gains && !request_is_forced(request);
    if (gains || plan->is_gainless)
        plan->entry.recorded = (struct recorded_gain){usage->library_seconds, usage->fewest_calls,
                                                      gains ? (int64_t)break_even : 0};
    return true;
}

bool tune_plan(struct tuning *t, lartune_values values, struct new_plan *plan) {
    const struct tuning_method *method = t->method;
    struct candidates *all = tune_enumerate(t, values);
    if (!all) return false;
    candidates_rank(all->list, all->count, t->request->calls);
    return (!t->clock || method->search(t, all)) &&
           (!method->shortlist || method->shortlist(all)) &&
           (!t->clock || candidates_confirm(t, all->list, all->count, all->baseline)) &&
           (!method->prune || method->prune(all)) && (!t->clock || race_rivals(t, all)) &&
           record_choice(t, all, plan) && weigh_against_library(t, all, plan) &&
           (!t->predictor->explain || t->predictor->explain(t, all)) &&
           (!method->describe || method->describe(t, all));
}

bool tune_is_impossible(const struct tuning *t) {
    const struct problem *problem = &t->request->problem;
    const struct operation *operation = operation_of(problem);
    const struct kernel *plain = operation->registries[LARTUNE_TARGET_CPU].kernels[BASELINE_INDEX];
    struct kernel_setup setup = {.threads = 1, .isa = isa_chosen(), .problem = *problem};
    struct saved_error earlier;
    struct product product = {0};
    save_error(&earlier);
    bool is_built = (!operation->check_matrix || operation->check_matrix(t->a, &setup)) &&
                    operation->build(&product, t->a, plain, &setup, NULL, LARTUNE_VECTORS_ORIGINAL);
    product_release(&product);
    return (!is_built && error_status() == LARTUNE_INVALID_INPUT) || restore_error(&earlier);
}

bool tune_measure_all(struct tuning *t, struct candidates *all) {
    int kept = 0;
    for (int i = 0; i < all->count; i++)
        if (all->list[i] != all->baseline) all->list[kept++] = all->list[i];
    all->count = kept;
    put_first(all, all->baseline);
    return admit_libraries(t, all->baseline, false, all) &&
           candidates_measure(t, all->list, all->count, MEASURE_TOGETHER);
}
