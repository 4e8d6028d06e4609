/* Relaxation and pairs of factors through the public API. */
#include <math.h>

#include "select/sweep/locality.h"
#include "tests/support/plans.h"
#include "tests/support/sweeps.h"

#include "tests/support/support.h"

static const lartune_options RELAXING = {sizeof RELAXING, "", .relaxation = LARTUNE_RELAX_BLOCKS};
static const lartune_options FACTORS = {sizeof FACTORS, "", .triangle = LARTUNE_TRIANGLE_BOTH};

static void assert_pair(const double *x, double first, double second) {
    assert_near(x[0], first, 1e-15);
    assert_near(x[1], second, 1e-15);
}

static void sweeps_worked_by_hand(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = drawn("21 14", &pool);
    lartune_plan *plan = plan_of(&a, RELAXING);
    double b[] = {4, 10}, x[] = {NAN, NAN};
    REQUIRE(!lartune_relax_f64(plan, LARTUNE_SWEEP_FORWARD, 1, 1, 1, b, x));
    assert_pair(x, 2, 2);
    REQUIRE(!lartune_relax_f64(plan, LARTUNE_SWEEP_BACKWARD, 1, 0.5, 0, b, x));
    assert_pair(x, 1.5, 2);
    REQUIRE(!lartune_relax_f64(plan, LARTUNE_SWEEP_SYMMETRIC, 1, 1, 1, b, x));
    assert_pair(x, 1, 2);
    REQUIRE(!lartune_relax_f64(plan, LARTUNE_SWEEP_SYMMETRIC, 40, 1.2, 0, b, x));
    assert_pair(x, 6. / 7, 16. / 7);
    lartune_plan_destroy(plan);
}

static void a_block_that_needs_pivoting_is_solved_at_once(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = drawn("02 41", &pool);
    lartune_options options = RELAXING;
    options.block_size = 5;
    REQUIRE(csr_set_type(&a, LARTUNE_F32, &pool));
    for (options.relaxation = 1; options.relaxation <= LARTUNE_RELAX_INODES; options.relaxation++) {
        lartune_plan *plan = plan_of(&a, options);
        float x[2];
        REQUIRE(
            !lartune_relax_f32(plan, LARTUNE_SWEEP_FORWARD, 1, 1, 1, (const float[]){6, 11}, x));
        assert_pair((const double[]){x[0], x[1]}, 2, 3);
        lartune_plan_destroy(plan);
    }
}

/* L = [1 0; 3 1], and U = [2 1; 0 4], or with inverted pivots [1/2 1; 0 1/4]. */
static void factors_worked_by_hand(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = drawn("21 34", &pool);
    lartune_options options = FACTORS;
    for (options.inverted_pivots = 0; options.inverted_pivots < 2; options.inverted_pivots++) {
        lartune_plan *plan = plan_of(&a, options);
        double x[] = {2, 10};
        REQUIRE(!lartune_sptrsv_f64(plan, 2, x, x));
        assert_pair(x, options.inverted_pivots ? -56 : 1, options.inverted_pivots ? 32 : 2);
        lartune_plan_destroy(plan);
    }
}

static void bad_matrices_are_refused_with_the_cause(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    lartune_options in_pairs = RELAXING;
    in_pairs.block_size = 2;
    assert_no_plan(drawn("1. 1.", &pool), RELAXING, "the diagonal is missing in row 1");
    assert_no_plan(drawn("01 .1", &pool), FACTORS, "the diagonal is zero in row 0");
    assert_no_plan(drawn("1.. .1.", &pool), FACTORS, "square matrix, and this one is 2 x 3");
    assert_no_plan(drawn("1... .1.. ..12 ..24", &pool), in_pairs, "rows 2 to 3 is singular");
}

static void bad_options_are_refused_with_the_cause(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    const lartune_triangle both = LARTUNE_TRIANGLE_BOTH;
    const struct {
        lartune_options options;
        const char *cause;
    } refusals[] = {{{.relaxation = 3}, "relaxation is not a known kind"},
                    {{.relaxation = 1, .columns = 2}, "cannot have columns or a triangle"},
                    {{.relaxation = 1, .triangle = both}, "cannot have columns or a triangle"},
                    {{.relaxation = 1, .block_size = -1}, "block_size is negative"},
                    {{.relaxation = 1, .block_size = 257}, "from 1 to 256 rows"},
                    {{.relaxation = 1, .inverted_pivots = 1}, "inverted_pivots is set"},
                    {{.relaxation = 1, .values = LARTUNE_VALUES_LIVE}, "cannot be live"},
                    {{.relaxation = 1, .target = LARTUNE_TARGET_CUDA}, "only on a CPU"},
                    {{.block_size = 2}, "block_size is set"},
                    {{.triangle = both, .unit_diagonal = 1}, "leave unit_diagonal 0"},
                    {{.triangle = both, .transposed = 1}, "cannot be transposed"},
                    {{.triangle = both, .vectors = LARTUNE_VECTORS_PERMUTED}, "original order"}};
    for (int i = 0; i < COUNT_OF(refusals); i++) {
        lartune_options options = refusals[i].options;
        options.size = sizeof options;
        assert_no_plan(drawn("1", &pool), options, refusals[i].cause);
    }
}

static void bad_calls_leave_x(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = drawn("21 14", &pool);
    lartune_plan *plan = plan_of(&a, RELAXING), *factors = plan_of(&a, FACTORS);
    const lartune_status bad = LARTUNE_INVALID_INPUT;
    double b[] = {1, 1}, x[] = {5, 6, 7};
    assert_refused(lartune_relax_f64(plan, 3, 1, 1, 1, b, x), bad, "sweep is not a known one");
    assert_refused(lartune_relax_f64(plan, 0, 0, 1, 1, b, x), bad, "iterations is 0");
    assert_refused(lartune_relax_f64(plan, 0, 1, NAN, 1, b, x), bad, "omega");
    assert_refused(lartune_relax_f64(plan, 0, 1, 1, 1, x, x), bad, "the same array");
    assert_refused(lartune_relax_f64(plan, 0, 1, 1, 1, x + 1, x), bad, "overlap");
    assert_refused(lartune_relax_f64(plan, 0, 1, 1, 1, NULL, x), bad, "NULL");
    assert_refused(lartune_relax_f64(factors, 0, 1, 1, 1, b, x), bad, "for solves; set relaxation");
    assert_refused(lartune_sptrsv_f64(plan, 1, b, x), bad, "for sweeps; set triangle");
    assert_refused(lartune_spmv_f64(plan, 1, b, 0, x), bad, "for sweeps, and not for products");
    assert_pair(x, 5, 6);
    lartune_plan_destroy(plan);
    lartune_plan_destroy(factors);
}

static void assert_relaxes(lartune_plan *plan, const struct csr *a) {
    SCOPED_POOL(pool);
    struct problem problem = relax_problem(1, false);
    double *x = sweep_vector(a, 2, &pool);
    struct operands o = {1.3, 1, sweep_vector(a, 1, &pool), .iterations = 2};
    const double *expected = relaxed(a, &problem, &o, x, &pool);
    REQUIRE(!lartune_relax_f64(plan, o.sweep, o.iterations, o.alpha, 0, o.x, x));
    for (int32_t i = 0; i < a->rows; i++) assert_near(x[i], expected[i], 1e-13);
}

static lartune_plan *plan_in_order(const char *folder, const struct csr *a, const int32_t *order) {
    SCOPED_POOL(pool);
    struct plan_entry entry = entry_for("slices", "rcm");
    lartune_options options = RELAXING;
    entry.key.problem = relax_problem(1, false);
    options.manifest = pool_print(&pool, "%s/a.lartune.json", folder);
    store_plan(options.manifest, a, entry, order);
    return plan_of(a, options);
}

static void a_reordered_plan_takes_new_values(void **state) {
    SCOPED_POOL(pool);
    struct csr a =
        sweep_matrix(&(struct sweep_case){"scattered", 200, 1, .strays = 3}, LARTUNE_F64, &pool);
    lartune_plan *plan = plan_in_order(
        *state, &a, topological_order(&a, random_permutation(a.rows, 1, &pool), &pool));
    assert_contains(lartune_plan_description(plan), "kernel slices, ordering rcm");
    assert_relaxes(plan, &a);
    struct csr changed = a, singular = a;
    double *values = pool_copy(&pool, a.values, a.nnz, sizeof *values);
    REQUIRE(values);
    for (int64_t k = 0; k < a.nnz; k++) values[k] *= 1 + (double)(k % 3) / 8;
    changed.values = values;
    singular.values = pool_take_zeroed(&pool, a.nnz, sizeof *values);
    const lartune_csr views[] = {view_of(&changed), view_of(&singular)};
    REQUIRE(!lartune_plan_update(plan, &views[0]));
    assert_refused(lartune_plan_update(plan, &views[1]), LARTUNE_INVALID_INPUT, "zero in row 0");
    assert_relaxes(plan, &changed);
    lartune_plan_destroy(plan);
}

static void a_stored_order_that_would_change_the_sweep_costs_only_time(void **state) {
    SCOPED_POOL(pool);
    struct csr a =
        sweep_matrix(&(struct sweep_case){"scattered", 200, 1, .strays = 3}, LARTUNE_F64, &pool);
    lartune_plan *plan = plan_in_order(*state, &a, random_permutation(a.rows, 1, &pool));
    assert_contains(lartune_plan_description(plan), "moves an entry across the diagonal");
    assert_relaxes(plan, &a);
    lartune_plan_destroy(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sweeps_worked_by_hand),
        cmocka_unit_test(a_block_that_needs_pivoting_is_solved_at_once),
        cmocka_unit_test(factors_worked_by_hand),
        cmocka_unit_test(bad_matrices_are_refused_with_the_cause),
        cmocka_unit_test(bad_options_are_refused_with_the_cause),
        cmocka_unit_test(bad_calls_leave_x),
        IN_FOLDER(a_reordered_plan_takes_new_values),
        IN_FOLDER(a_stored_order_that_would_change_the_sweep_costs_only_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
