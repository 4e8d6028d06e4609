/* The race between a plan and its library, on made-up times. */
#include "shim/race.h"

#include "shim/costs.h"
#include "tests/support/support.h"

struct conditions {
    double seconds[2]; /* of a call, by racer */
    double cold;       /* the factor on a call that follows the other racer's */
    int outliers;      /* one call in this many takes 50 times as long; 0 for none */
};

struct outcome {
    int64_t calls[2];
    int wins;
    bool is_lost;
};

static struct outcome run_program(struct race *race, struct conditions c, int64_t calls,
                                  uint64_t seed) {
    struct outcome outcome = {0};
    enum racer last = RACER_LIBRARY;
    for (int64_t call = 0; call < calls && !outcome.is_lost; call++) {
        enum racer racer = race_turn(race);
        bool is_outlier = c.outliers && random_below(&seed, c.outliers) == 0;
        double seconds = c.seconds[racer] * (racer == last ? 1 : c.cold) * (is_outlier ? 50 : 1);
        enum race_result result = race_record(race, racer, seconds);
        outcome.calls[last = racer]++;
        outcome.wins += result == RACE_WON;
        outcome.is_lost = result == RACE_LOST;
    }
    return outcome;
}

static const double lengths[] = {2e-6, 2e-5, 1e-4, 1e-2};

static void a_plan_is_kept_only_if_it_is_faster(void **state) {
    (void)state;
    const double ratios[] = {0.2, 0.75, 0.85, 0.95, 0.98, 1, 1.1, 1.4, 20};
    for (int l = 0; l < COUNT_OF(lengths); l++) {
        for (int r = 0; r < COUNT_OF(ratios); r++) {
            struct race race = {0};
            struct conditions c = {{ratios[r] * lengths[l], lengths[l]}, 3, 0};
            struct outcome outcome = run_program(&race, c, 200, 1);
            assert_int_equal(outcome.is_lost, ratios[r] > 0.97);
            assert_int_equal(outcome.wins > 0, !outcome.is_lost);
            assert_near(race.ratio, ratios[r], 1e-9);
        }
    }
}

static void a_clear_result_takes_few_long_calls(void **state) {
    (void)state;
    struct outcome won = run_program(&(struct race){0}, (struct conditions){{1, 3}, 1, 0}, 150, 1);
    struct outcome lost = run_program(&(struct race){0}, (struct conditions){{2, 1}, 1, 0}, 150, 1);
    assert_int_equal(won.calls[RACER_LIBRARY], 3);
    assert_int_equal(lost.calls[RACER_PLAN], 6);
}

static void rematches_take_a_vanishing_share(void **state) {
    (void)state;
    for (int l = 0; l < COUNT_OF(lengths); l++) {
        struct conditions c = {{0.95 * lengths[l], lengths[l]}, 1, 0};
        struct outcome outcome = run_program(&(struct race){0}, c, 1000000, 1);
        assert_in_range(outcome.wins, 4, 8);
        assert_in_range(outcome.calls[RACER_LIBRARY], 1, 500);
    }
}

static void a_plan_that_slows_down_is_handed_back(void **state) {
    (void)state;
    struct race race = {0};
    assert_false(run_program(&race, (struct conditions){{1, 2}, 1, 0}, 1000, 1).is_lost);
    assert_true(run_program(&race, (struct conditions){{3, 2}, 1, 0}, 4000, 1).is_lost);
}

/* Two timed calls that are both interrupted can mislead a round, which is seldom. */
static void interruptions_seldom_decide(void **state) {
    (void)state;
    int mistakes = 0;
    for (uint64_t seed = 0; seed < 1000; seed++) {
        double length = lengths[seed % COUNT_OF(lengths)];
        struct conditions faster = {{0.8 * length, length}, 2, 20},
                          slower = {{1.2 * length, length}, 2, 20};
        mistakes += run_program(&(struct race){0}, faster, 170, seed).is_lost;
        mistakes += !run_program(&(struct race){0}, slower, 170, seed).is_lost;
    }
    assert_in_range(mistakes, 0, 5);
}

static void one_stalled_round_of_the_library_wins_nothing(void **state) {
    (void)state;
    for (int stalled = 0; stalled < 2; stalled++) {
        struct race race = {0};
        struct outcome outcome = {0};
        for (int round = 0; round < RACE_MOST_ROUNDS && !outcome.is_lost; round++) {
            struct conditions c = {{1.3, round == stalled ? 2.5 : 1}, 1, 0};
            outcome = run_program(&race, c, 6, 1);
            assert_int_equal(outcome.wins, 0);
        }
        assert_true(outcome.is_lost);
    }
}

static void a_call_out_of_turn_is_ignored(void **state) {
    (void)state;
    struct race race = {0};
    for (int call = 0; call < 100; call++)
        assert_int_equal(race_record(&race, RACER_LIBRARY, 1e-9), RACE_UNDECIDED);
    assert_int_equal(run_program(&race, (struct conditions){{1, 3}, 1, 0}, 6, 1).wins, 1);
}

static void a_plan_that_clearly_beats_a_known_time_spares_the_library_one_race(void **state) {
    (void)state;
    struct race clear = {.time_to_beat = 1}, close = {.time_to_beat = 1};
    struct outcome outcome = run_program(&clear, (struct conditions){{0.8, 1}, 3, 0}, 150, 1);
    assert_true(outcome.wins == 1 && outcome.calls[RACER_LIBRARY] == 0);
    outcome = run_program(&close, (struct conditions){{0.9, 1}, 3, 0}, 150, 1);
    assert_true(outcome.wins == 1 && outcome.calls[RACER_LIBRARY] > 0);
    clear.time_to_beat = 1; /* which was too long, as the rematch shows */
    assert_true(run_program(&clear, (struct conditions){{0.8, 0.5}, 1, 0}, 100, 1).is_lost);
}

static void a_calls_work_follows_its_sweeps(void **state) {
    (void)state;
    const struct {
        struct operands operands;
        double passes;
    } calls[] = {{{.beta = 1}, 1},
                 {{.sweep = LARTUNE_SWEEP_SYMMETRIC, .iterations = 1}, 1},
                 {{.sweep = LARTUNE_SWEEP_SYMMETRIC, .iterations = 2, .beta = 1}, 3},
                 {{.sweep = LARTUNE_SWEEP_FORWARD, .iterations = 1}, 0.5},
                 {{.sweep = LARTUNE_SWEEP_BACKWARD, .iterations = 4, .beta = 1}, 4}};
    for (int i = 0; i < COUNT_OF(calls); i++)
        assert_true(passes_of(&calls[i].operands) == calls[i].passes);
}

static void a_winner_is_refreshed_by_its_measured_gain_and_the_pace_of_changes(void **state) {
    (void)state;
    struct costs costs = {.library = 1, .plan = 0.875}; /* so 80 calls repay 10 seconds */
    assert_true(costs_repay_winner(&costs, 0.875, 1, 80, 10));
    assert_false(costs_repay_winner(&costs, 0.875, 1, 70, 10));
    assert_false(costs_repay_winner(&costs, 0.875, 149, 70, 10));
    assert_true(costs_repay_winner(&costs, 0.875, 150, 70, 10));
    assert_false(costs_repay_winner(&costs, 0.875, 1, 1, 0));
    costs.passes = 2;
    assert_true(costs_repay_winner(&costs, 0.875, 1, 40, 10));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_is_kept_only_if_it_is_faster),
        cmocka_unit_test(a_clear_result_takes_few_long_calls),
        cmocka_unit_test(rematches_take_a_vanishing_share),
        cmocka_unit_test(a_plan_that_slows_down_is_handed_back),
        cmocka_unit_test(interruptions_seldom_decide),
        cmocka_unit_test(one_stalled_round_of_the_library_wins_nothing),
        cmocka_unit_test(a_call_out_of_turn_is_ignored),
        cmocka_unit_test(a_plan_that_clearly_beats_a_known_time_spares_the_library_one_race),
        cmocka_unit_test(a_calls_work_follows_its_sweeps),
        cmocka_unit_test(a_winner_is_refreshed_by_its_measured_gain_and_the_pace_of_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
