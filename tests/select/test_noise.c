/* The search on a clock with seeded noise and lucky streaks. */
#include <math.h>
#include <string.h>

#include "select/spmm/cost_model.h"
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

static struct script {
    call_seconds *truth;
    bool (*is_lucky)(const struct candidate *c);
    unsigned lucky_turns; /* a bit for each: the search is the first, and each look one more */
    double luck;          /* scales the times of the lucky */
    double slowing;       /* of the whole machine, at each turn */
    double noise;         /* the most by which a sample, and again a build, is off */
    uint64_t seed;
    int turn, samples_afresh;
    bool has_timed, has_searched;
    double now;
} script;

static double noise_of(uint64_t key) {
    uint64_t z = (script.seed * 1000003 + key + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 31) * 0xbf58476d1ce4e5b9;
    return 1 + script.noise * (2 * ldexp((double)((z ^ z >> 29) >> 11), -53) - 1);
}

static double scripted_now(void) {
    return script.now;
}

static bool scripted_time(const struct subject *subject, int calls, double *seconds) {
    const struct candidate *c = subject->candidate;
    bool is_lucky = script.lucky_turns >> script.turn & 1 && script.is_lucky(c);
    uint64_t build = 100 * script.turn + 2 * c->index + (c->reordered->old_index != NULL);
    *seconds = calls * script.truth(c) * (is_lucky ? script.luck : 1) *
               pow(1 + script.slowing, script.turn) * noise_of(build) *
               noise_of(1000 + (uint64_t)(1e6 * script.now));
    script.now += *seconds;
    script.samples_afresh += script.turn > 0;
    script.has_timed = true;
    return true;
}

static struct tuning_method method;
static bool (*real_check)(const struct tuning *, const struct candidate *, const void *,
                          const void *);

static bool search_in_one_turn(struct tuning *t, struct candidates *all) {
    return script.has_searched = tuner_of(&t->request->problem)->method->search(t, all);
}

/* Each build is checked, so the first check after a timing starts a turn. */
static bool count_turns(const struct tuning *t, const struct candidate *c, const void *x,
                        const void *y) {
    script.turn += script.has_timed && script.has_searched;
    script.has_timed = false;
    return !real_check || real_check(t, c, x, y);
}

static bool predict_a_tie(const struct tuning *t, struct candidate *c) {
    (void)t;
    c->predicted = c->predicted_load = 1;
    return true;
}

static int winners_grain;

static struct plan_entry tune(const struct csr *a, struct tune_request request, struct script s) {
    struct cost_model free_of_cost = {0}; /* only SpMM reads it */
    const struct predictor predictor = {
        .id = "", .is_rough = true, .model = &free_of_cost, .predict = predict_a_tie};
    const struct clock clock = {scripted_now, scripted_time};
    SCOPED_TUNING(tuning) = tuning_start(a, &request, &predictor, &clock);
    struct new_plan plan;
    method = *tuning.method;
    real_check = method.is_right;
    method.is_right = count_turns;
    method.search = search_in_one_turn;
    tuning.method = &method;
    script = s;
    REQUIRE(tune_plan(&tuning, LARTUNE_VALUES_COPY, &plan));
    winners_grain =
        (int)json_integer_value(json_object_get(plan.entry.choices[0].parameters, "grain"));
    return plan.entry;
}

static struct plan_entry tune_product(struct script s) {
    SCOPED_POOL(pool);
    struct csr a = generated(KIND_MESH2D, 100, 1, &pool);
    unsigned both = ordering_bit("none") | ordering_bit("rcm");
    return tune(&a, (struct tune_request){.machine = machine, .orderings = both}, s);
}

static bool is_reordered(const struct candidate *c) {
    return c->reordered->old_index != NULL;
}

static bool is_sliced(const struct candidate *c) {
    return has_kernel(c, "sliced");
}

static double sliced_is_best(const struct candidate *c) {
    return (is_sliced(c) ? 0.01 : 0.02) * (is_reordered(c) ? 1.125 : 1);
}

static double csr_is_best(const struct candidate *c) {
    return (has_kernel(c, "csr") ? 0.01 : 0.011) * (is_reordered(c) ? 1.125 : 1);
}

static void assert_chose(const struct plan_entry *plan, const char *kernel) {
    assert_string_equal(plan->choices[0].kernel, kernel);
    assert_string_equal(plan->choices[0].ordering, "none");
    assert_true(plan->measured.seconds == plan->choices[0].measured_seconds);
    for (int i = 1; i < plan->choice_count; i++)
        assert_true(plan->choices[i].measured_seconds >= plan->measured.seconds);
}

static void a_lucky_ordering_or_kernel_is_dropped_and_its_time_corrected(void **state) {
    (void)state;
    struct plan_entry plan =
        tune_product((struct script){sliced_is_best, is_reordered, 1, .luck = 0.7});
    assert_chose(&plan, "sliced");
    assert_float_equal(plan.choices[1].measured_seconds / plan.measured.seconds, 1.125, 1e-6);
    plan = tune_product((struct script){csr_is_best, is_sliced, 1, .luck = 0.5});
    assert_chose(&plan, "csr");
    assert_float_equal(plan.measured.seconds, 0.01, 1e-6);
}

static void a_narrow_lead_does_not_last_by_being_lucky_twice(void **state) {
    (void)state;
    struct plan_entry plan =
        tune_product((struct script){sliced_is_best, is_reordered, 3, .luck = 0.83});
    assert_chose(&plan, "sliced");
}

static void one_unlucky_look_does_not_cost_the_winner_its_place(void **state) {
    (void)state;
    struct plan_entry plan = tune_product((struct script){sliced_is_best, is_sliced, 2, .luck = 5});
    assert_chose(&plan, "sliced");
    assert_float_equal(plan.measured.csr_seconds / plan.measured.seconds, 2, 1e-6);
}

static void a_clear_winner_takes_one_brief_look_whose_times_are_recorded(void **state) {
    (void)state;
    struct plan_entry plan = tune_product((struct script){sliced_is_best, .slowing = 0.5});
    assert_chose(&plan, "sliced");
    assert_int_equal(script.turn, 1);
    assert_in_range(script.samples_afresh, 1, 12);
    assert_float_equal(plan.measured.seconds, 0.015, 1e-6);
    assert_float_equal(plan.measured.csr_seconds, 0.03, 1e-6);
}

/* With builds that are off by up to 9%, one of the many slower candidates often leads a search. */
static void seeded_noise_does_not_change_the_choice(void **state) {
    (void)state;
    int wrong = 0, disputed = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct plan_entry plan =
            tune_product((struct script){csr_is_best, .noise = 0.09, .seed = seed});
        wrong += strcmp(plan.choices[0].kernel, "csr") != 0 ||
                 strcmp(plan.choices[0].ordering, "none") != 0;
        disputed += script.turn > 2;
    }
    print_message("%d wrong, %d disputed\n", wrong, disputed);
    assert_in_range(disputed, 10, 40);
    assert_in_range(wrong, 0, 4);
}

static bool is_not_plain(const struct candidate *c) {
    const int *p = c->setup.parameters;
    return !has_kernel(c, "csr") || p[SPMM_PREFETCH] || p[SPMM_STREAM] || is_reordered(c);
}

static double plain_is_best(const struct candidate *c) {
    return !is_not_plain(c) ? 0.01 : has_kernel(c, "csr") && !is_reordered(c) ? 0.011 : 0.02;
}

/* Plain CSR with a switch on is the same kernel, and must not take the plain one's place. */
static void many_vectors_keep_no_lucky_switch(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = generated(KIND_MESH2D, 100, 0, &pool);
    struct tune_request request = {.problem = spmm_problem(8, LARTUNE_ROW_MAJOR),
                                   .machine = machine};
    struct plan_entry plan =
        tune(&a, request, (struct script){plain_is_best, is_not_plain, 1, .luck = 0.7});
    assert_float_equal(plan.measured.seconds, 0.01, 1e-6);
    assert_true(plan.measured.seconds == plan.measured.csr_seconds);
    const struct plan_choice *winner = plan.choices;
    for (const struct plan_choice *c = winner + 1; c < winner + plan.choice_count; c++)
        assert_true(strcmp(c->kernel, winner->kernel) != 0 ||
                    strcmp(c->ordering, winner->ordering) != 0);
}

static bool has_waiting_threads(const struct candidate *c) {
    return c->kernel->apply_until != NULL;
}

static bool has_small_tasks(const struct candidate *c) {
    return c->setup.parameters[SOLVE_GRAIN] == 4096;
}

static double large_serial_tasks_are_best(const struct candidate *c) {
    if (!has_kernel(c, "serial")) return 0.013;
    return c->setup.parameters[SOLVE_GRAIN] == 65536 ? 0.01 : 0.012;
}

static void a_solver_keeps_no_lucky_threads_or_parameter(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr mesh = generated(KIND_MESH2D, 100, 0, &pool), a = solvable(&mesh, true, &pool);
    struct tune_request request = {sptrsv_problem(LOWER, false), machine,
                                   .strategies = 1U << STRATEGY_NONE};
    for (int i = 0; i < 2; i++) {
        struct script s = {large_serial_tasks_are_best, i ? has_small_tasks : has_waiting_threads,
                           1, .luck = 0.5};
        assert_string_equal(tune(&a, request, s).choices[0].kernel, "serial");
        assert_int_equal(winners_grain, 65536);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lucky_ordering_or_kernel_is_dropped_and_its_time_corrected),
        cmocka_unit_test(a_narrow_lead_does_not_last_by_being_lucky_twice),
        cmocka_unit_test(one_unlucky_look_does_not_cost_the_winner_its_place),
        cmocka_unit_test(a_clear_winner_takes_one_brief_look_whose_times_are_recorded),
        cmocka_unit_test(seeded_noise_does_not_change_the_choice),
        cmocka_unit_test(many_vectors_keep_no_lucky_switch),
        cmocka_unit_test(a_solver_keeps_no_lucky_threads_or_parameter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
