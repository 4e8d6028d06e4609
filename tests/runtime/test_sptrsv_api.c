/* Triangular solves through the public API. */
#include <string.h>
#include <unistd.h>

#include "core/file.h"
#include "runtime/plan.h"
#include "sptrsv/accuracy.h"
#include "sptrsv/apply.h"
#include "tests/support/plans.h"
#include "tests/support/systems.h"

#include "tests/support/support.h"

static lartune_options solving(lartune_triangle triangle, const char *manifest) {
    return (lartune_options){
        .size = sizeof(lartune_options), .manifest = manifest, .threads = 2, .triangle = triangle};
}

static void assert_plan_solves(lartune_plan *plan, const struct csr *a, struct solve_form form,
                               double slack) {
    SCOPED_POOL(pool);
    double *b = random_vector(a, &pool), *x = take(&pool, a->rows, sizeof *x);
    REQUIRE(lartune_sptrsv_f64(plan, 3, b, x) == LARTUNE_OK);
    assert_solves(a, form, 3, b, x, slack, lartune_plan_description(plan));
}

static void each_form_worked_by_hand(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    static const struct {
        lartune_triangle triangle;
        int unit, transposed;
        double x[2];
    } forms[] = {{LOWER, 0, 0, {4, 1}},   {LOWER, 1, 0, {8, -8}}, {UPPER, 0, 0, {2, 4}},
                 {UPPER, 7, 0, {-8, 16}}, {LOWER, 0, 1, {-2, 4}}, {UPPER, 0, 1, {4, 3}}};
    struct csr a = drawn("21 34", &pool), narrow = a;
    REQUIRE(csr_set_type(&narrow, LARTUNE_F32, &pool));
    for (int i = 0; i < COUNT_OF(forms); i++) {
        lartune_options options = solving(forms[i].triangle, "");
        options.unit_diagonal = forms[i].unit;
        options.transposed = forms[i].transposed;
        lartune_plan *plan = plan_of(&a, options), *in_floats = plan_of(&narrow, options);
        double x[2];
        float in_place[] = {4, 8};
        REQUIRE(!lartune_sptrsv_f64(plan, 2, (double[]){4, 8}, x) &&
                !lartune_sptrsv_f32(in_floats, 2, in_place, in_place));
        for (int j = 0; j < 2; j++) assert_true(x[j] == forms[i].x[j] && in_place[j] == x[j]);
        lartune_plan_destroy(plan);
        lartune_plan_destroy(in_floats);
    }
}

static void a_bad_diagonal_is_named(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    lartune_options options = solving(UPPER, "");
    options.require_tuned = 1;
    assert_no_plan(drawn("1.. 2.1 ...", &pool), options, "the diagonal is missing in row 1,");
    assert_no_plan(drawn("1.. .1. .20", &pool), options, "the diagonal is zero in row 2,");
    assert_no_plan(drawn("1.. .1.", &pool), options, "square");
    struct csr a = drawn("12 .3", &pool), singular = drawn("02 .3", &pool),
               bare = drawn(".2 ..", &pool);
    lartune_plan *plan = plan_of(&a, solving(UPPER, ""));
    lartune_csr view = view_of(&singular);
    assert_refused(lartune_plan_update(plan, &view), LARTUNE_INVALID_INPUT, "zero in row 0,");
    assert_plan_solves(plan, &a, (struct solve_form){UPPER, false}, 1);
    lartune_plan_destroy(plan);
    options = solving(UPPER, "");
    options.unit_diagonal = 1;
    plan = plan_of(&bare, options);
    assert_plan_solves(plan, &bare, (struct solve_form){UPPER, true}, 1);
    lartune_plan_destroy(plan);
}

static void a_live_plan_follows_the_values_and_keeps_b_from_a_zero(void **state) {
    static const char *const kernels[] = {"csr", "serial", "levels", "waits"};
    for (int i = 0; i < 2 * COUNT_OF(kernels); i++) {
        SCOPED_POOL(pool);
        struct csr a = chain(40, 0, 1, &pool);
        double *values = (double *)a.values, *b = random_vector(&a, &pool);
        lartune_options options = solving(i % 2 ? UPPER : LOWER, *state);
        options.values = LARTUNE_VALUES_LIVE;
        store_solver(*state, &a, options, kernels[i / 2], (struct rewrites){0}, &pool);
        lartune_plan *plan = plan_of(&a, options);
        assert_contains(lartune_plan_description(plan), kernels[i / 2]);
        for (int64_t k = 0; k < a.nnz; k++) values[k] = k % 3 ? sin((double)k) : 2;
        assert_plan_solves(plan, &a, (struct solve_form){options.triangle, false}, 1);
        values[3L * 17] = 0;
        assert_refused(lartune_sptrsv_f64(plan, 1, b, b), LARTUNE_INVALID_INPUT, "zero in row 17,");
        assert_memory_equal(b, random_vector(&a, &pool), a.rows * sizeof *b);
        lartune_plan_destroy(plan);
    }
}

static void a_live_plan_of_a_bare_triangle(void **state) {
    (void)state;
    for (lartune_triangle side = LOWER; side <= UPPER; side++) {
        SCOPED_POOL(pool);
        struct csr a = drawn(side == LOWER ? "2.. 13. 425" : "214 .32 ..5", &pool);
        lartune_options options = solving(side, "");
        options.values = LARTUNE_VALUES_LIVE;
        lartune_plan *plan = plan_of(&a, options);
        assert_plan_solves(plan, &a, (struct solve_form){side, false}, 1);
        ((double *)a.values)[side == LOWER ? 2 : 3] = 0;
        assert_refused(lartune_sptrsv_f64(plan, 1, (double[]){1, 2, 3}, (double[3]){0}),
                       LARTUNE_INVALID_INPUT, "zero in row 1,");
        lartune_plan_destroy(plan);
    }
}

/* Rows 1 and 2 each grow by `growth`, and row 3 takes their difference. */
static struct csr cancelling(double growth, struct pool *pool) {
    struct csr a = drawn("1... 11.. 1.1. .111", pool);
    double *values = (double *)a.values;
    values[1] = 1.0 / 3, values[3] = 1.0 / 3 + 1 / growth;
    values[2] = values[4] = 1 / growth;
    values[6] = -1;
    return a;
}

static void rewrites_are_replayed_on_new_values_unless_they_lose_accuracy(void **state) {
    SCOPED_POOL(pool);
    const struct solve_form form = {LOWER, false};
    struct csr tame = cancelling(2, &pool), wild = cancelling(1e9, &pool),
               other = cancelling(3, &pool);
    store_solver(*state, &tame, solving(LOWER, ""), "levels",
                 (struct rewrites){&(struct rewrite){3, 1}, 1}, &pool);
    lartune_plan *plan = plan_of(&tame, solving(LOWER, *state));
    const struct csr *turns[] = {&tame, &wild, &other};
    for (int i = 0; i < COUNT_OF(turns); i++) {
        lartune_csr view = view_of(turns[i]);
        REQUIRE(i == 0 || lartune_plan_update(plan, &view) == LARTUNE_OK);
        const char *description = lartune_plan_description(plan);
        assert_contains(description, "1 rewrites");
        assert_int_equal(strstr(description, "left out: the backward error is") != NULL, i == 1);
        assert_plan_solves(plan, turns[i], form, i == 1 ? 1 : REWRITTEN_ERROR_BOUND);
    }
    lartune_plan_destroy(plan);
}

static void a_transposed_plan_replays_its_own_rewrites(void **state) {
    SCOPED_POOL(pool);
    struct csr mesh = generated(KIND_RMAT, 256, 0, &pool), a = solvable(&mesh, false, &pool),
               transpose;
    lartune_options options = solving(LOWER, *state);
    const struct solve_form applied = {UPPER, false};
    options.transposed = options.require_tuned = 1;
    REQUIRE(csr_transpose(&a, &pool, &transpose));
    store_solver(*state, &a, options, "waits", eager_rewrites(&transpose, applied, &pool), &pool);
    lartune_plan *plan = plan_of(&a, options);
    assert_contains(lartune_plan_description(plan), " rewrites, from");
    assert_null(strstr(lartune_plan_description(plan), "left out"));
    assert_plan_solves(plan, &transpose, applied, REWRITTEN_ERROR_BOUND);
    lartune_plan_destroy(plan);
}

static void lost_or_senseless_rewrites_cost_only_time(void **state) {
    SCOPED_POOL(pool);
    struct csr a = chain(30, 2, 1, &pool);
    store_solver(*state, &a, solving(LOWER, ""), "waits",
                 (struct rewrites){&(struct rewrite){3, 9}, 1}, &pool);
    const char *file = *folder_list(*state, ".npy", &pool);
    const char *const causes[] = {"does not lift its row", "truncated", "No such file"};
    for (int i = 0; i < COUNT_OF(causes); i++) {
        REQUIRE(i == 0 || (i == 1 ? truncate(file, 130) : unlink(file)) == 0);
        lartune_plan *plan = plan_of(&a, solving(LOWER, *state));
        assert_contains(lartune_plan_description(plan), "kernel waits");
        assert_contains(lartune_plan_description(plan), causes[i]);
        assert_plan_solves(plan, &a, (struct solve_form){LOWER, false}, 1);
        lartune_plan_destroy(plan);
    }
    lartune_plan *plan = plan_of(&a, solving(UPPER, *state));
    assert_contains(lartune_plan_description(plan), "has no plan for sptrsv (upper)");
    lartune_plan_destroy(plan);
}

static void threads_rest_and_return_with_the_same_bits(void **state) {
    for (int i = 0; i < 2; i++) {
        SCOPED_POOL(pool);
        struct csr mesh = generated(KIND_MESH2D, 3000, 0, &pool), a = solvable(&mesh, true, &pool);
        double *b = random_vector(&a, &pool), *x = take(&pool, 2L * a.rows, sizeof *x);
        store_solver(*state, &a, solving(LOWER, ""), i ? "waits" : "levels", (struct rewrites){0},
                     &pool);
        lartune_plan *plan = plan_of(&a, solving(LOWER, *state));
        struct pace *pace = &((struct solve_state *)plan->state)->pace;
        assert_true(pace_patience(pace) > 0);
        REQUIRE(lartune_sptrsv_f64(plan, 1, b, x) == LARTUNE_OK);
        while (pace_patience(pace) > 0) pace_record(pace, INT32_MAX);
        while (pace_patience(pace) == 0) {
            REQUIRE(lartune_sptrsv_f64(plan, 1, b, x + a.rows) == LARTUNE_OK);
            assert_memory_equal(x, x + a.rows, a.rows * sizeof *x);
        }
        assert_plan_solves(plan, &a, (struct solve_form){LOWER, false}, 1);
        lartune_plan_destroy(plan);
    }
}

static void misuse_is_refused(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = drawn("1. 23", &pool);
    const lartune_options plain = solving(LOWER, "");
    lartune_options o = solving(4, "");
    assert_no_plan(a, o, "triangle is not a known one");
    o = solving(LARTUNE_TRIANGLE_NONE, ""), o.unit_diagonal = 1;
    assert_no_plan(a, o, "triangle is not");
    o = plain, o.columns = 2;
    assert_no_plan(a, o, "both columns and a triangle");
    o = plain, o.vectors = LARTUNE_VECTORS_PERMUTED;
    assert_no_plan(a, o, "original order");
    o = plain, o.values = LARTUNE_VALUES_LIVE, o.target = LARTUNE_TARGET_CUDA;
    assert_no_plan(a, o, "cannot be live");
    lartune_plan *solver = plan_of(&a, plain),
                 *product = plan_of(&a, solving(LARTUNE_TRIANGLE_NONE, ""));
    double v[4] = {0};
    assert_refused(lartune_sptrsv_f64(NULL, 1, v, v), LARTUNE_INVALID_INPUT, "plan is NULL");
    assert_refused(lartune_sptrsv_f64(product, 1, v, v), LARTUNE_INVALID_INPUT, "set triangle");
    assert_refused(lartune_spmv_f64(solver, 1, v, 0, v + 2), LARTUNE_INVALID_INPUT, "for solves");
    assert_refused(lartune_sptrsv_f64(solver, 1, v, v + 1), LARTUNE_INVALID_INPUT, "overlap");
    assert_refused(lartune_sptrsv_f64(solver, 1, v + 1, v), LARTUNE_INVALID_INPUT, "overlap");
    assert_refused(lartune_sptrsv_f64(solver, 1, NULL, v), LARTUNE_INVALID_INPUT, "NULL");
    assert_refused(lartune_sptrsv_f32(solver, 1, (float[2]){0}, (float[2]){0}),
                   LARTUNE_INVALID_INPUT, "other value type");
    assert_refused(lartune_sptrsv_stream_f64(solver, 1, v, v, NULL), LARTUNE_INVALID_INPUT,
                   "only a CUDA plan");
    assert_int_equal(lartune_sptrsv_f64(solver, 1, v, v + 2), LARTUNE_OK);
    lartune_plan_destroy(solver);
    lartune_plan_destroy(product);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_worked_by_hand),
        cmocka_unit_test(a_bad_diagonal_is_named),
        IN_FOLDER(a_live_plan_follows_the_values_and_keeps_b_from_a_zero),
        cmocka_unit_test(a_live_plan_of_a_bare_triangle),
        IN_FOLDER(rewrites_are_replayed_on_new_values_unless_they_lose_accuracy),
        IN_FOLDER(a_transposed_plan_replays_its_own_rewrites),
        IN_FOLDER(lost_or_senseless_rewrites_cost_only_time),
        IN_FOLDER(threads_rest_and_return_with_the_same_bits),
        cmocka_unit_test(misuse_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
