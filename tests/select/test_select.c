#include <math.h>

#include "select/operations.h"
#include "select/spmv/method.h"
#include "select/timing/reference.h"
#include "select/train/training.h"
#include "select/tune/tune.h"

#include "tests/support/support.h"

static void ridge_matches_a_fit_worked_by_hand(void **state) {
    (void)state;
    /* Standardised, the inputs are orthogonal columns of +-1 and a constant, so Z^T Z + I is
     * diag(5, 5, 1). The log speed-ups are 1 + 2 z0 - z1, so Z^T z is (8, -4, 0). */
    const double inputs[] = {1, 10, 7, 3, 10, 7, 1, 30, 7, 3, 30, 7};
    const double speedups[] = {exp(0), exp(4), exp(-2), exp(2)};
    struct gate gate = {.count = 3, .inputs = {{.name = "a"}, {.name = "b"}, {.name = "c"}}},
                stored;
    REQUIRE(gate_fit(&gate, inputs, speedups, 4));
    json_auto_t *json = gate_to_json(&gate);
    REQUIRE(gate_from_json(json, &stored));
    struct features features = {2, {"b", "a"}, {20, 4}};
    double speedup = 0;
    assert_false(gate_predict(&stored, &features, &speedup));
    assert_contains(error_message(), "\"c\"");
    features_add(&features, 100, "c");
    REQUIRE(gate_predict(&stored, &features, &speedup));
    assert_near(log(speedup), 1 + 2 * 8.0 / 5, 1e-12);
    assert_near(stored.inputs[1].coefficient, -4.0 / 5, 1e-12);
}

static void the_band_includes_its_ends(void **state) {
    (void)state;
    assert_int_equal(gate_verdict(1.05), VERDICT_REORDER);
    assert_int_equal(gate_verdict(1.049), VERDICT_UNCERTAIN);
    assert_int_equal(gate_verdict(0.951), VERDICT_UNCERTAIN);
    assert_int_equal(gate_verdict(0.95), VERDICT_SKIP);
    assert_int_equal(gate_verdict(NAN), VERDICT_SKIP);
}

static void stored_trees_find_their_inputs_by_name(void **state) {
    enum { SAMPLES = 60 };
    SCOPED_POOL(pool);
    struct features *features = take(&pool, SAMPLES, sizeof *features);
    struct tree_sample samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        features_add(&features[i], i % 7, "noise");
        features_add(&features[i], i, "signal");
        samples[i] = (struct tree_sample){&features[i], i < SAMPLES / 2 ? -1 : 2, 1};
    }
    struct trees fitted = {0}, loaded = {0};
    const char *path = pool_print(&pool, "%s/trees.json", (char *)*state);
    REQUIRE(trees_fit(&fitted, &(struct tree_inputs){{"noise", "signal"}, .count = 2}, samples,
                      SAMPLES));
    REQUIRE(trees_save(&fitted, path) && trees_load(&loaded, path));
    double low = 0, high = 0;
    REQUIRE(trees_predict(&loaded, &(struct features){2, {"signal", "noise"}, {5, 5}}, &low));
    REQUIRE(trees_predict(&loaded, &(struct features){2, {"signal", "noise"}, {55, 5}}, &high));
    assert_near(low, -1, 0.15);
    assert_near(high, 2, 0.15);
    assert_false(trees_predict(&loaded, &(struct features){1, {"noise"}, {5}}, &low));
    trees_release(&fitted);
    trees_release(&loaded);
}

static void an_input_that_only_rises_never_lowers_the_prediction(void **state) {
    (void)state;
    enum { SAMPLES = 30 };
    SCOPED_POOL(pool);
    struct features *features = take(&pool, SAMPLES, sizeof *features);
    struct tree_sample samples[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        features_add(&features[i], i, "bytes");
        samples[i] = (struct tree_sample){&features[i], i < SAMPLES / 2 ? 1 : -1, 1};
    }
    for (int rises = 0; rises < 2; rises++) {
        struct trees trees = {0};
        double few = 0, many = 0;
        REQUIRE(trees_fit(&trees, &(struct tree_inputs){{"bytes"}, {rises}, .count = 1}, samples,
                          SAMPLES));
        REQUIRE(trees_predict(&trees, features, &few) &&
                trees_predict(&trees, &features[SAMPLES - 1], &many));
        assert_near(few - many, rises ? 0 : 2, 0.05);
        trees_release(&trees);
    }
}

static void the_check_before_timing_catches_a_wrong_row(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = drawn("12 .3", &pool);
    struct reference reference;
    REQUIRE(reference_compute(&a, &pool, &reference));
    const double *x = reference.x, first = x[0] + 2 * x[1], second = 3 * x[1];
    assert_true(reference_matches_y(
        &reference, &a, (struct dense_block){(double[]){first, second}, 2, 1, LARTUNE_ROW_MAJOR},
        NULL));
    assert_true(reference_matches_y(
        &reference, &a, (struct dense_block){(double[]){second, first}, 2, 1, LARTUNE_ROW_MAJOR},
        (int32_t[]){1, 0}));
    assert_false(reference_matches_y(
        &reference, &a,
        (struct dense_block){(double[]){first, second + 1e-13}, 2, 1, LARTUNE_ROW_MAJOR}, NULL));
    assert_false(reference_matches_y(
        &reference, &a, (struct dense_block){(double[]){NAN, second}, 2, 1, LARTUNE_ROW_MAJOR},
        NULL));
}

static bool analyse_as_training_does(struct tuning *t, struct reordered *r) {
    return spmv_analyse(t, r, SPECTRA_ALL);
}

/* Fits models to made-up timings of one real matrix, in which the sliced kernel takes a third
 * of the others' time and any ordering changes every time by `factor`. */
static void fit_made_up(const struct csr *a, const struct machine *machine, double factor,
                        struct models *models) {
    enum { COPIES = 40 };
    SCOPED_POOL(pool);
    struct timed_ordering *timed = take(&pool, 2, sizeof *timed);
    const struct tune_request request = {.machine = *machine};
    SCOPED_TUNING(tuning) =
        tuning_start(a, &request, &(struct predictor){.analyse = analyse_as_training_does}, NULL);
    for (int i = 0; i < 2; i++) {
        const struct reordered *real = tuning_reorder(&tuning, i);
        REQUIRE(real);
        timed[i].features = real->features;
        for (int k = 0; k < MAX_KERNELS; k++) timed[i].seconds[0][k] = timed[i].seconds[1][k] = NAN;
        for (int k = 0; k < CPU_KERNEL_COUNT; k++)
            timed[i].seconds[0][k] = timed[i].seconds[1][k] =
                1e-3 * (i ? factor : 1) /
                (k == kernel_find(spmv_registry(LARTUNE_TARGET_CPU), "sliced") ? 3 : 1);
    }
    struct timed_matrix matrices[COPIES];
    for (int i = 0; i < COPIES; i++)
        matrices[i] = (struct timed_matrix){"made up", *machine, timed, .count = 2};
    REQUIRE(models_fit(matrices, COPIES, SET_ALL, models));
}

static void assert_tunes(double factor, double speedup, bool is_static, const char *verdict,
                         bool tries_orderings, bool must_reorder) {
    SCOPED_POOL(pool);
    SCOPED_MODELS(models);
    struct csr a = generated(KIND_MESH2D, 900, 1, &pool);
    struct tune_request request = {0};
    REQUIRE(machine_describe(&request.machine));
    fit_made_up(&a, &request.machine, factor, &models);
    struct gate *gate = &models.gates[LARTUNE_VECTORS_ORIGINAL];
    assert_near(gate_speedup(gate, gate->intercept), 1 / factor, 1e-9);
    gate->intercept = gate->least_score = gate->most_score = gate_score(gate, speedup);
    const struct predictor predictor = spmv_predictor(&models);
    SCOPED_TUNING(tuning) = tuning_start(&a, &request, &predictor, is_static ? NULL : &wall_clock);
    struct new_plan plan;
    REQUIRE(tune_plan(&tuning, LARTUNE_VALUES_COPY, &plan));
    assert_string_equal(plan.entry.gate_verdict, verdict);
    assert_int_equal(tuning.reordered[1] != NULL, tries_orderings);
    assert_int_equal(isnan(plan.entry.measured.seconds) != 0, is_static);
    if (is_static) {
        assert_string_equal(plan.entry.choices[0].kernel, "sliced");
        assert_int_equal(plan.old_index != NULL, must_reorder);
    }
}

static void the_gate_decides_what_is_tried_and_the_selector_what_is_kept(void **state) {
    (void)state;
    assert_tunes(0.5, 2, true, "reorder", true, true);
    assert_tunes(0.97, 2, true, "reorder", true, false);  /* short of the 5% margin */
    assert_tunes(0.5, 1, true, "uncertain", false, true); /* with RCM alone */
    assert_tunes(0.5, 0.5, true, "skip", false, false);
    assert_tunes(0.5, 1, false, "uncertain", true, false);
    assert_tunes(0.5, 0.5, false, "skip", false, false);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ridge_matches_a_fit_worked_by_hand),
        cmocka_unit_test(the_band_includes_its_ends),
        IN_FOLDER(stored_trees_find_their_inputs_by_name),
        cmocka_unit_test(an_input_that_only_rises_never_lowers_the_prediction),
        cmocka_unit_test(the_check_before_timing_catches_a_wrong_row),
        cmocka_unit_test(the_gate_decides_what_is_tried_and_the_selector_what_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
