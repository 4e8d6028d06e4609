/* Folds, scores and the timer, on made-up times. */
#include <math.h>
#include <omp.h>

#include "core/numeric.h"
#include "select/timing/timing.h"
#include "select/train/corpus.h"
#include "select/train/training.h"

#include "tests/support/support.h"

static void rank_correlation_worked_by_hand(void **state) {
    (void)state;
    const double rising[] = {1, 2, 3, 4};
    assert_near(spearman(rising, (double[]){1, 10, 100, 1000}, 4), 1, 1e-12);
    assert_near(spearman(rising, (double[]){9, 7, 8, 1}, 4), -0.8, 1e-12);
    assert_near(spearman(rising, (double[]){5, 5, 6, 7}, 4), sqrt(0.9), 1e-12);
    assert_true(isnan(spearman(rising, (double[]){5, 5, 5, 5}, 4)));
}

static void variants_share_a_fold_and_families_are_spread(void **state) {
    (void)state;
    struct timed_matrix matrices[] = {{.name = "a"},         {.name = "ab"},
                                      {.name = "c@wanda80"}, {.name = "a@swap3"},
                                      {.name = "c@wanda90"}, {.name = "ab@x@swap1"}};
    int32_t folds[COUNT_OF(matrices)];
    struct timings timings = {.matrices = matrices, .count = COUNT_OF(matrices)};
    assert_int_equal(folds_assign(&timings, 3, folds), 3);
    assert_int_equal(1 << folds[0] | 1 << folds[1] | 1 << folds[2], 7);
    assert_int_equal(folds[3], folds[0]);
    assert_int_equal(folds[4], folds[2]);
    assert_int_equal(folds[5], folds[1]);
}

static void every_generator_has_a_kind_that_its_variants_share(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct corpus_member members[80];
    struct timed_matrix matrices[COUNT_OF(members)];
    for (int i = 0; i < COUNT_OF(members); i++) {
        members[i] = corpus_member(i, 100000);
        matrices[i] = (struct timed_matrix){.name = members[i].name};
    }
    struct timings timings = {.matrices = matrices, .count = COUNT_OF(matrices)};
    struct kinds kinds;
    REQUIRE(kinds_assign(&timings, "", &pool, &kinds));
    assert_int_equal(kinds.count, 8);
    for (int i = 0; i < COUNT_OF(members); i++) {
        assert_string_not_equal(kinds.names[kinds.of[i]], "other");
        assert_int_equal(kinds.of[i], kinds.of[i ^ 1]);
    }
}

/* Plain CSR takes 1 s. The others are kernel 1's time, and CSR's when reordered. */
static struct timed_matrix timed(const char *name, double other, double reordered,
                                 struct pool *pool) {
    struct timed_ordering *t = take(pool, 2, sizeof *t);
    for (int k = 0; k < MAX_KERNELS; k++) t[0].seconds[0][k] = t[1].seconds[0][k] = NAN;
    t->features.count = 0;
    features_add(&t->features, 9, "rows");
    features_add(&t->features, 9, "cols");
    features_add(&t->features, *name == 'b' ? 6e6 : 5e6, "nnz");
    t[0].seconds[0][0] = 1;
    t[0].seconds[0][1] = other;
    t[1].seconds[0][0] = reordered;
    return (struct timed_matrix){name, .by_ordering = t, .count = 2};
}

static void assert_score(const json_t *scores, const char *name, double expected) {
    assert_true(json_is_number(json_object_get(scores, name)));
    assert_near(json_number_value(json_object_get(scores, name)), expected, 1e-12);
}

static void scores_worked_by_hand(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct timed_matrix matrices[] = {timed("a", 2, 0.5, &pool), timed("b", 1.04, 4, &pool),
                                      timed("c", 2, 0.25, &pool), timed("a@swap1", 3, 2, &pool),
                                      timed("b@swap1", 3, 0.8, &pool)};
    const struct guess guesses[] = {
        {1, 0, {2}}, {0, 1, {0.5}}, {0, 0, {0.9}}, {1, 0, {1.2}}, {0, 0, {1}}};
    struct timings timings = {.matrices = matrices, .count = COUNT_OF(matrices)};
    json_auto_t *choices = scores_of_choices(&timings, guesses);
    assert_score(choices, "within_5_percent_of_best", 0.4);
    assert_score(choices, "time_over_best", pow(1.04 * 4 * 2 / 0.8, 0.2));
    assert_score(choices, "speedup_over_csr", pow(1.04, -0.2));
    assert_score(choices, "5_percent_slower_than_csr", 0.2);
    json_auto_t *gate = scores_of_gate(&timings, guesses, LARTUNE_VECTORS_ORIGINAL);
    assert_score(gate, "gate_spearman_original", 0.5);
    assert_score(gate, "gate_spearman_relabelled", -1);
    assert_score(gate, "gate_precision", 0.5);
    assert_score(gate, "gate_recall", 0.5);
    assert_score(gate, "gate_decided", 0.8);
    json_auto_t *sources = scores_by_source(&timings, guesses);
    assert_score(json_object_get(sources, "files"), "within_5_percent_of_best", 2.0 / 3);

    const struct kinds kinds = {{"one", "two"}, 2, (int32_t[]){0, 1, 1, 0, 1}};
    json_auto_t *unseen = scores_by_kind(&timings, guesses, &kinds);
    const json_t *large = json_object_get(unseen, "large"),
                 *each = json_object_get(unseen, "by_kind");
    assert_score(large, "matrices", 2);
    assert_score(large, "time_over_best", sqrt(1.04 / 0.8));
    assert_score(json_object_get(each, "one"), "worst_time_over_best", 2);
    assert_score(json_object_get(each, "two"), "worst_time_over_best", 4);

    struct timed_matrix again = timed("b", 0.5, 4, &pool);
    matrices[1].again = &again;
    json_auto_t *repeats = scores_of_repeats(&timings);
    assert_score(repeats, "matrices", 1);
    assert_score(repeats, "within_5_percent_of_best", 0.5);
    assert_score(repeats, "time_over_best", sqrt(2 * 1.04));
    again.by_ordering[1].seconds[0][0] = 0.25;
    json_auto_t *gate_repeats = scores_of_gate_repeats(&timings, LARTUNE_VECTORS_ORIGINAL);
    assert_score(gate_repeats, "gate_decided", 1);
    assert_score(gate_repeats, "gate_precision", 0);
}

/* Its machine runs at half speed for the first three rounds. */
struct pretence {
    double seconds;
    int *calls;
};

static bool pretend(const void *state, int calls, double *seconds) {
    const struct pretence *p = state;
    *seconds = calls * p->seconds * (*p->calls < 2 * 3 ? 2 : 1);
    *p->calls += calls;
    return true;
}

static void a_loser_drops_out_and_is_not_blamed_for_a_slow_spell(void **state) {
    (void)state;
    const double truths[] = {1, 1.1, 5, 5, 9};
    const int groups[] = {1, 1, 1, 0, 2};
    int calls[COUNT_OF(truths)] = {0};
    double found[COUNT_OF(truths)];
    struct pretence pretences[COUNT_OF(truths)];
    struct subject subjects[COUNT_OF(truths)];
    for (int i = 0; i < COUNT_OF(truths); i++) {
        pretences[i] = (struct pretence){truths[i], &calls[i]};
        subjects[i] = (struct subject){pretend, &pretences[i], NULL, &found[i], groups[i]};
    }
    REQUIRE(time_subjects(&wall_clock, subjects, COUNT_OF(truths), NULL));
    for (int i = 0; i < COUNT_OF(truths); i++) {
        assert_near(found[i] / found[0], truths[i], 1e-12);
        assert_int_equal(calls[i] < calls[0], i == 2);
    }
}

static void threads_are_apart_even_if_that_is_the_commoner_state(void **state) {
    (void)state;
    struct placement placement = {0};
    assert_true(placement_accepts(&placement, 500));
    for (int i = 0; i < 2 * PLACEMENT_READINGS; i++)
        placement_accepts(&placement, i % 3 ? 500 : 300);
    assert_false(placement_accepts(&placement, 500));
    assert_true(placement_accepts(&placement, 350));
    for (int i = 0; i < PLACEMENT_READINGS; i++) placement_accepts(&placement, 500);
    assert_true(placement_accepts(&placement, 500));
}

static void waiting_for_close_threads_has_an_end(void **state) {
    (void)state;
    struct placement never_close = {.threads = 2};
    for (int i = 0; i < PLACEMENT_READINGS; i++) placement_accepts(&never_close, 0);
    never_close.start = omp_get_wtime() - 30;
    assert_true(placement_spoiled(&never_close, 1000));
    assert_false(placement_spoiled(&never_close, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rank_correlation_worked_by_hand),
        cmocka_unit_test(variants_share_a_fold_and_families_are_spread),
        cmocka_unit_test(every_generator_has_a_kind_that_its_variants_share),
        cmocka_unit_test(scores_worked_by_hand),
        cmocka_unit_test(a_loser_drops_out_and_is_not_blamed_for_a_slow_spell),
        cmocka_unit_test(threads_are_apart_even_if_that_is_the_commoner_state),
        cmocka_unit_test(waiting_for_close_threads_has_an_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
