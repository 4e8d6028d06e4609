/* What the shim takes for rounding, when it compares a plan's result with its library's; and
 * the matrices that it assembles from a library's own layouts. */
#include <math.h>
#include <stdlib.h>

#include "shim/operations.h"

#include "tests/support/support.h"

/* [[ 1e8, -1e8,  0]
 *  [   0,    2,  1]
 *  [   1,    0,  4]] */
enum { N = 3, NNZ = 6 };
static const int32_t offsets[] = {0, 2, 4, 6}, indices[] = {0, 1, 1, 2, 0, 2};
static const double values[] = {1e8, -1e8, 2, 1, 1, 4}, ones[] = {1, 1, 1, 1, 1, 1};

static struct host_view host_view_of(struct problem problem, const double *entries) {
    return (struct host_view){
        .csr = {.rows = N, .cols = N, .offsets = offsets, .indices = indices, .values = entries},
        .nnz = NNZ,
        .problem = problem};
}

static struct dense vector(const double *elements) {
    return (struct dense){elements, 1, N};
}

static enum verdict compare_on(struct host_view view, const double *x, const double *plan,
                               const double *library) {
    int columns = view.problem.operation == OPERATION_SPMM ? view.problem.columns : 1;
    struct results results = {
        1, 0, vector(x), vector(NULL), vector(plan), vector(library), .columns = columns};
    return shim_operations[view.problem.operation].compare(&view, &results);
}

static enum verdict compare(struct problem problem, const double *x, const double *plan,
                            const double *library) {
    return compare_on(host_view_of(problem, values), x, plan, library);
}

#define V(...) ((const double[]){__VA_ARGS__})

static void a_row_has_the_tolerance_of_its_own_terms(void **state) {
    (void)state;
    const struct problem plain = {0};
    assert_int_equal(compare(plain, ones, V(0, 3, 5), V(0, 3, 5)), VERDICT_AGREE);
    assert_int_equal(compare(plain, ones, V(1e-7, 3, 5), V(0, 3, 5)), VERDICT_AGREE);
    assert_int_equal(compare(plain, ones, V(1e-4, 3, 5), V(0, 3, 5)), VERDICT_DISAGREE);
    assert_int_equal(compare(plain, ones, V(0, 3 + 1e-10, 5), V(0, 3, 5)), VERDICT_DISAGREE);
}

static void other_forms_have_other_terms(void **state) {
    (void)state;
    const struct problem transposed = {.transposed = true};
    struct host_view symmetric = host_view_of((struct problem){0}, values);
    symmetric.symmetric.triangle = LARTUNE_TRIANGLE_UPPER;
    const double *x = V(1, 5e7, 0);
    assert_int_equal(compare(transposed, x, V(1e8, 1e-7, 5e7), V(1e8, 0, 5e7)), VERDICT_AGREE);
    assert_int_equal(compare(transposed, x, V(1e8, 1e-4, 5e7), V(1e8, 0, 5e7)), VERDICT_DISAGREE);
    x = V(1, 0, 1e8);
    assert_int_equal(compare_on(symmetric, x, V(1e8, 1e-7, 4e8), V(1e8, 0, 4e8)), VERDICT_AGREE);
    assert_int_equal(compare_on(symmetric, x, V(1e8, 1e-4, 4e8), V(1e8, 0, 4e8)), VERDICT_DISAGREE);
}

static void every_column_of_a_block_is_compared(void **state) {
    (void)state;
    const struct problem block = spmm_problem(2, LARTUNE_COLUMN_MAJOR);
    const double *library = V(0, 3, 5, 0, 3, 5);
    assert_int_equal(compare(block, ones, V(0, 3, 5, 1e-7, 3, 5), library), VERDICT_AGREE);
    assert_int_equal(compare(block, ones, V(0, 3, 5, 0, 3, 5.001), library), VERDICT_DISAGREE);
}

static void the_old_y_counts_where_it_cancels(void **state) {
    (void)state;
    struct host_view view = host_view_of((struct problem){0}, ones);
    struct results results = {1e-9,
                              1,
                              vector(ones),
                              vector(V(-2e-9, 0, 0)),
                              vector(V(1e-24, 2e-9, 2e-9)),
                              vector(V(0, 2e-9, 2e-9)),
                              .columns = 1};
    assert_int_equal(compare_products(&view, &results), VERDICT_AGREE);
    results.plan = vector(V(1e-20, 2e-9, 2e-9));
    assert_int_equal(compare_products(&view, &results), VERDICT_DISAGREE);
}

static void zeros_prove_nothing_and_nans_must_be_shared(void **state) {
    (void)state;
    const struct problem plain = {0};
    assert_int_equal(compare(plain, V(0, 0, 0), V(0, 0, 0), V(0, 0, 0)), VERDICT_UNPROVEN);
    assert_int_equal(compare(plain, ones, V(0, 0, 0), V(0, 3, 5)), VERDICT_DISAGREE);
    assert_int_equal(compare(plain, ones, V(0, NAN, 5), V(0, 3, 5)), VERDICT_DISAGREE);
    assert_int_equal(compare(plain, ones, V(0, 3, 5), V(0, INFINITY, 5)), VERDICT_DISAGREE);
    assert_int_equal(compare(plain, V(1, 1, NAN), V(0, NAN, NAN), V(0, NAN, NAN)), VERDICT_AGREE);
}

/* In the upper triangle x[0] = x[1] + b[0] / 1e8, which may cancel. */
static void solutions_are_compared_through_the_triangle(void **state) {
    (void)state;
    const struct problem upper = sptrsv_problem(LARTUNE_TRIANGLE_UPPER, false),
                         lower = sptrsv_problem(LARTUNE_TRIANGLE_LOWER, false);
    assert_int_equal(compare(upper, NULL, V(1e-16, 1, 1), V(0, 1, 1)), VERDICT_AGREE);
    assert_int_equal(compare(upper, NULL, V(1e-9, 1, 1), V(0, 1, 1)), VERDICT_DISAGREE);
    assert_int_equal(compare(upper, NULL, V(1 + 1e-9, 1e-9, 1e8), V(1, 0, 1e8)), VERDICT_AGREE);
    assert_int_equal(compare(lower, NULL, V(1e-16, 1, 1), V(0, 1, 1)), VERDICT_DISAGREE);
    assert_int_equal(compare(upper, NULL, V(NAN, 1, 1), V(0, 1, 1)), VERDICT_DISAGREE);
}

/* Transposed, the upper triangle gives 2 x[1] = b[1] + 1e8 x[0], and the lower 2 x[1] = b[1]. */
static void a_transposed_solve_keeps_its_stored_triangle(void **state) {
    (void)state;
    struct problem upper = sptrsv_problem(LARTUNE_TRIANGLE_UPPER, false),
                   lower = sptrsv_problem(LARTUNE_TRIANGLE_LOWER, false);
    upper.transposed = lower.transposed = true;
    assert_int_equal(compare(upper, NULL, V(1, 1e-9, 1), V(1, 0, 1)), VERDICT_AGREE);
    assert_int_equal(compare(lower, NULL, V(1, 1e-9, 1), V(1, 0, 1)), VERDICT_DISAGREE);
}

#define INTS(...) ((const int32_t[]){__VA_ARGS__})

static struct host_view stored_view(enum storage storage, int size, int rows, int blocks,
                                    const int32_t *starts, const int32_t *columns,
                                    const double *entries) {
    return (struct host_view){.csr = {.rows = rows,
                                      .cols = rows,
                                      .offsets = starts,
                                      .indices = columns,
                                      .values = entries},
                              .stored = {storage, size, .blocks = blocks}};
}

/* `expected` is dense, by rows. */
static void assert_assembles_to(struct host_view view, int64_t nnz, const double *expected) {
    struct survey survey;
    lartune_csr a;
    void *memory = NULL;
    double found[16] = {0};
    assert_true(view_survey(&view, &survey));
    assert_int_equal(view.nnz = survey.nnz, nnz);
    assert_null(view_whole_matrix(&view, true, &a, &memory));
    const int64_t *starts = a.offsets;
    const int32_t *columns = a.indices;
    assert_int_equal(starts[a.rows], nnz);
    for (int64_t row = 0; row < a.rows; row++)
        for (int64_t k = starts[row]; k < starts[row + 1]; k++) {
            assert_true(k == starts[row] || columns[k - 1] < columns[k]);
            found[row * a.cols + columns[k]] = value_get(a.values, a.value_type, k);
        }
    for (int64_t i = 0; i < a.rows * a.cols; i++) assert_true(found[i] == expected[i]);
    free(memory);
}

static void blocks_are_written_out_by_rows(void **state) {
    (void)state;
    struct host_view view =
        stored_view(STORAGE_BLOCKS, 2, 4, 2, INTS(0, 2, 2), INTS(0, 1), V(1, 2, 3, 4, 5, 6, 7, 8));
    struct host_view wide = view;
    wide.csr.offset_type = wide.csr.index_type = LARTUNE_I64;
    wide.csr.offsets = (const int64_t[]){0, 2, 2};
    wide.csr.indices = (const int64_t[]){0, 1};
    wide.csr.value_type = LARTUNE_F32;
    wide.csr.values = (const float[]){1, 2, 3, 4, 5, 6, 7, 8};
    assert_assembles_to(view, 8, V(1, 3, 5, 7, 2, 4, 6, 8, 0, 0, 0, 0, 0, 0, 0, 0));
    assert_assembles_to(wide, 8, V(1, 3, 5, 7, 2, 4, 6, 8, 0, 0, 0, 0, 0, 0, 0, 0));
    view.stored.storage = STORAGE_UPPER_BLOCKS;
    assert_assembles_to(view, 12, V(1, 3, 5, 7, 2, 4, 6, 8, 5, 6, 0, 0, 7, 8, 0, 0));
    view.stored.mirrors_diagonal = true;
    assert_assembles_to(view, 12, V(1, 3, 5, 7, 3, 4, 6, 8, 5, 6, 0, 0, 7, 8, 0, 0));
}

static void factors_are_written_out_as_l_and_u(void **state) {
    (void)state;
    struct host_view lu = stored_view(STORAGE_LU, 1, 3, 6, INTS(0, 0, 1, 2), INTS(0, 1, 2, 1, 2, 0),
                                      V(1, 2, 3, 4, 5, 6));
    lu.stored.pivots = INTS(5, 3, 2, 1);
    assert_assembles_to(lu, 6, V(6, 0, 5, 1, 4, 0, 0, 2, 3));
    assert_assembles_to(
        stored_view(STORAGE_CHOLESKY, 1, 2, 3, INTS(0, 2, 3), INTS(1, 0, 1), V(3, 0.5, 4)), 4,
        V(0.5, -6, -3, 4));
    assert_assembles_to(
        stored_view(STORAGE_CHOLESKY, 1, 2, 3, INTS(0, 2, 3), INTS(0, 1, 1), V(0.5, 3, 4)), 4,
        V(0.5, -6, -3, 4));
    /* The first D^-1 is [[0, 1], [1, 1]], so D is [[-1, 1], [1, 0]]. */
    assert_assembles_to(stored_view(STORAGE_CHOLESKY, 2, 4, 4, INTS(3, 4, 4), INTS(9, 9, 9, 1),
                                    V(0, 1, 1, 1, 2, 0, 0, 2, 9, 9, 9, 9, 1, 3, 2, 5)),
                        16, V(0, 1, -2, -3, 1, 1, -1, -2, -1, -3, 2, 0, -2, -5, 0, 2));
}

static bool is_refused(struct host_view view) {
    struct survey survey;
    void *memory = NULL;
    if (!view_survey(&view, &survey)) return true;
    view.nnz = survey.nnz;
    const char *reason = view_whole_matrix(&view, true, &(lartune_csr){0}, &memory);
    free(memory);
    return reason != NULL;
}

static void a_misread_layout_is_refused(void **state) {
    (void)state;
    assert_false(is_refused(stored_view(STORAGE_BLOCKS, 1, 2, 2, INTS(0, 1, 2), INTS(1, 0), ones)));
    assert_true(is_refused(stored_view(STORAGE_BLOCKS, 1, 2, 2, INTS(0, 3, 2), INTS(1, 0), ones)));
    assert_true(is_refused(stored_view(STORAGE_BLOCKS, 1, 2, 2, INTS(-1, 1, 2), INTS(1, 0), ones)));
    assert_true(is_refused(stored_view(STORAGE_BLOCKS, 1, 2, 2, INTS(0, 1, 2), INTS(2, 0), ones)));
    assert_true(
        is_refused(stored_view(STORAGE_UPPER_BLOCKS, 1, 2, 2, INTS(0, 1, 2), INTS(1, 0), ones)));
    assert_true(
        is_refused(stored_view(STORAGE_CHOLESKY, 1, 2, 2, INTS(0, 1, 2), INTS(1, 1), ones)));
    assert_true(
        is_refused(stored_view(STORAGE_CHOLESKY, 1, 2, 2, INTS(0, 1, 2), INTS(0, 1), V(0, 1))));
    struct host_view lu = stored_view(STORAGE_LU, 1, 2, 3, INTS(0, 0, 1), INTS(0, 1, 0), ones);
    lu.stored.pivots = INTS(2, 1, 0);
    assert_false(is_refused(lu));
    lu.csr.indices = INTS(1, 1, 0);
    assert_true(is_refused(lu));
    lu.stored.pivots = INTS(0, 1, 2);
    assert_true(is_refused(lu));
}

/* Row 2 is (1e8, -1e8, 0, 0), and all of it is mirrored from a block above. */
static void a_stored_form_has_the_terms_of_its_whole_matrix(void **state) {
    (void)state;
    struct host_view view =
        stored_view(STORAGE_UPPER_BLOCKS, 2, 4, 1, INTS(0, 1, 1), INTS(1), V(1e8, -1e8, 1, 1));
    view.nnz = 8;
    const double *x = V(1, 1, 1e-8, -1), *library = V(0, -2, 0, 2);
    assert_int_equal(compare_on(view, x, V(1e-15, -2, 0, 2), library), VERDICT_AGREE);
    assert_int_equal(compare_on(view, x, V(1e-10, -2, 0, 2), library), VERDICT_DISAGREE);
    assert_int_equal(compare_on(view, x, V(0, -2, 1e-7, 2), library), VERDICT_AGREE);
    assert_int_equal(compare_on(view, x, V(0, -2, 1e-4, 2), library), VERDICT_DISAGREE);
}

static enum verdict compare_dense(struct problem problem, const double *entries, struct results r,
                                  const double *plan, const double *library) {
    struct host_view view = {.csr = {.rows = 2,
                                     .cols = 2,
                                     .offsets = INTS(0, 2, 4),
                                     .indices = INTS(0, 1, 0, 1),
                                     .values = entries},
                             .nnz = 4,
                             .problem = problem};
    r.plan = vector(plan);
    r.library = vector(library);
    return shim_operations[problem.operation].compare(&view, &r);
}

/* With the small pivot, y[1] = (b[1] - b[0]) / 1e-9, and y[0] = b[0] - y[1]. */
static void a_factor_has_the_tolerance_of_its_conditioning(void **state) {
    (void)state;
    const struct problem lu = lu_problem(1, true);
    const struct results r = {1, .x = vector(V(1, 1 + 1e-9))};
    const double *sound = V(1, 1, 1, 1), *small_pivot = V(1, 1, 1, 1e9);
    assert_int_equal(compare_dense(lu, sound, r, V(1, 1e-9 + 1e-16), V(1, 1e-9)), VERDICT_AGREE);
    assert_int_equal(compare_dense(lu, sound, r, V(1, 2e-9), V(1, 1e-9)), VERDICT_DISAGREE);
    assert_int_equal(compare_dense(lu, small_pivot, r, V(-2e-7, 1 + 2e-7), V(0, 1)), VERDICT_AGREE);
    assert_int_equal(compare_dense(lu, small_pivot, r, V(-0.1, 1.1), V(0, 1)), VERDICT_DISAGREE);
    assert_int_equal(compare_dense(lu, small_pivot, r, V(NAN, 1), V(0, 1)), VERDICT_DISAGREE);
    assert_int_equal(compare_dense(lu, V(1, 1, 1, 1e16), r, V(0, 1), V(0, 2)), VERDICT_UNPROVEN);
    assert_int_equal(compare_dense(lu, sound, r, V(0, 0), V(0, 0)), VERDICT_UNPROVEN);
    assert_int_equal(compare_dense(lu, sound, r, V(1, NAN), V(NAN, NAN)), VERDICT_UNPROVEN);
}

static void a_sweep_must_be_of_the_same_kind(void **state) {
    (void)state;
    const struct problem points = relax_problem(1, false), inodes = relax_problem(5, true);
    struct results r = {1, .x = vector(V(6, 6)), .sweep = LARTUNE_SWEEP_FORWARD, .iterations = 1};
    const double *a = V(2, 1, 1, 2), *nearly_singular = V(1, 1, 1, 1 + 1e-9), *forward = V(3, 1.5);
    assert_int_equal(compare_dense(points, a, r, forward, forward), VERDICT_AGREE);
    assert_int_equal(compare_dense(points, a, r, forward, V(1.5, 3)), VERDICT_DISAGREE);
    assert_int_equal(compare_dense(points, a, r, forward, V(2, 2)), VERDICT_DISAGREE);
    assert_int_equal(compare_dense(inodes, a, r, V(2, 2), V(2, 2 + 1e-9)), VERDICT_DISAGREE);
    assert_int_equal(compare_dense(inodes, nearly_singular, r, V(6, 1e-6), V(6, 0)), VERDICT_AGREE);
    assert_int_equal(compare_dense(points, nearly_singular, r, V(6, 1e-6), V(6, 0)),
                     VERDICT_DISAGREE);
    /* A large guess cancels: x[0] = (6 - x[1]) / 2, with omega. */
    r = (struct results){0.5, 1, r.x, vector(V(5e8, 1e9)), .sweep = r.sweep, .iterations = 1};
    assert_int_equal(compare_dense(points, V(2, 1, 0, 2), r, V(1.5 + 1e-7, 5e8), V(1.5, 5e8)),
                     VERDICT_AGREE);
    assert_int_equal(compare_dense(points, V(2, 1, 0, 2), r, V(2.5, 5e8), V(1.5, 5e8)),
                     VERDICT_DISAGREE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_has_the_tolerance_of_its_own_terms),
        cmocka_unit_test(other_forms_have_other_terms),
        cmocka_unit_test(every_column_of_a_block_is_compared),
        cmocka_unit_test(the_old_y_counts_where_it_cancels),
        cmocka_unit_test(zeros_prove_nothing_and_nans_must_be_shared),
        cmocka_unit_test(solutions_are_compared_through_the_triangle),
        cmocka_unit_test(a_transposed_solve_keeps_its_stored_triangle),
        cmocka_unit_test(blocks_are_written_out_by_rows),
        cmocka_unit_test(factors_are_written_out_as_l_and_u),
        cmocka_unit_test(a_misread_layout_is_refused),
        cmocka_unit_test(a_stored_form_has_the_terms_of_its_whole_matrix),
        cmocka_unit_test(a_factor_has_the_tolerance_of_its_conditioning),
        cmocka_unit_test(a_sweep_must_be_of_the_same_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
