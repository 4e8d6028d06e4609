/* Every sweep kernel, against the definitions of block SOR and of a solve with two factors. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "select/sweep/locality.h"
#include "select/sweep/residual.h"
#include "sweep/operation.h"
#include "sweep/pass.h"
#include "tests/support/cases.h"
#include "tests/support/sweeps.h"

#include "tests/support/support.h"

#include "tests/support/allocations.h"

static const struct sweep_case cases[] = {
    {"empty", 0, 1, .distances = {0}},
    {"one row", 1, 1, .distances = {0}},
    {"diagonal", 21, 1, .distances = {0}},
    {"chain", 300, 1, .distances = {1}},
    {"grid", 37 * 9, 1, .distances = {1, 37}},
    {"constant grid", 150 * 5, 1, .distances = {1, 150}, .is_constant = true},
    {"near diagonals", 101, 1, .distances = {1, 2, 3, 19}},
    {"no recurrence", 130, 1, .distances = {5, 8, 9}},
    {"scattered", 400, 1, .distances = {0}, .strays = 5},
    {"unsorted, with duplicates", 90, 1, .distances = {1, 7}, .strays = 2, .is_untidy = true},
    {"nodes of 2", 40, 2, .distances = {1, 6}},
    {"nodes of 3", 40, 3, .distances = {0}, .strays = 3},
    {"constant nodes of 4", 40, 4, .distances = {1, 6}, .is_constant = true},
    {"nodes of 5", 20, 5, .distances = {3}},
    {"nodes of 6", 20, 6, .distances = {1}, .strays = 1},
    {"nodes of 7", 12, 7, .distances = {1}},
    {"nodes of 19", 5, 19, .distances = {1}},
    {"mixed nodes", 60, 0, .distances = {1, 5}},
};

struct trial {
    const char *name;
    const struct csr *a;
    struct problem problem;
    struct operands operands;
    const double *expected;
    const void *guess;
};

static void assert_close(const struct trial *t, const struct product *product, const void *x) {
    double largest = 0, epsilon = t->a->type == LARTUNE_F64 ? DBL_EPSILON : FLT_EPSILON;
    for (int32_t i = 0; i < t->a->rows; i++) largest = fmax(largest, fabs(t->expected[i]));
    for (int32_t i = 0; i < t->a->rows; i++)
        if (!(fabs(value_get(x, t->a->type, i) - t->expected[i]) <= 32 * epsilon * largest))
            fail_msg("%s, kernel %s, blocks of %d: row %d is %g, and not %g", t->name,
                     product->kernel->name, t->problem.block_size, i, value_get(x, t->a->type, i),
                     t->expected[i]);
}

static void run_trial(const struct trial *t, const struct product *product) {
    SCOPED_POOL(pool);
    size_t size = value_size(t->a->type);
    struct operands o = t->operands;
    o.y = pool_copy(&pool, t->guess, t->a->rows, size);
    REQUIRE(o.y);
    for (int32_t i = 0; o.beta == 0 && i < t->a->rows; i++) value_set(o.y, t->a->type, i, NAN);
    long before = allocations;
    product_apply(product, &o);
    assert_int_equal(allocations, before);
    assert_close(t, product, o.y);
    if (t->problem.operation != OPERATION_LU) return;
    o.x = o.y = pool_copy(&pool, o.x, t->a->rows, size);
    product_apply(product, &o);
    assert_close(t, product, o.y);
}

static void try_kernels(const struct trial *trials, int count) {
    SCOPED_POOL(pool);
    const struct csr *a = trials->a;
    const struct operation *operation = operation_of(&trials->problem);
    const int32_t *order = topological_order(a, random_permutation(a->rows, 3, &pool), &pool);
    REQUIRE(order);
    for (enum isa isa = FIRST_ISA; isa <= LAST_ISA; isa++) {
        for (int k = 0; k < SWEEP_KERNELS; k++) {
            struct product product;
            struct kernel_setup setup = {.threads = 1, .isa = isa, .problem = trials->problem};
            REQUIRE(operation->build(&product, a, operation->registries->kernels[k], &setup,
                                     k == SWEEP_SLICES ? order : NULL, LARTUNE_VECTORS_ORIGINAL));
            for (int i = 0; i < count; i++) run_trial(&trials[i], &product);
            product_release(&product);
        }
    }
}

static void try_relaxation(const char *name, const struct csr *a, struct problem problem) {
    SCOPED_POOL(pool);
    enum { TRIALS = 3 * 2 * 2 };
    struct trial trials[TRIALS];
    const void *b = sweep_vector(a, 1, &pool), *guess = sweep_vector(a, 2, &pool);
    for (int i = 0; i < TRIALS; i++) {
        struct operands o = {.alpha = (const double[]){1, 1.25, 0.5, 1, 1.5}[i % 5],
                             .beta = i / 3 % 2,
                             .x = b,
                             .sweep = i % 3,
                             .iterations = i < 6 ? 1 : 3};
        trials[i] =
            (struct trial){name, a, problem, o, relaxed(a, &problem, &o, guess, &pool), guess};
    }
    try_kernels(trials, TRIALS);
}

static void try_factors(const char *name, const struct csr *a, struct problem problem) {
    SCOPED_POOL(pool);
    struct operands o = {.alpha = -1.5, .x = sweep_vector(a, 1, &pool)};
    try_kernels(
        &(struct trial){name, a, problem, o, solved_by_factors(a, &problem, &o, &pool), o.x}, 1);
}

static void try_case(const struct sweep_case *c) {
    for (lartune_value_type type = LARTUNE_F64; type <= LAST_TYPE; type++) {
        SCOPED_POOL(pool);
        struct csr a = sweep_matrix(c, type, &pool);
        int block = c->node_rows > 1 ? c->node_rows : 4;
        try_relaxation(c->name, &a, relax_problem(1, false));
        try_relaxation(c->name, &a, relax_problem(block, false));
        try_relaxation(c->name, &a, relax_problem(5, true));
        for (int inverted = 0; inverted < 2; inverted++) {
            try_factors(c->name, &a, lu_problem(1, inverted));
            try_factors(c->name, &a, lu_problem(block, inverted));
        }
    }
}

static void the_table_of_cases(void **state) {
    (void)state;
    for (int i = 0; i < COUNT_OF(cases); i++) try_case(&cases[i]);
}

static void random_cases(void **state) {
    (void)state;
    for (uint64_t seed = 1, i = 0; i < 12; i++) {
        struct sweep_case c = {"random", (int32_t)(60 * random_unit(&seed)),
                               (int)(4 * random_unit(&seed)), .strays = (int)(i % 3)};
        for (int d = 0; d < 3; d++) c.distances[d] = (int32_t)(12 * random_unit(&seed));
        c.is_untidy = i % 4 == 0;
        try_case(&c);
    }
}

static void columns_at_the_edge_of_16_bits_are_right(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a =
        sweep_matrix(&(struct sweep_case){"far", 65545, 1, .distances = {65535, 65536, 32767}},
                     LARTUNE_F64, &pool);
    try_factors("far", &a, lu_problem(1, false));
}

static size_t plan_bytes(const struct sweep_case *c, enum sweep_kernel kernel) {
    SCOPED_POOL(pool);
    struct product product;
    struct csr a = sweep_matrix(c, LARTUNE_F64, &pool);
    struct kernel_setup setup = {.threads = 1, .problem = lu_problem(c->node_rows, true)};
    REQUIRE(operation_lu.build(&product, &a, operation_lu.registries->kernels[kernel], &setup, NULL,
                               LARTUNE_VECTORS_ORIGINAL));
    size_t bytes = product.pool.bytes;
    product_release(&product);
    return bytes;
}

static void constant_coefficients_are_stored_once(void **state) {
    (void)state;
    for (int node_rows = 1; node_rows <= 4; node_rows += 3) {
        enum sweep_kernel kernel = node_rows == 1 ? SWEEP_RUNS : SWEEP_NODES;
        struct sweep_case varying = {"grid", 8000 / node_rows, node_rows, .distances = {1, 200}},
                          constant = varying;
        constant.is_constant = true;
        assert_true(5 * plan_bytes(&constant, kernel) < plan_bytes(&varying, kernel));
    }
}

/* A reciprocal overflows in the first, and its product with the neighbour in the second. */
static void extreme_pivots_are_divided_by(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = drawn("11 .1", &pool);
    const struct {
        double values[3], b[2], x[2];
    } systems[] = {{{0x1p-1070, 0x1p-1070, 0x1p-1070}, {0x1p-1069, 0x1p-1070}, {1, 1}},
                   {{0x1p-900, 0x1p900, 1}, {0x1p-900, 0}, {1, 0}}};
    for (int i = 0; i < COUNT_OF(systems); i++) {
        a.values = systems[i].values;
        try_kernels(&(struct trial){"extreme",
                                    &a,
                                    lu_problem(1, false),
                                    {.alpha = 1, .x = systems[i].b},
                                    systems[i].x,
                                    systems[i].b},
                    1);
    }
}

static void an_ordering_that_changes_the_sweep_is_refused(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct product product;
    struct csr a = drawn("21. .2. ..2", &pool);
    struct kernel_setup setup = {.threads = 1, .problem = relax_problem(1, false)};
    const struct kernel *const *kernels = operation_relax.registries->kernels;
    assert_false(operation_relax.build(&product, &a, kernels[SWEEP_SLICES], &setup,
                                       (const int32_t[]){1, 0, 2}, LARTUNE_VECTORS_ORIGINAL));
    assert_contains(error_message(), "moves an entry across the diagonal");
    assert_false(operation_relax.build(&product, &a, kernels[SWEEP_RUNS], &setup,
                                       (const int32_t[]){2, 0, 1}, LARTUNE_VECTORS_ORIGINAL));
    assert_contains(error_message(), "kernel runs cannot be reordered");
}

static void the_tuners_check_tells_right_from_wrong(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a =
        sweep_matrix(&(struct sweep_case){"nodes", 50, 3, .distances = {1, 7}}, LARTUNE_F64, &pool);
    const struct problem problems[] = {relax_problem(1, false), relax_problem(5, true),
                                       lu_problem(1, false), lu_problem(3, true)};
    for (const struct problem *p = problems; p < problems + COUNT_OF(problems); p++) {
        struct splitting s;
        struct operands o = {.alpha = 1, .x = sweep_vector(&a, 1, &pool), .iterations = 1};
        double *x = p->operation == OPERATION_LU ? solved_by_factors(&a, p, &o, &pool)
                                                 : relaxed(&a, p, &o, NULL, &pool);
        void *scratch = take(&pool, a.rows, 2 * sizeof(double));
        REQUIRE(splitting_take(&a, sweep_form_of(p), &pool, &s));
        assert_true(sweeps_are_right(&s, o.x, x, scratch));
        x[70] *= 1 + 1e-9;
        assert_false(sweeps_are_right(&s, o.x, x, scratch));
        x[70] = NAN;
        assert_false(sweeps_are_right(&s, o.x, x, scratch));
    }
}

/* The second row overflows a float. The third would not, but it needs the second. */
static void the_tuners_check_excuses_what_an_overflow_spoils(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct splitting s;
    struct csr a = drawn("1.. 11. .11", &pool);
    const struct problem problem = lu_problem(1, false);
    const float b[] = {1e20F, 0, 0};
    a.type = LARTUNE_F32;
    a.values = (const float[]){1, 1e20F, 1, 1e-30F, 1};
    void *scratch = take(&pool, a.rows, 2 * sizeof(double));
    REQUIRE(splitting_take(&a, sweep_form_of(&problem), &pool, &s));
    assert_true(sweeps_are_right(&s, b, (const float[]){1e20F, -INFINITY, INFINITY}, scratch));
    assert_false(sweeps_are_right(&s, b, (const float[]){INFINITY, -INFINITY, INFINITY}, scratch));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_of_cases),
        cmocka_unit_test(random_cases),
        cmocka_unit_test(columns_at_the_edge_of_16_bits_are_right),
        cmocka_unit_test(constant_coefficients_are_stored_once),
        cmocka_unit_test(extreme_pivots_are_divided_by),
        cmocka_unit_test(an_ordering_that_changes_the_sweep_is_refused),
        cmocka_unit_test(the_tuners_check_tells_right_from_wrong),
        cmocka_unit_test(the_tuners_check_excuses_what_an_overflow_spoils),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
