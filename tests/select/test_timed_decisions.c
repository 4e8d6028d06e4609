/* What each operation's search makes of given times. The kernels are built and checked for real. */
#include <math.h>
#include <string.h>

#include "select/tune/benchmark.h"
#include "select/tune/tune.h"
#include "spmm/kernel.h"
#include "sptrsv/kernel.h"
#include "tests/support/fake_clock.h"
#include "tests/support/systems.h"

#include "tests/support/support.h"

static const struct machine machine = {.threads = 2,
                                       .line_bytes = 64,
                                       .l1_bytes = 32 << 10,
                                       .l2_bytes = 1 << 20,
                                       .l3_bytes = 32 << 20};

/* Everything else takes a second. */
static const char *favourite;
static double favourites_seconds;

static double by_kernel(const struct candidate *c) {
    return has_kernel(c, favourite) ? favourites_seconds : 1;
}

/* It needs no features and no model: later kernels are better, up to `relay`, and `csr` is the
 * worst. */
static bool predict_by_index(const struct tuning *t, struct candidate *c) {
    int rank = c->index <= kernel_find(request_registry(t->request), "relay") ? c->index : 0;
    c->predicted = (c->reordered->old_index ? 0.1 : 1) / (1 + rank);
    c->predicted_load = 0;
    return true;
}

static struct plan_entry tune_spmv(const char *fastest, bool is_rough, unsigned forced_orderings) {
    SCOPED_POOL(pool);
    struct csr a = generated(KIND_MESH2D, 200, 1, &pool);
    struct predictor predictor = {
        .id = "by index", .is_rough = is_rough, .predict = predict_by_index};
    favourite = fastest;
    favourites_seconds = 0.5;
    return tune_on_fake_clock(
        &a, (struct tune_request){.machine = machine, .orderings = forced_orderings},
        LARTUNE_VALUES_COPY, &predictor, by_kernel, NULL);
}

static void timing_overrules_the_predictor_among_its_leaders(void **state) {
    (void)state;
    struct plan_entry plan = tune_spmv("stencil", false, 0);
    assert_string_equal(plan.choices[0].kernel, "stencil");
    assert_string_equal(plan.chosen_by, "timing");
    assert_true(plan.measured.seconds == 0.5 && plan.measured.csr_seconds == 1);
    assert_string_not_equal(tune_spmv("merbit", false, 0).choices[0].kernel, "merbit");
    assert_string_equal(tune_spmv("merbit", true, 0).choices[0].kernel, "merbit");
}

static void the_baseline_wins_whatever_was_predicted(void **state) {
    (void)state;
    assert_string_equal(tune_spmv("csr", false, 0).choices[0].kernel, "csr");
}

static void an_overrated_ordering_does_not_crowd_out_the_original_order(void **state) {
    (void)state;
    struct plan_entry plan = tune_spmv("relay", false, ordering_bit("none") | ordering_bit("rcm"));
    assert_string_equal(plan.choices[0].kernel, "relay");
    assert_string_equal(plan.choices[0].ordering, "none");
}

static int analyses;

static bool count_analyses(struct tuning *t, struct reordered *r) {
    (void)t;
    features_add(&r->features, ++analyses, "analysis");
    return true;
}

static void orderings_that_agree_are_analysed_once(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = generated(KIND_MESH2D, 20000, 1, &pool);
    const struct tune_request request = {.machine = machine};
    const struct predictor predictor = {.analyse = count_analyses};
    SCOPED_TUNING(tuning) = tuning_start(&a, &request, &predictor, NULL);
    const char *const names[] = {"pgorder", "degree", "rcm"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        const struct reordered *r = tuning_reorder(&tuning, __builtin_ctz(ordering_bit(names[i])));
        REQUIRE(r);
        assert_string_equal(r->ordering->name, names[i]);
        assert_near(features_value(&r->features, "analysis"), 1 + i % 2, 0);
    }
}

static bool predict_with_a_guess(const struct tuning *t, struct candidate *c) {
    c->is_guessed = has_kernel(c, "merbit");
    return predict_by_index(t, c);
}

static bool predict_microseconds(const struct tuning *t, struct candidate *c) {
    bool ok = predict_by_index(t, c);
    c->predicted *= 1e-5;
    return ok;
}

static void doubt_fully(const struct tuning *t, struct candidates *all) {
    (void)t;
    all->doubt = 1;
}

static bool predict_a_close_race(const struct tuning *t, struct candidate *c) {
    bool ok = predict_by_index(t, c);
    c->predicted += 2;
    return ok;
}

static void doubt_widens_the_search(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = generated(KIND_MESH2D, 200, 1, &pool);
    favourite = "merbit";
    favourites_seconds = 0.5;
    for (int doubts = 0; doubts < 2; doubts++) {
        const struct predictor predictor = {
            .id = "", .predict = predict_a_close_race, .weigh_risks = doubts ? doubt_fully : NULL};
        struct plan_entry plan =
            tune_on_fake_clock(&a, (struct tune_request){.machine = machine}, LARTUNE_VALUES_COPY,
                               &predictor, by_kernel, NULL);
        assert_int_equal(strcmp(plan.choices[0].kernel, "merbit") == 0, doubts);
    }
}

static void a_kernel_ranked_low_is_timed_if_that_is_a_guess_or_costs_little(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = generated(KIND_MESH2D, 200, 1, &pool);
    const struct predictor predictors[] = {{.id = "", .predict = predict_with_a_guess},
                                           {.id = "", .predict = predict_microseconds}};
    favourite = "merbit";
    favourites_seconds = 0.5;
    for (int i = 0; i < COUNT_OF(predictors); i++) {
        struct plan_entry plan =
            tune_on_fake_clock(&a, (struct tune_request){.machine = machine}, LARTUNE_VALUES_COPY,
                               &predictors[i], by_kernel, NULL);
        assert_string_equal(plan.choices[0].kernel, "merbit");
    }
}

static struct plan_entry tune_solve(double waits_seconds) {
    SCOPED_POOL(pool);
    struct csr mesh = generated(KIND_MESH2D, 200, 0, &pool), a = solvable(&mesh, true, &pool);
    favourite = "waits";
    favourites_seconds = waits_seconds;
    return tune_on_fake_clock(&a,
                              (struct tune_request){sptrsv_problem(LOWER, false), machine,
                                                    .strategies = 1U << STRATEGY_NONE},
                              LARTUNE_VALUES_COPY, NULL, by_kernel, NULL);
}

static void a_solver_whose_threads_wait_must_win_by_a_margin(void **state) {
    (void)state;
    assert_string_equal(tune_solve(0.94).choices[0].kernel, "waits");
    assert_string_not_equal(tune_solve(0.96).choices[0].kernel, "waits");
    assert_true(tune_solve(0.94).measured.csr_seconds == 1);
}

/* The rewritten take half the time. */
static double by_rewriting(const struct candidate *c) {
    return c->setup.rewrites.count ? 0.5 : 1;
}

static void a_rewritten_winner_is_followed_by_a_solver_that_needs_no_rewrites(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = chain(200, 1, 1, &pool);
    struct tune_request request = {sptrsv_problem(LOWER, false), machine, .thin = 2};
    struct plan_entry plan =
        tune_on_fake_clock(&a, request, LARTUNE_VALUES_COPY, NULL, by_rewriting, NULL);
    assert_true(plan.choices[0].measured_seconds == 0.5 && plan.choices[1].measured_seconds == 1);
    assert_true(plan.choices[2].measured_seconds == 0.5);
}

static int wanted_switches; /* bit 0 for prefetching, and bit 1 for streaming */

static double by_switches(const struct candidate *c) {
    int switches = !!c->setup.parameters[SPMM_PREFETCH] + 2 * c->setup.parameters[SPMM_STREAM];
    return 1 + 0.05 * __builtin_popcount(switches ^ wanted_switches);
}

static bool predict_a_tie(const struct tuning *t, struct candidate *c) {
    (void)t;
    c->predicted = c->predicted_load = 1;
    return true;
}

static void hill_climbing_reaches_the_fastest_switches(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    SCOPED_PREDICTOR(predictor);
    struct csr a = generated(KIND_MESH2D, 200, 0, &pool);
    struct tune_request request = {.problem = spmm_problem(8, LARTUNE_ROW_MAJOR),
                                   .machine = machine};
    REQUIRE(predictor_load(&request, NULL, &pool, &predictor));
    predictor.predict = predict_a_tie;
    for (wanted_switches = 0; wanted_switches < 4; wanted_switches++) {
        json_auto_t *found = NULL;
        struct plan_entry plan =
            tune_on_fake_clock(&a, request, LARTUNE_VALUES_COPY, &predictor, by_switches, &found);
        assert_int_equal(json_integer_value(json_object_get(found, "prefetch")) > 0,
                         wanted_switches & 1);
        assert_int_equal(json_integer_value(json_object_get(found, "stream")),
                         wanted_switches >> 1);
        assert_string_equal(plan.choices[0].ordering, "none"); /* a tie does not earn an ordering */
    }
}

static void loading_counts_only_against_the_calls_expected(void **state) {
    (void)state;
    const struct reordered original = {0};
    struct candidate quick = {&original, .measured = 1, .measured_load = 100};
    struct candidate light = {&original, .measured = 2, .measured_load = 0};
    struct candidate untimed = {&original, .measured = NAN, .predicted = 0.1};
    assert_true(ranks_before(&quick, &light, 0) && ranks_before(&quick, &light, 101));
    assert_true(ranks_before(&light, &quick, 99) && ranks_before(&light, &untimed, 0));
}

/* What `stencil` takes. Every other kernel takes a second for a call, and none to build. */
static struct script {
    double warm, disturbed, load;
    double first_stall; /* added to its first build */
} script;
static double script_time;

static double scripted_now(void) {
    return script_time;
}

static bool scripted_time(const struct subject *subject, int calls, double *seconds) {
    double own = subject->time == benchmark_time_disturbed ? script.disturbed : script.warm;
    *seconds = calls * (has_kernel(subject->candidate, "stencil") ? own : 1);
    script_time += *seconds;
    return true;
}

static const struct kernel *real_stencil;

static void *build_slowly(const struct csr *a, const struct kernel_setup *setup,
                          struct pool *pool) {
    script_time += script.load + script.first_stall;
    script.first_stall = 0;
    return real_stencil->build(a, setup, pool);
}

static bool predict_and_slow_down(const struct tuning *t, struct candidate *c) {
    static struct kernel slow;
    if (has_kernel(c, "stencil")) {
        real_stencil = c->kernel;
        slow = *c->kernel;
        slow.build = build_slowly;
        c->kernel = &slow;
    }
    return predict_by_index(t, c);
}

static struct recorded_use use_with(int64_t calls, double library_seconds, int64_t value_changes) {
    struct tune_request request = {.machine = machine};
    return (struct recorded_use){request_key(&request, LARTUNE_F64, LARTUNE_VALUES_COPY),
                                 .calls = calls,
                                 .loads = 1,
                                 .value_changes = value_changes,
                                 .fewest_calls = calls,
                                 .seconds = (double)calls * library_seconds,
                                 .passes = (double)calls};
}

/* The kernel, or "none". A use of no calls stands for no recording. */
static const char *choice_for(struct recorded_use use, struct script times, bool is_forced) {
    SCOPED_POOL(pool);
    struct csr a = generated(KIND_MESH2D, 200, 0, &pool);
    struct predictor predictor = {.id = "", .is_rough = true, .predict = predict_and_slow_down};
    struct tune_request request = {.machine = machine,
                                   .orderings = is_forced ? ordering_bit("none") : 0};
    struct plan_key key = request_key(&request, a.type, LARTUNE_VALUES_COPY);
    const struct clock clock = {scripted_now, scripted_time};
    if (use.calls) request_follow(&request, usage_of(&use, &key, 0));
    SCOPED_TUNING(tuning) = tuning_start(&a, &request, &predictor, &clock);
    struct new_plan plan;
    script = times;
    REQUIRE(tune_plan(&tuning, LARTUNE_VALUES_COPY, &plan));
    return plan.is_gainless ? "none" : plan.entry.choices[0].kernel;
}

static const struct script HALF = {0.5, 0.5, .load = 10};

static void a_recording_is_tuned_with_the_caches_disturbed(void **state) {
    (void)state;
    struct script only_warm = {0.5, 2, .load = 0}, only_disturbed = {2, 0.5, .load = 0};
    assert_string_equal(choice_for(use_with(0, 0, 0), only_warm, false), "stencil");
    assert_string_not_equal(choice_for(use_with(1000, 3, 0), only_warm, false), "stencil");
    assert_string_equal(choice_for(use_with(1000, 3, 0), only_disturbed, false), "stencil");
}

static void a_plan_must_repay_its_loading_and_its_refreshes(void **state) {
    (void)state;
    struct recorded_use with_a_burst = use_with(1000, 1, 200);
    with_a_burst.brief_changes = 199;
    assert_string_equal(choice_for(use_with(60, 1, 0), HALF, false), "stencil");
    assert_string_equal(choice_for(use_with(25, 1, 0), HALF, false), "none");
    assert_string_equal(choice_for(use_with(10, 1, 0), HALF, false), "none");
    assert_string_equal(choice_for(use_with(1000, 1, 20), HALF, false), "stencil");
    assert_string_equal(choice_for(use_with(1000, 1, 200), HALF, false), "none");
    assert_string_equal(choice_for(with_a_burst, HALF, false), "stencil");
    assert_string_equal(choice_for(use_with(25, 1, 0), HALF, true), "stencil");
}

static void a_slow_library_is_beaten_by_the_kernel_that_loads_soonest(void **state) {
    (void)state;
    const char *kernel = choice_for(use_with(1000, 3, 200), HALF, false);
    assert_string_not_equal(kernel, "none");
    assert_string_not_equal(kernel, "stencil");
}

static void a_doubtful_comparison_keeps_the_plan(void **state) {
    (void)state;
    struct recorded_use killed = use_with(10, 1, 0), other_threads = use_with(10, 1, 0);
    killed.fewest_calls = 0;
    other_threads.key.threads = 7;
    assert_string_not_equal(choice_for(killed, HALF, false), "none");
    assert_string_not_equal(choice_for(other_threads, HALF, false), "none");
    /* The recording's machine was three times as fast. */
    assert_string_equal(choice_for(use_with(1000, 0.33, 0), HALF, false), "stencil");
    assert_string_equal(
        choice_for(use_with(60, 1, 0), (struct script){0.5, 0.5, 10, .first_stall = 15}, false),
        "stencil");
}

/* A library with blocks of its own is far faster than the plain loop, and the plan is not. */
static void a_short_run_does_not_bet_its_loading_on_a_doubt(void **state) {
    (void)state;
    const struct script cheap = {0.5, 0.5, .load = 3};
    assert_string_equal(choice_for(use_with(40, 0.5, 0), cheap, false), "none");
    assert_string_equal(choice_for(use_with(1000, 0.5, 0), cheap, false), "stencil");
}

static void a_plan_also_repays_its_preparation_and_whole_rebuilds(void **state) {
    (void)state;
    const struct plan_times times = {.seconds = 0.47, .csr_seconds = 1, .load_seconds = 5.9};
    struct recorded_use use = use_with(100, 1, 0), changing = use_with(100, 1, 10);
    struct usage plain = usage_of(&use, &use.key, 0), newton = usage_of(&changing, &use.key, 0);
    struct usage transposed = plain, stalled = plain;
    transposed.preparing_seconds = 10;
    stalled.preparing_seconds = 1000;
    use.key.problem = lu_problem(1, true);
    struct usage factors = usage_of(&use, &use.key, 0);
    assert_true(usage_break_even(&plain, true, &times) == 23);
    assert_true(usage_break_even(&transposed, true, &times) == 43);
    assert_true(usage_break_even(&stalled, true, &times) == 63);
    assert_true(usage_break_even(&factors, true, &times) == 33);
    assert_true(usage_break_even(&newton, true, &times) < 100);
    assert_true(isinf(usage_break_even(&newton, false, &times)));
}

static void a_recorded_time_counts_for_each_pass(void **state) {
    (void)state;
    struct recorded_use use = use_with(20, 6, 0);
    use.passes = 120;
    struct usage usage = usage_of(&use, &use.key, 0);
    assert_true(usage.library_seconds == 1 && usage.calls == 20);
    assert_int_equal(usage_passes_per_build(&usage, &use.key.problem), 120);
    assert_string_equal(choice_for(use, HALF, false), "stencil");
    assert_string_equal(choice_for(use_with(20, 1, 0), HALF, false), "none");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(timing_overrules_the_predictor_among_its_leaders),
        cmocka_unit_test(the_baseline_wins_whatever_was_predicted),
        cmocka_unit_test(an_overrated_ordering_does_not_crowd_out_the_original_order),
        cmocka_unit_test(orderings_that_agree_are_analysed_once),
        cmocka_unit_test(doubt_widens_the_search),
        cmocka_unit_test(a_kernel_ranked_low_is_timed_if_that_is_a_guess_or_costs_little),
        cmocka_unit_test(a_solver_whose_threads_wait_must_win_by_a_margin),
        cmocka_unit_test(a_rewritten_winner_is_followed_by_a_solver_that_needs_no_rewrites),
        cmocka_unit_test(hill_climbing_reaches_the_fastest_switches),
        cmocka_unit_test(loading_counts_only_against_the_calls_expected),
        cmocka_unit_test(a_recording_is_tuned_with_the_caches_disturbed),
        cmocka_unit_test(a_plan_must_repay_its_loading_and_its_refreshes),
        cmocka_unit_test(a_slow_library_is_beaten_by_the_kernel_that_loads_soonest),
        cmocka_unit_test(a_doubtful_comparison_keeps_the_plan),
        cmocka_unit_test(a_short_run_does_not_bet_its_loading_on_a_doubt),
        cmocka_unit_test(a_plan_also_repays_its_preparation_and_whole_rebuilds),
        cmocka_unit_test(a_recorded_time_counts_for_each_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
