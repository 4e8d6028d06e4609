/* The edges of onephase's layout. test_kernels.c has the guarantees that all kernels share. */
#include "spmv/onephase/onephase.h"
#include "spmv/operation.h"
#include "tests/support/cases.h"
#include "tests/support/trials.h"

#include "tests/support/support.h"

static const struct onephase_state *checked(const struct csr *a, struct kernel_setup setup,
                                            struct pool *pool) {
    const struct onephase_state *s = kernel_onephase.build(a, &setup, pool);
    REQUIRE(s);
    struct trial t = new_trial(a, -2.5, 0.75, true, pool);
    kernel_onephase.apply(s,
                          &(struct operands){.alpha = t.alpha, .beta = t.beta, .x = t.x, .y = t.y});
    assert_rows_right(a, &t, t.y, NULL, "onephase");
    return s;
}

/* The first count rounds down to one band, and the next up to two. */
static void the_tallest_band_and_the_edges_of_a_tile(void **state) {
    (void)state;
    enum { BAND = 32768, TALLEST = 3 * BAND / 2 - 1, NNZ = 5, COLS = 3 * ONEPHASE_SIDE + 1 };
    for (int32_t rows = TALLEST; rows <= TALLEST + 1; rows++) {
        SCOPED_POOL(pool);
        int64_t *offsets = take(&pool, rows + 1L, sizeof *offsets);
        offsets[rows] = NNZ;
        const int32_t columns[NNZ] = {COLS - 1, ONEPHASE_SIDE, 9, ONEPHASE_SIDE - 1, 9};
        struct csr a = {rows, COLS, NNZ, offsets, columns, (double[]){2, 3, 5, 7, 11}, LARTUNE_F64};
        const struct onephase_state *s =
            checked(&a, (struct kernel_setup){.threads = 1, LAST_ISA, .parameters = {BAND}}, &pool);
        assert_int_equal(s->split.parts, 1 + rows - TALLEST);
        const int64_t *tiles = s->first_entry + (s->split.parts - 1L) * s->col_blocks;
        assert_memory_equal(tiles, ((int64_t[]){0, 3, 4, 4, 5}), 5 * sizeof *tiles);
    }
}

static void a_graphs_values_scale_x(void **state) {
    (void)state;
    for (lartune_value_type type = LARTUNE_F64; type <= LAST_TYPE; type++) {
        SCOPED_POOL(pool);
        struct csr a = generated(KIND_RMAT, 8000, 1, &pool);
        for (int64_t k = 0; k < a.nnz; k++) ((double *)a.values)[k] = 1.0 / (1 + a.indices[k]);
        REQUIRE(csr_set_type(&a, type, &pool));
        const struct onephase_state *s =
            checked(&a, (struct kernel_setup){.threads = 3, LAST_ISA, .parameters = {500}}, &pool);
        assert_non_null(s->scaled_x);
        assert_null(s->weights.values);
    }
}

static bool suits(int32_t cols, enum columns columns) {
    SCOPED_POOL(pool);
    struct matrix_case c = {"", 8192, cols, 6, EQUAL, columns, ANY_VALUE};
    struct csr a = case_matrix(&c, LARTUNE_F64, &pool);
    struct kernel_setup setup = {.threads = 1, .parameters = {2048}};
    return !kernel_onephase.estimate(&a, &setup).unsuited;
}

static void it_suits_an_x_that_outgrows_l2_and_is_read_densely(void **state) {
    (void)state;
    assert_true(suits(30000, ANYWHERE));
    assert_false(suits(4000, ANYWHERE));
    assert_false(suits(8192, NEARBY));
    assert_false(suits(400000, ANYWHERE));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tallest_band_and_the_edges_of_a_tile),
        cmocka_unit_test(a_graphs_values_scale_x),
        cmocka_unit_test(it_suits_an_x_that_outgrows_l2_and_is_read_densely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
