/* `blocks` on meshes that it takes breadth first. */
#include "kernel/product.h"
#include "matrix/block_csr.h"
#include "spmv/blocks/blocks.h"
#include "tests/support/cases.h"
#include "tests/support/trials.h"

#include "tests/support/support.h"

static struct product built(const struct csr *a, int side, int threads, enum isa isa) {
    const struct kernel *blocks = kernel_named(spmv_registry(LARTUNE_TARGET_CPU), "blocks");
    struct kernel_setup setup = {.threads = threads, .isa = isa, .parameters = {1, side}};
    struct product product;
    REQUIRE(product_build(&product, a, blocks, &setup, NULL, 0));
    return product;
}

/* `given` is the matrix, or the same in blocks. */
static void check_reordered(const struct csr *given, const struct csr *a, int side, int threads,
                            bool has_pairs) {
    SCOPED_POOL(pool);
    const struct trial trials[] = {new_trial(a, 1, 0, false, &pool),
                                   new_trial(a, -2.5, 0.75, true, &pool)};
    for (enum isa isa = FIRST_ISA; isa <= LAST_ISA; isa++) {
        struct product product = built(given, side, threads, isa);
        const struct blocks_state *s = product.state;
        assert_non_null(s->old_rows);
        assert_int_equal(s->new_rows != NULL, has_pairs);
        for (const struct trial *t = trials; t < trials + COUNT_OF(trials); t++) {
            void *y = in_order(t->y, a->rows, NULL, a->type, &pool);
            product_apply(&product, &(struct operands){
                                        .alpha = t->alpha, .beta = t->beta, .x = t->x, .y = y});
            assert_rows_right(a, t, y, NULL, isa_names[isa]);
        }
        product_release(&product);
    }
}

static void scrambled_meshes_of_every_side(void **state) {
    (void)state;
    static const int sides[] = {3, 2, 4, 5, 6, 7, 8, 3, 3, 3, 3, 3, 2, 5, 3};
    for (int i = 0; i < COUNT_OF(sides); i++) {
        SCOPED_POOL(pool);
        int traits = GRID_SCRAMBLED | (i < 11 ? GRID_SYMMETRIC : 0) | (i & 2 ? GRID_FLAWED : 0);
        struct grid_case grid = {"", 70 / sides[i], 70 / sides[i], sides[i], traits};
        struct csr a = grid_matrix(&grid, i % 2, &pool);
        check_reordered(&a, &a, sides[i], 1 + i % 3, traits & GRID_SYMMETRIC);
    }
}

static void blocks_that_span_two_nodes(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = grid_matrix(&(struct grid_case){"", 20, 20, 3, GRID_SCRAMBLED | GRID_SYMMETRIC},
                               LARTUNE_F64, &pool);
    int32_t *columns = (int32_t *)a.indices;
    for (int64_t k = 0; k < a.nnz; k++) columns[k] += columns[k] / 3 % 9 == 1;
    check_reordered(&a, &a, 3, 2, true);
}

static void a_matrix_in_blocks_with_many_components(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct matrix_case nodes = {"", 9000, 9000, 2, MOSTLY_EMPTY, ANYWHERE, ANY_VALUE};
    struct csr pattern = case_matrix(&nodes, LARTUNE_F64, &pool), held;
    pattern = nearly_symmetric(&pattern, &pool);
    double *values = take(&pool, 9 * pattern.nnz, sizeof *values);
    for (int64_t k = 0; k < pattern.nnz; k++)
        for (int r = 0; r < 3; r++)
            for (int c = 0; c < 3; c++)
                values[9 * k + 3L * r + c] = csr_value(&pattern, k) * (1 + r + c);
    lartune_csr view = view_of(&pattern);
    view.rows = view.cols = 3L * pattern.rows;
    view.values = values;
    REQUIRE(block_csr_from_view(&view, 3, &pool, &held));
    struct csr a = held;
    REQUIRE(csr_expand(&a, &pool));
    check_reordered(&held, &a, 3, 3, true);
}

/* In the matrix's own order, seven pairs in eight would span two parts. Of a node's five blocks,
 * three are stored at best. */
static void many_threads_keep_the_pairs_of_a_scrambled_mesh(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct grid_case grid = {"", 60, 60, 3, GRID_SYMMETRIC | GRID_SCRAMBLED};
    struct csr a = grid_matrix(&grid, LARTUNE_F64, &pool);
    struct product product = built(&a, 0, 8, ISA_PORTABLE);
    const struct blocks_state *s = product.state;
    int64_t values = 0;
    assert_int_equal(s->parallel.split.parts, 8);
    for (int part = 0; part < 8; part++) values += s->ends[part].value - s->starts[part].value;
    assert_in_range(100 * values / a.nnz, 60, 64);
    product_release(&product);
}

/* Nodes take turns among sets of values that differ in one bit of one entry. */
static void values_that_recur_are_stored_once_and_foreseen(void **state) {
    (void)state;
    enum { SIDE = 4, SETS = 3 };
    SCOPED_POOL(pool);
    struct csr a = grid_matrix(&(struct grid_case){"", 60, 60, SIDE, 0}, LARTUNE_F64, &pool);
    double *values = (double *)a.values;
    for (int32_t row = 0; row < a.rows; row += SIDE) {
        int64_t first = a.offsets[row];
        for (int64_t k = first; k < a.offsets[row + SIDE]; k++) values[k] = (double)(k - first + 1);
        values[first + 1] += 0x1p-51 * (row / SIDE % SETS);
    }
    struct product product = built(&a, SIDE, 1, ISA_PORTABLE);
    const struct blocks_state *s = product.state;
    assert_true(s->ends[0].value - s->starts[0].value < a.nnz / 20);
    product_release(&product);
    for (int is_brief = 0; is_brief < 2; is_brief++) {
        struct kernel_setup setup = {.threads = 1, .sampled_steps = is_brief ? 4096 : 0};
        assert_true(kernel_estimate(&kernel_blocks, &a, &setup).stored_bytes < (double)a.nnz);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scrambled_meshes_of_every_side),
        cmocka_unit_test(blocks_that_span_two_nodes),
        cmocka_unit_test(a_matrix_in_blocks_with_many_components),
        cmocka_unit_test(values_that_recur_are_stored_once_and_foreseen),
        cmocka_unit_test(many_threads_keep_the_pairs_of_a_scrambled_mesh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
