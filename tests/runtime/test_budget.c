/* When tuning on first use spends, and how a duel ends. Times are in the baseline's calls of 1 s.
 */
#include <math.h>

#include "reorder/ordering.h"
#include "runtime/first_use/budget.h"
#include "runtime/first_use/duel.h"
#include "runtime/shim_support.h"

#include "tests/support/support.h"

enum { NEVER = -1, MOST_CALLS = 100000 };

static struct history unsurveyed(void) {
    struct plan_key key = plan_key_of((struct problem){.operation = OPERATION_SPMV},
                                      LARTUNE_TARGET_CPU, LARTUNE_F64, 1, 0, 0);
    return history_start(&(struct matrix_identity){.rows = 9, .cols = 9, .nnz = 9}, &key);
}

static int add(struct history *h, double share, double load_seconds, int trials) {
    h->findings.is_surveyed = true;
    return findings_note(&h->findings,
                         &(struct noted_candidate){.kernel = CPU_KERNELS[h->findings.count],
                                                   .trials = trials,
                                                   .predicted_share = share,
                                                   .measured_share = trials ? share : 0,
                                                   .load_seconds = load_seconds,
                                                   .bytes = 100});
}

static void add_life(struct history *h, int calls) {
    history_note_life(h, (struct life){(int64_t)h->totals.calls, calls});
    h->totals = totals_sum(h->totals, (struct totals){calls, calls, .seconds = calls});
}

static const struct situation FRESH = {.pass_seconds = 1, .orders_in_hand = 1, .room = INFINITY};

/* The calls that pass before the first move, or NEVER. */
static int wait_for(const struct history *h, struct situation s, int most_calls,
                    double changes_per_call, struct move *move) {
    double share = noted_share(&h->findings.candidates[s.holder]);
    for (int calls = 0; calls < most_calls; calls++) {
        s.life = (struct totals){calls, calls, floor(calls * changes_per_call),
                                 .seconds = calls * share};
        *move = budget_choose(h, &s);
        if (move->kind != MOVE_WAIT) return calls;
    }
    return NEVER;
}

static int wait_of(const struct history *h, struct situation s, int most_calls) {
    return wait_for(h, s, most_calls, 0, &(struct move){0});
}

static void twenty_calls_are_never_spent_on(void **state) {
    (void)state;
    struct history h = unsurveyed();
    assert_int_equal(wait_of(&h, FRESH, MOST_CALLS), 20);
    for (int run = 0; run < 1000; run++) add_life(&h, 20);
    assert_int_equal(wait_of(&h, FRESH, 20), NEVER);
    add(&h, 0.1, 1, 0);
    assert_int_equal(wait_of(&h, FRESH, 20), NEVER);
}

/* A call saves 0.97 - 0.47 = 0.5. */
static void a_plan_waits_until_the_calls_so_far_would_have_repaid_it(void **state) {
    (void)state;
    struct history h = unsurveyed();
    struct situation s = FRESH;
    add(&h, 0.47, 50.1, 1);
    assert_int_equal(wait_of(&h, s, MOST_CALLS), 101);
    s.preparing_seconds = 50;
    assert_int_equal(wait_of(&h, s, MOST_CALLS), 201);
    s.expected_calls = 201;
    assert_int_equal(wait_of(&h, s, MOST_CALLS), 0);
    s.expected_calls = 150;
    assert_int_equal(wait_of(&h, s, 150), NEVER);
}

/* With bad luck a call saves nothing, and the loading takes 15, which is 3% of 500 calls. */
static void a_thin_promise_is_bet_on_only_in_a_long_life(void **state) {
    (void)state;
    struct history h = unsurveyed();
    struct situation s = FRESH;
    add(&h, 0.75, 10, 0);
    s.expected_calls = 499;
    assert_int_equal(wait_of(&h, s, 300), NEVER);
    s.expected_calls = 501;
    assert_int_equal(wait_of(&h, s, 300), 0);
}

static void the_cheap_plan_comes_first_unless_the_life_is_known_to_be_long(void **state) {
    (void)state;
    struct history h = unsurveyed();
    struct move move = {0};
    int fast = add(&h, 0.2, 200, 0), cheap = add(&h, 0.5, 4, 0);
    assert_int_equal(wait_for(&h, FRESH, MOST_CALLS, 0, &move), 20);
    assert_int_equal(move.candidate, cheap);
    add_life(&h, 5000);
    assert_int_equal(wait_for(&h, FRESH, MOST_CALLS, 0, &move), 0);
    assert_int_equal(move.candidate, fast);
}

static void a_matrix_must_outlast_its_brief_twins(void **state) {
    (void)state;
    struct history h = unsurveyed();
    add(&h, 0.5, 10, 1);
    for (int run = 0; run < 6; run++) {
        add_life(&h, 2);
        add_life(&h, 500);
        assert_int_equal(wait_of(&h, FRESH, MOST_CALLS), 2);
    }
}

static void the_callers_word_waits_for_a_history_of_short_lives(void **state) {
    (void)state;
    struct history h = unsurveyed();
    struct situation s = FRESH;
    s.expected_calls = 500;
    add(&h, 0.5, 10, 1);
    add_life(&h, 12);
    assert_int_equal(wait_of(&h, s, MOST_CALLS), 12);
}

static void values_that_change_too_often_get_no_plan(void **state) {
    (void)state;
    struct history h = unsurveyed();
    struct move move = {0};
    add(&h, 0.5, 10, 0);
    assert_int_equal(wait_for(&h, FRESH, MOST_CALLS, 1.0 / 10, &move), NEVER);
    assert_in_range(wait_for(&h, FRESH, MOST_CALLS, 1.0 / 100, &move), 20, 60);
}

/* A run would save 100 x (0.97 - 1.12 x 0.25) - 5 = 64, and the trial costs 205. */
static void an_ordering_is_paid_for_by_the_calls_of_many_runs(void **state) {
    (void)state;
    struct history h = unsurveyed();
    struct move move = {0};
    int hope = add(&h, 0.25, 5, 0), runs = 0;
    h.findings.candidates[hope].ordering = ordering_index("rcm");
    h.findings.candidates[hope].order_seconds = 200;
    for (; wait_for(&h, FRESH, 100, 0, &move) == NEVER && runs < 50; runs++) add_life(&h, 100);
    assert_int_equal(runs, 7);
    assert_true(move.is_exploring && move.candidate == hope);
}

/* At 3% of 0.5 s a call, 15 s of loading takes 1,000 calls. */
static void a_rival_that_promises_nothing_is_tried_only_when_it_is_cheap(void **state) {
    (void)state;
    struct history h = unsurveyed();
    struct situation s = FRESH;
    s.holder = add(&h, 0.5, 15, 1);
    int rival = add(&h, 0.55, 15, 0);
    assert_int_equal(wait_of(&h, s, MOST_CALLS), 1001);
    h.totals.exploring_seconds = 15;
    assert_int_equal(wait_of(&h, s, MOST_CALLS), 2001);
    h.findings.candidates[rival].predicted_share = 0.9;
    assert_int_equal(wait_of(&h, s, MOST_CALLS), NEVER);
}

static void nothing_is_built_without_room_or_twice_in_a_life(void **state) {
    (void)state;
    struct history h = unsurveyed();
    struct situation s = FRESH;
    int only = add(&h, 0.5, 1, 0);
    s.scratch_bytes = 50;
    s.room = 149;
    assert_int_equal(wait_of(&h, s, MOST_CALLS), NEVER);
    s.room = 150;
    assert_int_equal(wait_of(&h, s, MOST_CALLS), 20);
    s.barred = 1U << only;
    assert_int_equal(wait_of(&h, s, MOST_CALLS), NEVER);
}

/* The holder takes `scale`. The first call of each run is stalled. */
static int calls_of_duel(double share, double scale) {
    struct laps holder = {{scale, scale, scale}, LAPS_NEEDED};
    struct duel duel = {0};
    int calls = 1;
    while (!duel_record(&duel, &holder,
                        scale * (duel.calls_in_run == 0 ? 50
                                 : duel.is_holders_turn ? 1
                                                        : share)))
        calls++;
    assert_near(duel.ratio, share, 1e-12);
    return calls;
}

static void a_closer_duel_is_longer(void **state) {
    (void)state;
    assert_int_equal(calls_of_duel(0.5, 1), 4);
    assert_int_equal(calls_of_duel(2, 1), 4);
    assert_int_equal(calls_of_duel(0.85, 1), 12);
    assert_int_equal(calls_of_duel(1, 1), 20);
    assert_int_equal(calls_of_duel(1, 1e-5), DUEL_MOST_CALLS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(twenty_calls_are_never_spent_on),
        cmocka_unit_test(a_plan_waits_until_the_calls_so_far_would_have_repaid_it),
        cmocka_unit_test(a_thin_promise_is_bet_on_only_in_a_long_life),
        cmocka_unit_test(the_cheap_plan_comes_first_unless_the_life_is_known_to_be_long),
        cmocka_unit_test(a_matrix_must_outlast_its_brief_twins),
        cmocka_unit_test(the_callers_word_waits_for_a_history_of_short_lives),
        cmocka_unit_test(values_that_change_too_often_get_no_plan),
        cmocka_unit_test(an_ordering_is_paid_for_by_the_calls_of_many_runs),
        cmocka_unit_test(a_rival_that_promises_nothing_is_tried_only_when_it_is_cheap),
        cmocka_unit_test(nothing_is_built_without_room_or_twice_in_a_life),
        cmocka_unit_test(a_closer_duel_is_longer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
