/* The guarantees for every CPU solver, on the table of cases. */
#include <fenv.h>
#include <float.h>
#include <omp.h>
#include <string.h>

#include "sptrsv/accuracy.h"
#include "tests/support/allocations.h"
#include "tests/support/cases.h"
#include "tests/support/systems.h"

#include "tests/support/support.h"

#define SOLVERS (operation_sptrsv.registries[LARTUNE_TARGET_CPU].kernels)

static const struct variant {
    enum cpu_solver solver;
    int threads, grain, sorted, coded;
    bool live, rewritten, sliced;
} variants[] = {
    {SOLVER_CSR, 1, 0, 0, 0, false, false, false},
    {SOLVER_CSR, 1, 0, 0, 0, true, false, false},
    {SOLVER_SERIAL, 1, 0, 0, 1, false, false, false},
    {SOLVER_SERIAL, 2, 300, 1, 0, false, true, true},
    {SOLVER_SERIAL, 1, 5000, 1, 0, true, false, false},
    {SOLVER_SERIAL, 1, 0, 0, 0, false, false, true},
    {SOLVER_LEVELS, 3, 64, 1, 0, false, false, true},
    {SOLVER_LEVELS, 2, 200, 0, 1, false, true, false},
    {SOLVER_LEVELS, 2, 0, 1, 0, true, false, true},
    {SOLVER_WAITS, 2, 40, 1, 1, false, false, false},
    {SOLVER_WAITS, 5, 500, 0, 0, false, true, false},
    {SOLVER_WAITS, 3, 900, 1, 0, true, false, false},
    {SOLVER_WAITS, 3, 700, 1, 0, false, false, true},
    {SOLVER_RUNS, 1, 0, 0, 0, false, false, false},
    {SOLVER_NODES, 2, 0, 0, 0, false, false, false},
};

static int rewritten_solves;

static void *solve(const struct product *product, const struct csr *a, double alpha, const void *b,
                   bool in_place, struct pool *pool) {
    size_t bytes = a->rows * value_size(a->type);
    void *x = take(pool, bytes, 1);
    int32_t zero_row = -1;
    long before = allocations;
    in_place ? memcpy(x, b, bytes) : memset(x, 0xff, bytes);
    product_apply(
        product,
        &(struct operands){.alpha = alpha, .x = in_place ? x : b, .y = x, .zero_row = &zero_row});
    assert_int_equal(allocations, before);
    assert_int_equal(zero_row, -1);
    return x;
}

/* The deadline has passed, so the threads give up at their first long wait. */
static void *solve_in_haste(const struct product *product, const struct csr *a, double alpha,
                            const void *b, struct pool *pool) {
    void *x = pool_copy(pool, b, a->rows, value_size(a->type));
    REQUIRE(x);
    product->kernel->apply_until(
        product->state,
        &(struct operands){.alpha = alpha, .x = x, .y = x, .zero_row = &(int32_t){0}}, 0);
    return x;
}

static void check_variant(const struct csr *a, const struct variant *v, int turn,
                          const char *name) {
    SCOPED_POOL(pool);
    char refusal[REFUSAL_LENGTH] = "";
    struct kernel_setup setup = {.threads = v->threads,
                                 .isa = turn % (isa_supported() + 1),
                                 .live = v->live,
                                 .parameters = {0, v->grain, v->sorted, v->coded, v->sliced},
                                 .problem = sptrsv_problem(turn % 2 ? UPPER : LOWER, turn / 2 % 2),
                                 .refusal = refusal};
    if (v->rewritten) setup.rewrites = eager_rewrites(a, setup.problem.form, &pool);
    const char *label =
        pool_print(&pool, "%s, variant %d, turn %d", name, (int)(v - variants), turn);
    const void *b = random_vector(a, &pool);
    struct product product;
    REQUIRE(product_build(&product, a, SOLVERS[v->solver], &setup, NULL, 0));
    rewritten_solves += setup.rewrites.count > 0 && !*refusal;
    const void *x = solve(&product, a, -2.5, b, false, &pool);
    assert_solves(a, setup.problem.form, -2.5, b, x, v->rewritten ? REWRITTEN_ERROR_BOUND : 1,
                  label);
    omp_set_max_active_levels(0); /* so that one thread stands in for all */
    assert_memory_equal(x, solve(&product, a, -2.5, b, true, &pool), a->rows * value_size(a->type));
    omp_set_max_active_levels(1);
    if (product.kernel->apply_until)
        assert_memory_equal(x, solve_in_haste(&product, a, -2.5, b, &pool),
                            a->rows * value_size(a->type));
    product_release(&product);
}

static void check_case(const struct matrix_case *c, int turn) {
    SCOPED_POOL(pool);
    struct csr whole = case_matrix(c, turn % 2, &pool);
    struct csr untidy = solvable(&whole, false, &pool), sorted = solvable(&whole, true, &pool);
    for (int i = 0; i < COUNT_OF(variants); i++)
        check_variant(variants[i].live && variants[i].solver ? &sorted : &untidy, &variants[i],
                      turn / 2 + i, c->name);
}

static void the_table_of_cases(void **state) {
    (void)state;
    for (int i = 0; i < matrix_case_count; i++) check_case(&matrix_cases[i], i);
    assert_true(rewritten_solves > matrix_case_count);
}

static void meshes_in_every_form(void **state) {
    (void)state;
    for (int turn = 0; turn < 12; turn++) {
        SCOPED_POOL(pool);
        struct csr mesh = generated(
            (enum matrix_kind[]){KIND_STENCIL7, KIND_FEM, KIND_ROAD}[turn % 3], 1500, 0, &pool);
        REQUIRE(csr_set_type(&mesh, turn >= 6, &pool));
        mesh = solvable(&mesh, true, &pool);
        for (int i = 0; i < COUNT_OF(variants); i++)
            check_variant(&mesh, &variants[i], turn, "mesh");
    }
}

/* The last row needs the first, from just within 16 bits and from just beyond. */
static void the_edge_of_narrow_indices(void **state) {
    (void)state;
    for (int turn = 0; turn < 4; turn++) {
        SCOPED_POOL(pool);
        struct csr a = chain(UINT16_MAX + 1 + turn / 2, 3, 1, &pool);
        ((int32_t *)a.indices)[1] = a.rows - 1;
        ((int32_t *)a.indices)[a.nnz - 2] = 0;
        check_variant(&a, &variants[2], turn % 2, "far");
        check_variant(&a, &variants[4], turn % 2, "far");
    }
}

/* A chain has one place for each row, so its length sets how far back the last row reads. */
static void the_edge_of_narrow_places(void **state) {
    (void)state;
    const struct variant sliced = {SOLVER_SERIAL, 1, MOST_GRAIN, .sliced = true};
    for (int turn = 0; turn < 4; turn++) {
        SCOPED_POOL(pool);
        struct csr a = chain(UINT16_MAX + 2 * (turn / 2), 3, 1, &pool);
        check_variant(&a, &sliced, turn % 2, "long");
        ((int32_t *)a.indices)[1] = a.rows - 1;
        ((int32_t *)a.indices)[a.nnz - 2] = 0;
        check_variant(&a, &variants[5], turn % 2, "far");
    }
}

static void build_serial(const struct csr *a, struct problem problem, bool is_sliced,
                         struct product *product) {
    struct kernel_setup setup = {.threads = 1,
                                 .isa = isa_supported(),
                                 .parameters[SOLVE_SLICED] = is_sliced,
                                 .problem = problem};
    REQUIRE(product_build(product, a, SOLVERS[SOLVER_SERIAL], &setup, NULL, 0));
}

/* A graph whose entries beside the diagonal are all `value`, or have its sign if `varies`. */
static struct csr graph_of(double value, bool varies, lartune_value_type type, struct pool *pool) {
    struct csr graph = generated(KIND_RMAT, 1500, 0, pool);
    REQUIRE(csr_set_type(&graph, type, pool));
    graph = solvable(&graph, true, pool);
    for (int32_t row = 0; row < graph.rows; row++)
        for (int64_t k = graph.offsets[row]; k < graph.offsets[row + 1]; k++)
            if (graph.indices[k] != row)
                value_set((void *)graph.values, type, k, value * (double)(1 + varies * k % 3));
    return graph;
}

static void slices_store_no_constant_values_and_no_unit_diagonal(void **state) {
    (void)state;
    for (int turn = 0; turn < 8; turn++) {
        SCOPED_POOL(pool);
        struct csr a = graph_of(1e-3, false, turn / 4, &pool);
        struct product unit, constant, varied;
        check_variant(&a, &variants[5], turn, "constant");
        check_variant(&a, &variants[12], turn, "constant");
        build_serial(&a, sptrsv_problem(LOWER, true), true, &unit);
        build_serial(&a, sptrsv_problem(LOWER, false), true, &constant);
        value_set((void *)a.values, a.type, a.offsets[a.rows] - 2, 2e-3);
        check_variant(&a, &variants[5], 0, "constant but for the last");
        a = graph_of(1e-3, true, a.type, &pool);
        build_serial(&a, sptrsv_problem(LOWER, false), true, &varied);
        assert_true(unit.pool.bytes + a.rows * value_size(a.type) <= constant.pool.bytes + 64);
        assert_true(constant.pool.bytes + a.nnz / 4 * value_size(a.type) < varied.pool.bytes);
        product_release(&unit);
        product_release(&constant);
        product_release(&varied);
    }
}

/* With one sign in each row's terms, infinities never cancel and the order of summing changes no
 * zero's sign. */
static void padding_keeps_infinities_and_the_signs_of_zeros(void **state) {
    (void)state;
    for (int turn = 0; turn < 32; turn++) {
        SCOPED_POOL(pool);
        bool has_infinities = turn & 16;
        struct csr a =
            graph_of(turn & 1 && !has_infinities ? 1e-3 : -1e-3, turn & 2, turn >> 2 & 1, &pool);
        void *b = take(&pool, a.rows, value_size(a.type)), *x[2];
        for (int32_t i = 0; i < a.rows; i++)
            value_set(b, a.type, i, has_infinities && i % 97 == 0 ? INFINITY : -0.0);
        for (int is_sliced = 0; is_sliced < 2; is_sliced++) {
            struct product product;
            struct kernel_setup setup = {.threads = 1,
                                         .isa = turn % 3 % (isa_supported() + 1),
                                         .parameters[SOLVE_SLICED] = is_sliced,
                                         .problem =
                                             sptrsv_problem(turn & 8 ? UPPER : LOWER, false)};
            REQUIRE(product_build(&product, &a, SOLVERS[is_sliced ? SOLVER_SERIAL : SOLVER_CSR],
                                  &setup, NULL, 0));
            feclearexcept(FE_INVALID);
            x[is_sliced] = solve(&product, &a, 1, b, false, &pool);
            assert_false(fetestexcept(FE_INVALID));
            product_release(&product);
        }
        assert_memory_equal(x[0], x[1], a.rows * value_size(a.type));
    }
}

static void a_diagonal_with_no_reciprocal(void **state) {
    (void)state;
    const double diagonals[] = {DBL_MIN / 16, DBL_MAX / 1.7};
    for (int i = 0; i < 2 * (SOLVER_NODES + 1); i++) {
        SCOPED_POOL(pool);
        struct csr a = chain(1, diagonals[i % 2], 0, &pool);
        struct product product;
        REQUIRE(
            product_build(&product, &a, SOLVERS[i / 2],
                          &(struct kernel_setup){.threads = 1,
                                                 .parameters[SOLVE_SLICED] = i / 2 == SOLVER_WAITS,
                                                 .problem = sptrsv_problem(LOWER, false)},
                          NULL, 0));
        assert_true(*(double *)solve(&product, &a, 1, &diagonals[i % 2], false, &pool) == 1);
        product_release(&product);
    }
}

static void assert_orders_dependencies(const struct csr *a, const struct schedule *s) {
    for (int32_t row = 0; row < a->rows; row++)
        for (int64_t k = a->offsets[row]; k < a->offsets[row + 1]; k++) {
            int32_t own = s->task[row], other = s->task[a->indices[k]];
            REQUIRE(other == own || other / s->workers < own / s->workers);
        }
}

/* A schedule that gave one worker everything would still be right. */
static void schedules_keep_the_order_and_share_the_work(void **state) {
    (void)state;
    for (int i = 0; i < 4; i++) {
        SCOPED_POOL(pool);
        struct csr a = generated(i % 2 ? KIND_STENCIL27 : KIND_MESH2D, 27000, i % 2 ? 0 : 1, &pool);
        struct kernel_setup setup = {
            .threads = 4, .parameters[SOLVE_GRAIN] = 128, .problem = sptrsv_problem(LOWER, true)};
        struct system system;
        struct schedule s;
        int32_t rows[4] = {0};
        REQUIRE(system_prepare(&a, &setup, &pool, &system) &&
                solver_schedule(i / 2 ? SOLVER_WAITS : SOLVER_LEVELS, &setup, &system, &pool, &s));
        assert_orders_dependencies(&system.t.below, &s);
        for (int32_t row = 0; row < a.rows; row++) rows[s.task[row] % 4]++;
        assert_true(rows[3] > a.rows / 5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_of_cases),
        cmocka_unit_test(meshes_in_every_form),
        cmocka_unit_test(the_edge_of_narrow_indices),
        cmocka_unit_test(the_edge_of_narrow_places),
        cmocka_unit_test(slices_store_no_constant_values_and_no_unit_diagonal),
        cmocka_unit_test(padding_keeps_infinities_and_the_signs_of_zeros),
        cmocka_unit_test(a_diagonal_with_no_reciprocal),
        cmocka_unit_test(schedules_keep_the_order_and_share_the_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
