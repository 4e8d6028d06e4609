/* What SpMM's selector counts, how its cost model is fitted, and the tuner's check of a product. */
#include <math.h>

#include "select/timing/reference.h"
#include "select/train/spmm.h"

#include "tests/support/support.h"

/* Each trial runs at a speed of its own, which the fit must see through. */
static void a_fit_recovers_the_rates(void **state) {
    (void)state;
    enum { TRIALS = 80 };
    SCOPED_POOL(pool);
    struct cost_trial *trials = take(&pool, TRIALS, sizeof *trials);
    struct cost_model truth = {.factors = {[WORK_ENTRIES] = 2,
                                           [WORK_RUNS] = 5,
                                           [WORK_MATRIX_LINES] = 4,
                                           [WORK_Y_JUMPS] = 0.5}},
                      found;
    uint64_t seed = 1;
    for (int t = 0; t < TRIALS; t++) {
        trials[t] = (struct cost_trial){.family = t, .count = TRIAL_CANDIDATES};
        for (int i = 0; i < TRIAL_CANDIDATES; i++) {
            for (int kind = 0; kind < WORK_KINDS; kind++)
                trials[t].work[i][kind] = random_log_uniform(&seed, 1, 100);
            trials[t].seconds[i] = demand_seconds(cost_model_demand(&truth, trials[t].work[i])) *
                                   (t % 2 ? 1.3 : 1 / 1.3);
        }
    }
    REQUIRE(cost_model_fit(trials, TRIALS, 1, -1, &found));
    for (const struct cost_trial *t = trials; t < trials + TRIALS; t++)
        assert_near(demand_seconds(cost_model_demand(&found, t->work[0])) /
                        demand_seconds(cost_model_demand(&truth, t->work[0])),
                    1, 0.15);
}

static const struct machine machine = {.threads = 1,
                                       .line_bytes = 64,
                                       .l1_bytes = 32 << 10,
                                       .l2_bytes = 1 << 20,
                                       .l3_bytes = 32 << 20};

static void the_density_is_of_the_columns_that_a_window_has(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a =
        drawn("11...... 11...... 1....... 1......1 ....1... ....1... ....1... ....1...", &pool);
    const struct locality_profile *s = profile_new(&a, NULL, &machine, false, &pool);
    REQUIRE(s);
    assert_near(s->tile_density, 11.0 / 16, 1e-15);
    assert_near(s->first_uses, 4, 0);
}

static void the_threshold_follows_the_engines_rates(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = drawn("11 11", &pool);
    const struct locality_profile *s = profile_new(&a, NULL, &machine, false, &pool);
    struct candidate c = {.machine = &machine, .setup.problem.columns = 32};
    struct cost_model costs = {.factors = {[WORK_ENTRY_VECTORS] = 1,
                                           [WORK_TILE_COLUMN_VECTORS] = 0.4,
                                           [WORK_TILE_VALUE_VECTORS] = 0.5}};
    REQUIRE(s);
    assert_int_equal(cost_model_density(&costs, s, &c), 60);
    costs.factors[WORK_ENTRY_VECTORS] = 1.5;
    assert_int_equal(cost_model_density(&costs, s, &c), 40);
}

static void the_check_sees_a_wrong_missing_or_misplaced_column(void **state) {
    (void)state;
    enum { K = 9 };
    SCOPED_POOL(pool);
    struct csr a = drawn("2. .2", &pool);
    struct reference reference;
    double values[2 * K];
    REQUIRE(reference_compute(&a, &pool, &reference));
    for (int trial = 0; trial < 8; trial++) {
        struct dense_block y = {values, 2, K, trial % 2};
        reference_fill_x(&reference, &a, y, NULL);
        for (int i = 0; i < 2 * K; i++) values[i] *= 2;
        if (trial / 2 == 1) values[2 * K - 1] *= 1 + 1e-12;
        if (trial / 2 == 2) values[0] = values[trial % 2 ? 16 : 8];
        if (trial / 2 == 3) reference_spoil_y(&a, y);
        assert_int_equal(reference_matches_y(&reference, &a, y, NULL), trial < 2);
    }
}

static struct csr full(int32_t rows, int32_t cols, struct pool *pool) {
    int64_t nnz = (int64_t)rows * cols, *offsets = take(pool, rows + 1L, sizeof *offsets);
    int32_t *indices = take(pool, nnz, sizeof *indices);
    for (int64_t i = 0; i <= rows; i++) offsets[i] = i * cols;
    for (int64_t k = 0; k < nnz; k++) indices[k] = (int32_t)(k % cols);
    return (struct csr){rows, cols, nnz, offsets, indices, NULL, LARTUNE_F64};
}

static void a_few_long_rows_are_judged_by_some_of_their_columns(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = full(4, 200000, &pool);
    struct locality_profile *s = profile_new(&a, NULL, &machine, false, &pool);
    struct kernel_setup setup = {.threads = 1,
                                 .problem = spmm_problem(8, LARTUNE_ROW_MAJOR),
                                 .parameters = {[SPMM_DENSITY] = 50}};
    struct tile_statistics tiles;
    REQUIRE(s && profile_tiles(s, &setup, &tiles));
    assert_in_range(s->sample.nnz, a.nnz / 8, a.nnz / 4);
    assert_near(tiles.tiled_entries, (double)a.nnz, 1);
    assert_near(tiles.tile_columns, a.cols, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fit_recovers_the_rates),
        cmocka_unit_test(the_density_is_of_the_columns_that_a_window_has),
        cmocka_unit_test(a_few_long_rows_are_judged_by_some_of_their_columns),
        cmocka_unit_test(the_threshold_follows_the_engines_rates),
        cmocka_unit_test(the_check_sees_a_wrong_missing_or_misplaced_column),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
