/* What a survey offers for each kind of matrix, on a machine whose caches are small. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "matrix/block_csr.h"
#include "operation/table.h"
#include "select/survey.h"
#include "tests/support/cases.h"
#include "tests/support/sweeps.h"
#include "tests/support/systems.h"

#include "tests/support/support.h"

static const struct machine machine = {.threads = 1,
                                       .line_bytes = 64,
                                       .l1_bytes = 4 << 10,
                                       .l2_bytes = 16 << 10,
                                       .l3_bytes = 64 << 10};
static const struct problem spmv = {.operation = OPERATION_SPMV};

static _Atomic long allocations_left = -1; /* the one that finds 0 fails */

// NOLINTBEGIN(bugprone-reserved-identifier)
int __real_posix_memalign(void **memory, size_t alignment, size_t size);

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size) {
    return allocations_left-- == 0 ? ENOMEM : __real_posix_memalign(memory, alignment, size);
}
// NOLINTEND(bugprone-reserved-identifier)

static struct survey surveyed(const struct csr *a, struct problem problem, int ordering,
                              struct pool *pool) {
    struct survey s;
    REQUIRE(survey_take(a, &problem, &machine, LARTUNE_VALUES_COPY, ordering, 0, pool, &s));
    assert_true(isfinite(s.baseline.seconds) && s.baseline.seconds >= 0);
    for (const struct prospect *p = s.prospects; p < s.prospects + s.count; p++) {
        assert_int_equal(p->ordering, ordering);
        assert_true(isfinite(p->seconds + p->load_seconds + p->bytes));
        assert_true(p->seconds >= 0 && p->load_seconds >= 0 && p->bytes >= 0);
        assert_true(p == s.prospects || p->seconds >= p[-1].seconds);
    }
    return s;
}

/* Builds it, as the runtime would. Returns its bytes. */
static double build(const struct csr *a, struct problem problem, const struct survey *s, int i) {
    struct kernel_setup setup = {.threads = machine.threads, .problem = problem};
    struct product product;
    memcpy(setup.parameters, s->prospects[i].parameters, sizeof setup.parameters);
    REQUIRE(operation_of(&problem)->build(&product, a, s->prospects[i].kernel, &setup, s->old_index,
                                          LARTUNE_VECTORS_ORIGINAL));
    double bytes = (double)product.pool.bytes;
    product_release(&product);
    return bytes;
}

static struct survey assert_first(const struct csr *a, struct problem problem, int ordering,
                                  const char *kernel, struct pool *pool) {
    struct survey s = surveyed(a, problem, ordering, pool);
    REQUIRE(s.count > 0);
    assert_string_equal(s.prospects[0].kernel->name, kernel);
    assert_true(s.prospects[0].seconds < s.baseline.seconds);
    assert_true(build(a, problem, &s, 0) < 1.5 * s.prospects[0].bytes + (256 << 10));
    return s;
}

static struct csr made(struct recipe recipe, struct pool *pool) {
    struct csr a;
    recipe.numbering.run = 1;
    REQUIRE(generate_matrix(&recipe, pool, &a));
    return a;
}

static void a_grid_gets_the_kernels_for_diagonals(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    for (enum matrix_kind kind = KIND_STENCIL5; kind <= KIND_STENCIL7; kind++) {
        struct csr a =
            made((struct recipe){kind, 64000, .block = 1, .weights = WEIGHTS_CONSTANT}, &pool);
        /* The cube's runs are only 40 rows long. */
        const char *kernel = kind == KIND_STENCIL5 ? "stencil" : "diagonals";
        assert_int_equal(assert_first(&a, spmv, 0, kernel, &pool).hope_count, 0);
        assert_int_equal(assert_first(&a, lu_problem(1, false), 0, "runs", &pool).hope_count, 0);
        assert_first(&a, relax_problem(5, true), 0, "runs", &pool);
        struct survey live;
        REQUIRE(survey_take(&a, &spmv, &machine, LARTUNE_VALUES_LIVE, 0, 0, &pool, &live));
        assert_string_equal(live.prospects[0].kernel->name, "stencil");
        assert_true(live.prospects[0].seconds < live.baseline.seconds);
        assert_first(&a, sptrsv_problem(LARTUNE_TRIANGLE_UPPER, false), 0, "runs", &pool);
    }
}

static void several_unknowns_at_a_node_get_the_kernels_for_them(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr fields =
        grid_matrix(&(struct grid_case){"", 120, 30, 4, GRID_UNCOUPLED}, LARTUNE_F64, &pool);
    struct csr elastic = made((struct recipe){KIND_FEM, 3000, .block = 3}, &pool);
    assert_first(&fields, spmv, 0, "fields", &pool);
    assert_first(&elastic, spmv, 0, "blocks", &pool);
    assert_first(&elastic, relax_problem(5, true), 0, "nodes", &pool);
    assert_first(&elastic, lu_problem(3, false), 0, "nodes", &pool);
    assert_first(&elastic, lu_problem(1, false), 0, "nodes", &pool);
}

static void a_solve_with_no_pattern_gets_slices_and_if_large_threads(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    const struct problem solve = sptrsv_problem(LOWER, false);
    struct machine two = machine;
    two.threads = 2;
    for (int is_large = 0; is_large < 2; is_large++) {
        struct csr mesh = generated(KIND_MESH2D, is_large ? 100000 : 2000, 1, &pool);
        struct csr a = solvable(&mesh, true, &pool);
        struct survey s = assert_first(&a, solve, 0, "serial", &pool);
        assert_true(s.prospects[0].parameters[SOLVE_SLICED]);
        REQUIRE(survey_take(&a, &solve, &two, LARTUNE_VALUES_COPY, 0, 0, &pool, &s));
        assert_string_equal(s.prospects[0].kernel->name, is_large ? "waits" : "serial");
    }
}

static void a_matrix_in_blocks_is_surveyed_as_it_is(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr pattern = generated(KIND_MESH2D, 2000, 0, &pool), a;
    double *values = take(&pool, 9 * pattern.nnz, sizeof *values);
    for (int64_t k = 0; k < 9 * pattern.nnz; k++) values[k] = (double)k;
    lartune_csr view = view_of(&pattern);
    view.rows = view.cols = 3L * pattern.rows;
    view.values = values;
    REQUIRE(block_csr_from_view(&view, 3, &pool, &a));
    assert_int_equal(assert_first(&a, spmv, 0, "blocks", &pool).count, 1);
    assert_non_null(surveyed(&a, spmv, ORDERING_RCM_INDEX, &pool).old_index);
}

static void only_a_scattered_mesh_is_offered_an_ordering(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr mesh = generated(KIND_MESH3D, 30000, 1, &pool);
    struct csr graph = generated(KIND_RMAT, 30000, 1, &pool);
    const struct problem problems[] = {spmv, lu_problem(1, false),
                                       spmm_problem(32, LARTUNE_ROW_MAJOR)};
    for (int i = 0; i < COUNT_OF(problems); i++) {
        struct survey original = surveyed(&mesh, problems[i], 0, &pool);
        assert_int_equal(original.hope_count, 1);
        assert_null(original.old_index);
        assert_true(original.hopes[0].order_seconds >
                    original.baseline.seconds / (double)max64(problems[i].columns, 1));
        struct survey ordered = surveyed(&mesh, problems[i], original.hopes[0].ordering, &pool);
        assert_int_equal(ordered.hope_count, 0);
        assert_near(ordered.baseline.seconds, original.baseline.seconds, 0);
        assert_true(ordered.prospects[0].seconds < original.prospects[0].seconds);
        build(&mesh, problems[i], &ordered, 0);
        assert_int_equal(surveyed(&graph, problems[i], 0, &pool).hope_count, 0);
    }
    assert_first(&mesh, lu_problem(1, false), 0, "tiles", &pool);
    const char *for_graph = surveyed(&graph, spmv, 0, &pool).prospects[0].kernel->name;
    assert_contains(for_graph, "phase");
    assert_first(&graph, spmv, 0, for_graph, &pool);
    struct csr roads = generated(KIND_ROAD, 150000, 1, &pool);
    const struct kernel *first = surveyed(&roads, spmv, 0, &pool).prospects[0].kernel;
    assert_true(first->serves_only_misses); /* `relay` and `twophase` are level */
    assert_first(&roads, spmv, 0, first->name, &pool);
    struct survey live;
    REQUIRE(survey_take(&mesh, &spmv, &machine, LARTUNE_VALUES_LIVE, 0, 0, &pool, &live));
    assert_string_equal(live.prospects[0].kernel->name, "relay");
    assert_int_equal(live.hope_count, 0);
}

static double best_share(const struct csr *a, struct problem problem, double slowness) {
    SCOPED_POOL(pool);
    struct survey s = surveyed(a, problem, 0, &pool);
    REQUIRE(survey_take(a, &problem, &machine, LARTUNE_VALUES_COPY, 0,
                        slowness * s.baseline.seconds, &pool, &s));
    return (s.hope_count ? s.hopes[0].seconds : s.prospects[0].seconds) / s.baseline.seconds;
}

static void a_slow_baseline_is_blamed_on_its_misses_if_it_has_any(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr mesh = generated(KIND_MESH3D, 30000, 1, &pool);
    struct csr grid = generated(KIND_STENCIL5, 30000, 0, &pool);
    const struct problem problems[] = {spmv, lu_problem(1, false)};
    for (int i = 0; i < COUNT_OF(problems); i++) {
        double usual = best_share(&mesh, problems[i], 0);
        assert_near(best_share(&mesh, problems[i], 1.2), usual, 0);
        assert_near(best_share(&mesh, problems[i], 2.5) / usual, 0.5, 1e-9);
        assert_true(best_share(&mesh, problems[i], 1000) > usual / 6);
        assert_near(best_share(&grid, problems[i], 2.5), best_share(&grid, problems[i], 0), 0.01);
    }
}

static void a_chain_is_promised_no_tiles(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = sweep_matrix(&(struct sweep_case){"", 20000, 1, {1}, .is_untidy = true},
                                LARTUNE_F32, &pool);
    struct survey s = assert_first(&a, relax_problem(1, false), 0, "runs", &pool);
    assert_string_equal(s.prospects[s.count - 1].kernel->name, "tiles");
    assert_true(s.prospects[s.count - 1].seconds > s.baseline.seconds);
}

static void awkward_shapes_are_surveyed(void **state) {
    (void)state;
    for (int i = 0; i < matrix_case_count; i++) {
        SCOPED_POOL(pool);
        struct csr a = case_matrix(&matrix_cases[i], i % 2, &pool);
        struct survey s = surveyed(&a, spmv, 0, &pool);
        if (s.count > 0) build(&a, spmv, &s, 0);
        surveyed(&a, spmm_problem(3, i % 3 == 0), 0, &pool);
        if (csr_steps(&a) < 5000) surveyed(&a, spmv, ORDERING_RCM_INDEX, &pool);
    }
    for (int nodes = 0; nodes < 5000; nodes = 9 * nodes + 1) {
        SCOPED_POOL(pool);
        struct csr a = sweep_matrix(&(struct sweep_case){"", nodes, 0, {1, 7}, 1, false, true},
                                    LARTUNE_F64, &pool);
        surveyed(&a, relax_problem(5, true), 0, &pool);
        surveyed(&a, lu_problem(4, false), 0, &pool);
        surveyed(&a, relax_problem(1, false), ORDERING_RCM_INDEX, &pool);
        surveyed(&a, sptrsv_problem(LARTUNE_TRIANGLE_LOWER, true), 0, &pool);
    }
}

static void assert_declined(const char *picture, struct problem problem, int ordering,
                            const char *cause) {
    SCOPED_POOL(pool);
    struct csr a = drawn(picture, &pool);
    struct survey s;
    assert_false(survey_take(&a, &problem, &machine, LARTUNE_VALUES_COPY, ordering, 0, &pool, &s));
    assert_contains(error_message(), cause);
}

static void what_has_no_plan_is_declined(void **state) {
    (void)state;
    assert_declined("1. 1.", lu_problem(1, false), 0, "missing or singular");
    assert_declined("11", relax_problem(1, false), 0, "square");
    assert_declined("1. 11", lu_problem(2, false), ORDERING_RCM_INDEX, "slices declines");
    assert_declined("1. 11", sptrsv_problem(LARTUNE_TRIANGLE_LOWER, false), ORDERING_RCM_INDEX,
                    "cannot be reordered");
}

/* A kernel's estimate can do without its scratch space, so some failures leave a survey. */
static void fail_each_allocation(const struct csr *a, struct problem problem, int ordering) {
    long failures = 0;
    for (long allowed = 0, left = -1; left < 0; allowed++) {
        SCOPED_POOL(pool);
        struct survey s;
        error_set(LARTUNE_OK, "nothing has failed");
        allocations_left = allowed;
        bool ok = survey_take(a, &problem, &machine, LARTUNE_VALUES_COPY, ordering, 0, &pool, &s);
        left = allocations_left;
        allocations_left = -1;
        if (!ok) assert_int_equal(error_status(), LARTUNE_OUT_OF_MEMORY);
        assert_true(ok ? s.count > 0 : left < 0);
        failures += !ok;
    }
    assert_true(failures > 5);
}

static void a_lack_of_memory_is_reported(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = generated(KIND_MESH2D, 300, 1, &pool);
    for (int ordering = 0; ordering <= ORDERING_RCM_INDEX; ordering += ORDERING_RCM_INDEX) {
        fail_each_allocation(&a, spmv, ordering);
        fail_each_allocation(&a, lu_problem(1, false), ordering);
        fail_each_allocation(&a, spmm_problem(8, LARTUNE_ROW_MAJOR), ordering);
    }
    fail_each_allocation(&a, sptrsv_problem(LARTUNE_TRIANGLE_LOWER, false), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_grid_gets_the_kernels_for_diagonals),
        cmocka_unit_test(several_unknowns_at_a_node_get_the_kernels_for_them),
        cmocka_unit_test(a_solve_with_no_pattern_gets_slices_and_if_large_threads),
        cmocka_unit_test(a_matrix_in_blocks_is_surveyed_as_it_is),
        cmocka_unit_test(only_a_scattered_mesh_is_offered_an_ordering),
        cmocka_unit_test(a_slow_baseline_is_blamed_on_its_misses_if_it_has_any),
        cmocka_unit_test(a_chain_is_promised_no_tiles),
        cmocka_unit_test(awkward_shapes_are_surveyed),
        cmocka_unit_test(what_has_no_plan_is_declined),
        cmocka_unit_test(a_lack_of_memory_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
