/* A matrix that comes in blocks must be, to every reader, the matrix of its entries. */
#include "kernel/product.h"
#include "matrix/block_csr.h"
#include "matrix/fingerprint.h"
#include "runtime/plan.h"
#include "tests/support/cases.h"
#include "tests/support/trials.h"

#include "tests/support/support.h"

/* The matrix must consist of blocks. The view is 1-based, with 64-bit indices. */
static lartune_csr view_in_blocks(const struct csr *a, int64_t side, struct pool *pool) {
    int64_t *offsets = take(pool, a->rows / side + 1, sizeof *offsets);
    int64_t *indices = take(pool, a->nnz, sizeof *indices);
    void *values = take(pool, a->nnz, value_size(a->type));
    for (int32_t row = 0; row < a->rows; row++) {
        int64_t first = a->offsets[row - row % side] / (side * side);
        for (int64_t k = 0; k < csr_row_length(a, row); k++) {
            indices[first + k / side] = a->indices[a->offsets[row] + k] / side + 1;
            value_set(values, a->type, (first * side + k) * side + row % side,
                      csr_value(a, a->offsets[row] + k));
        }
    }
    for (int64_t i = 0; i <= a->rows / side; i++)
        offsets[i] = a->offsets[i * side] / (side * side) + 1;
    return (lartune_csr){.size = sizeof(lartune_csr),
                         .rows = a->rows,
                         .cols = a->cols,
                         .base = 1,
                         .offset_type = LARTUNE_I64,
                         .index_type = LARTUNE_I64,
                         .value_type = a->type,
                         .offsets = offsets,
                         .indices = indices,
                         .values = values};
}

static void check_product(const struct csr *a, const struct csr *held, int threads,
                          const char *name) {
    SCOPED_POOL(pool);
    const struct kernel *kernel = kernel_named(spmv_registry(LARTUNE_TARGET_CPU), "blocks");
    struct kernel_setup setup = {.threads = threads, .isa = LAST_ISA, .parameters = {1}};
    struct trial t = new_trial(a, -2.5, 0.75, false, &pool);
    void *y = in_order(t.y, a->rows, NULL, a->type, &pool);
    struct product product;
    REQUIRE(product_build(&product, held, kernel, &setup, NULL, 0));
    product_apply(&product, &(struct operands){.alpha = t.alpha, .beta = t.beta, .x = t.x, .y = y});
    assert_rows_right(a, &t, y, NULL, name);
    product_release(&product);
}

static void it_has_the_same_entries_fingerprint_and_product(void **state) {
    (void)state;
    for (int i = 0; i < 2 * grid_case_count; i++) {
        SCOPED_POOL(pool);
        struct grid_case c = grid_cases[i / 2];
        if (c.side == 1) continue;
        c.traits &= ~GRID_FLAWED;
        struct csr a = grid_matrix(&c, i % 2, &pool), held;
        lartune_csr view = view_in_blocks(&a, c.side, &pool);
        struct matrix_identity of_entries, of_blocks;
        REQUIRE(block_csr_from_view(&view, c.side, &pool, &held));
        REQUIRE(matrix_identify(&a, &of_entries) && matrix_identify(&held, &of_blocks));
        assert_true(matrix_identity_equal(&of_entries, &of_blocks));
        check_product(&a, &held, 1, c.name);
        check_product(&a, &held, 3, c.name);
        REQUIRE(csr_expand(&held, &pool));
        assert_memory_equal(held.offsets, a.offsets, (a.rows + 1L) * sizeof *a.offsets);
        assert_memory_equal(held.indices, a.indices, a.nnz * sizeof *a.indices);
        assert_memory_equal(held.values, a.values, a.nnz * value_size(a.type));
    }
}

static void any_plan_is_made_and_updated_from_it(void **state) {
    for (int i = 0; i < 8; i++) {
        SCOPED_POOL(pool);
        struct csr a =
            grid_matrix(&(struct grid_case){"", 9, 7, 3, GRID_SYMMETRIC}, LARTUNE_F64, &pool);
        bool is_reordered = i & 2, transposed = i & 4;
        struct plan_entry entry =
            entry_for(i & 1 ? "sliced" : "blocks", is_reordered ? "rcm" : "none");
        entry.key.problem.transposed = transposed;
        const char *path = pool_print(&pool, "%s/%d" MANIFEST_SUFFIX, (char *)*state, i);
        store_plan(path, &a, entry, is_reordered ? random_order(&a, 1, &pool) : NULL);
        lartune_options options = {sizeof options, path, .require_tuned = 1,
                                   .transposed = transposed};
        lartune_plan *plan = NULL;
        for (int change = 0; change < 3; change++) {
            lartune_csr view = view_in_blocks(&a, 3, &pool);
            REQUIRE((plan ? lartune_plan_update(plan, &view)
                          : plan_create(&plan, &view, 3, &options, &(struct plan_facts){0})) ==
                    LARTUNE_OK);
            struct csr product = a;
            REQUIRE(!transposed || csr_transpose(&a, &pool, &product));
            assert_multiplies(plan, &product, NULL);
            for (int64_t k = change; k < a.nnz; k += 50) ((double *)a.values)[k] *= 3;
        }
        lartune_plan_destroy(plan);
    }
}

static void its_view_is_checked_in_blocks(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = grid_matrix(&(struct grid_case){"", 3, 3, 2, 0}, LARTUNE_F64, &pool), held;
    lartune_csr view = view_in_blocks(&a, 2, &pool);
    assert_false(block_csr_from_view(&view, 4, &pool, &held));
    assert_contains(error_message(), "18 x 18");
    ((int64_t *)view.indices)[5] = 10;
    assert_false(block_csr_from_view(&view, 2, &pool, &held));
    assert_contains(error_message(), "indices[5] is 10");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_has_the_same_entries_fingerprint_and_product),
        IN_FOLDER(any_plan_is_made_and_updated_from_it),
        cmocka_unit_test(its_view_is_checked_in_blocks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
