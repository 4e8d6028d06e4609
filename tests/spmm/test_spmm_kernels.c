/* The guarantees for SpMM on a CPU, on SpMV's table of cases, and what the split does. */
#include <math.h>
#include <omp.h>
#include <string.h>

#include "core/error.h"
#include "kernel/refresh.h"
#include "spmm/bands.h"
#include "tests/support/allocations.h"
#include "tests/support/blocks.h"
#include "tests/support/cases.h"

#include "tests/support/support.h"

#define KERNELS (operation_spmm.registries[LARTUNE_TARGET_CPU].kernels)
#define TILED (KERNELS[SPMM_TILED_INDEX])
#define BY_ROWS LARTUNE_ROW_MAJOR
#define BY_COLUMNS LARTUNE_COLUMN_MAJOR

/* The parameters are panel, prefetch, stream, density and block. */
static const struct block_variant variants[] = {
    {1, 1, 0, BY_ROWS, OWN_ORDER, {0}},
    {16, 11, 1, BY_ROWS, LIVE_VALUES, {0, 64, 1}},
    {8, 8, 0, BY_ROWS, REORDERED, {0, 64, 1, 30, 0}},
    {48, 45, 3, BY_ROWS, OWN_ORDER, {0, 0, 1, 45, 0}},
    {8, 13, 0, BY_ROWS, PERMUTED_VECTORS, {8, 5, 0, 1, 7}},
    {16, 19, 2, BY_COLUMNS, OWN_ORDER, {0, 0, 1, 30, 100}},
    {3, 3, 0, BY_COLUMNS, REORDERED, {0}},
    /* These are too slow for a large case. */
    {128, 128 + 127, 1, BY_ROWS, OWN_ORDER, {0, 64, 1, 30, 0}},
    {200, 128, 0, BY_ROWS, REORDERED, {128, 0, 1, 0, 20}},
    {40, 40, 0, BY_COLUMNS, LIVE_VALUES, {32}},
};
enum { WIDE_VARIANTS = 3, LARGE_STEPS = 12000, HUGE_ROWS = 20000, MALLOC_ALIGNMENT = 16 };

static void check_product(const struct product *product, const struct block_trial *t,
                          const char *label) {
    SCOPED_POOL(pool);
    struct operands first = t->operands, again = t->operands;
    first.y = pool_copy(&pool, first.y, t->y_bytes, 1);
    again.y = memcpy((char *)take(&pool, t->y_bytes + MALLOC_ALIGNMENT, 1) + MALLOC_ALIGNMENT,
                     again.y, t->y_bytes);
    REQUIRE(first.y);
    long before = allocations;
    product_apply(product, &first);
    int levels = omp_get_max_active_levels();
    omp_set_max_active_levels(0); /* OpenMP now delivers one thread, whatever is asked */
    product_apply(product, &again);
    omp_set_max_active_levels(levels);
    if (allocations != before) fail_msg("%s: applying allocates", label);
    if (memcmp(first.y, again.y, t->y_bytes) != 0) fail_msg("%s: the bits differ", label);
    assert_block_right(t, first.y, label);
}

/* On the last instruction set, a copy is built on tags, and then given the values. */
static void check_kernel(const struct kernel *kernel, const struct block_trial *trials, int count,
                         const struct kernel_setup *given, const int32_t *old_index,
                         lartune_vectors vectors, const char *label) {
    const struct csr *a = trials->a;
    for (enum isa isa = FIRST_ISA; isa <= LAST_ISA; isa++) {
        SCOPED_POOL(pool);
        struct kernel_setup setup = *given;
        struct refresh refresh = {0};
        struct product product;
        struct csr built_on = *a;
        setup.isa = isa;
        if (isa == LAST_ISA && !setup.live) setup.stored = &refresh.stored;
        REQUIRE(!setup.stored || refresh_tag(a, kernel, &refresh, &pool, &built_on));
        REQUIRE(operation_of(&setup.problem)
                    ->build(&product, &built_on, kernel, &setup, old_index, vectors));
        REQUIRE(!setup.stored || (refresh_trace(&refresh, a->type) && refresh_values(&refresh, a)));
        pool_release(&refresh.pool);
        for (int i = 0; i < count; i++)
            check_product(&product, &trials[i], pool_print(&pool, "%s, %s", label, isa_names[isa]));
        product_release(&product);
    }
}

static void check_on_cpu(const struct block_trial *trials, int count,
                         const struct kernel_setup *setup, const int32_t *old_index,
                         lartune_vectors vectors, const char *label) {
    check_kernel(setup->live ? KERNELS[BASELINE_INDEX] : TILED, trials, count, setup, old_index,
                 vectors, label);
    if (setup->problem.layout == BY_COLUMNS && !old_index)
        check_kernel(KERNELS[SPMM_DIRECT_INDEX], trials, count, setup, NULL, vectors, label);
}

static void check_case(const struct matrix_case *c) {
    for (lartune_value_type type = LARTUNE_F64; type <= LAST_WIDE_TYPE; type++) {
        SCOPED_POOL(pool);
        struct csr a = case_matrix(c, type, &pool);
        bool is_large = csr_steps(&a) + a.cols > LARGE_STEPS;
        int count = a.rows + a.cols > HUGE_ROWS || a.nnz > 5L * HUGE_ROWS
                        ? 3
                        : COUNT_OF(variants) - is_large * WIDE_VARIANTS;
        check_block_variants(&a, variants, count, c->name, check_on_cpu);
    }
}

static void the_table_of_cases(void **state) {
    (void)state;
    for (int i = 0; i < matrix_case_count; i++) check_case(&matrix_cases[i]);
}

/* Dense enough for tiles of every height, with duplicates and stored zeros among them. */
static void seeded_dense_matrices(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 24; seed++) {
        struct matrix_case c = random_case(seed);
        c.rows = 1 + c.rows % 150;
        c.cols = seed % 2 ? c.rows : 1 + c.cols % 90;
        c.length = 1 + c.cols * (int)(seed % 4) / 2;
        c.columns = seed % 3 ? ANYWHERE : BLOCKS;
        check_case(&c);
    }
}

/* Each width has its own loop, and its own ways to prefetch and to write Y. */
static void every_width(void **state) {
    (void)state;
    for (int columns = 1; columns <= 72; columns += columns < 36 ? 1 : 4) {
        const struct block_variant ways[] = {
            {columns, columns, 0, BY_ROWS, OWN_ORDER, {0, 8 * (columns % 3), 1}},
            {columns, columns, columns % 2, BY_ROWS, REORDERED, {0, 40, 0, 0, columns % 3 * 9}}};
        for (lartune_value_type type = LARTUNE_F64; type <= LAST_WIDE_TYPE; type++) {
            SCOPED_POOL(pool);
            struct matrix_case c = random_case(columns);
            c.rows = 75, c.cols = 60, c.length = 3 + columns % 5 * 4;
            struct csr a = case_matrix(&c, type, &pool);
            check_block_variants(&a, ways, COUNT_OF(ways), c.name, check_on_cpu);
        }
    }
}

static void check_columnwise(const struct block_trial *trials, int count,
                             const struct kernel_setup *given, const int32_t *old_index,
                             lartune_vectors vectors, const char *label) {
    const struct registry *registry = &operation_spmm.registries[LARTUNE_TARGET_CPU];
    for (int k = SPMM_DIRECT_INDEX + 1; k < registry->count; k++) {
        struct kernel_setup setup = *given;
        struct product product;
        setup.isa = LAST_ISA;
        if (!kernel_accepts(KERNELS[k], trials->a, &setup)) continue;
        REQUIRE(operation_spmm.build(&product, trials->a, KERNELS[k], &setup, old_index, vectors));
        for (int i = 0; i < count; i++) check_product(&product, &trials[i], label);
        product_release(&product);
        setup.problem.layout = BY_ROWS;
        assert_false(
            operation_spmm.build(&product, trials->a, KERNELS[k], &setup, old_index, vectors));
        assert_contains(error_message(), "only column-major");
    }
}

static void spmvs_kernels_take_a_column_at_a_time(void **state) {
    (void)state;
    static const struct block_variant ways[] = {{3, 3, 0, BY_COLUMNS, OWN_ORDER, {0}},
                                                {2, 5, 3, BY_COLUMNS, REORDERED, {0}},
                                                {4, 1, 1, BY_COLUMNS, LIVE_VALUES, {0}},
                                                {2, 2, 1, BY_COLUMNS, PERMUTED_VECTORS, {0}}};
    for (uint64_t seed = 0; seed < 8; seed++) {
        SCOPED_POOL(pool);
        struct matrix_case c = random_case(seed);
        c.rows = 1 + c.rows % 150;
        c.cols = seed % 2 ? c.rows : 1 + c.cols % 90;
        struct csr a = case_matrix(&c, seed / 2 % 2 ? LARTUNE_F32 : LARTUNE_F64, &pool);
        check_block_variants(&a, ways, COUNT_OF(ways), c.name, check_columnwise);
    }
}

/* A build on tags does not see that they are equal. */
static void equal_values_are_read_once(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = drawn("33.3 .3.. 3.3. ..33 33.. .3.3", &pool);
    double x[4 * 8], y[6 * 8];
    for (int i = 0; i < COUNT_OF(x); i++) x[i] = i;
    for (enum isa isa = FIRST_ISA; isa <= LAST_ISA; isa++) {
        for (int last = 3; last <= 4; last++) {
            struct kernel_setup setup = {
                .threads = 1, .isa = isa, .problem = spmm_problem(8, BY_ROWS)};
            struct product product;
            ((double *)a.values)[a.nnz - 1] = last;
            REQUIRE(
                operation_spmm.build(&product, &a, TILED, &setup, NULL, LARTUNE_VECTORS_ORIGINAL));
            assert_int_equal(((const struct bands_state *)product.state)->is_uniform, last == 3);
            product_apply(&product,
                          &(struct operands){1, 0, x, y, 8, .x_stride = 8, .y_stride = 8});
            for (int c = 0; c < 8; c++) {
                assert_near(y[c], 3 * (x[c] + x[8 + c] + x[24 + c]), 0);
                assert_near(y[40 + c], 3 * x[8 + c] + last * x[24 + c], 0);
            }
            product_release(&product);
        }
    }
}

static const struct bands_state *lay_out_for(const struct csr *a, struct kernel_setup setup,
                                             int columns, struct product *product) {
    setup.threads = 1;
    setup.problem = spmm_problem(columns, BY_ROWS);
    REQUIRE(operation_spmm.build(product, a, TILED, &setup, NULL, LARTUNE_VECTORS_ORIGINAL));
    return product->state;
}

static const struct bands_state *lay_out(const struct csr *a, int density, int block,
                                         struct product *product) {
    struct kernel_setup setup = {.parameters = {[SPMM_DENSITY] = density, [SPMM_BLOCK] = block}};
    return lay_out_for(a, setup, 32, product);
}

static void narrow_rows_are_sorted_and_grouped(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct product product;
    struct csr a = drawn("11.. ..1. 1.1. .1.1 111. ..11", &pool);
    const struct bands_state *s = lay_out_for(&a, (struct kernel_setup){0}, 8, &product);
    const int32_t places[] = {1, 0, 2, 3, 5, 4}, lengths[] = {1, ~2, 2, 2, 2, 3};
    const int32_t columns[] = {2, 0, 0, 1, 2, 1, 2, 3, 3, 0, 1, 2};
    assert_memory_equal(s->streams.places, places, sizeof places);
    assert_memory_equal(s->streams.lengths, lengths, sizeof lengths);
    for (int k = 0; k < COUNT_OF(columns); k++)
        assert_int_equal(s->streams.indices[k], columns[k] * s->index_scale);
    product_release(&product);
}

static void only_a_band_with_few_misses_lists_them(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    const struct kernel_setup setup = {.parameters = {[SPMM_PREFETCH] = 8}};
    struct product product;
    struct csr a = drawn("..11 ..11 1.11 1.11", &pool);
    const struct bands_state *s = lay_out_for(&a, setup, 32, &product);
    assert_int_equal(s->bands->miss_count, 3);
    assert_memory_equal(s->misses, ((int32_t[]){2, 3, 0}), 3 * sizeof(int32_t));
    product_release(&product);
    a = drawn("..11 11..", &pool);
    assert_int_equal(lay_out_for(&a, setup, 32, &product)->bands->miss_count, UNLISTED);
    product_release(&product);
}

/* One loose row comes before blocks of three rows and of four. */
static void windows_follow_the_blocks(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct product product;
    struct csr a = drawn("1............................... "
                         "1111111111111111................ 1111111111111111................ "
                         "1111111111111111...............1 ................1111111111111111 "
                         "................1111111111111111 ................1111111111111111 "
                         ".................111111111111111",
                         &pool);
    const struct bands_state *s = lay_out(&a, 50, 0, &product);
    const struct segment expected[] = {{16, 1, 3}, {16, 4, 4}};
    assert_int_equal(s->bands[1].start.segment, 2);
    assert_memory_equal(s->streams.segments, expected, sizeof expected);
    assert_memory_equal(s->streams.lengths, ((int32_t[]){1, 0, 0, 1, 0, 0, 0, 0}),
                        8 * sizeof(int32_t));
    product_release(&product);
}

static void a_lower_threshold_moves_work_to_the_tiles(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = generated(KIND_STENCIL27, 8000, 0, &pool);
    int64_t loads = a.nnz + 1;
    for (int i = 0; i < 3; i++) {
        int density = (const int[]){100, 50, 30}[i];
        struct product product;
        const struct bands_state *s = lay_out(&a, density, 0, &product);
        assert_true(s->bands[s->band_count].start.index < loads);
        loads = s->bands[s->band_count].start.index;
        assert_true((loads == a.nnz) == (density == 100));
        product_release(&product);
    }
}

static void a_band_finishes_one_block_of_x_before_the_next(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct product product;
    struct csr a = drawn("1..1.1 .1.1.. 1....1", &pool);
    const int32_t expected[] = {0, 1, 0, 3, 5, 3, 5};
    assert_memory_equal(lay_out(&a, 0, 2, &product)->streams.indices, expected, sizeof expected);
    product_release(&product);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_of_cases),
        cmocka_unit_test(seeded_dense_matrices),
        cmocka_unit_test(every_width),
        cmocka_unit_test(spmvs_kernels_take_a_column_at_a_time),
        cmocka_unit_test(equal_values_are_read_once),
        cmocka_unit_test(narrow_rows_are_sorted_and_grouped),
        cmocka_unit_test(only_a_band_with_few_misses_lists_them),
        cmocka_unit_test(windows_follow_the_blocks),
        cmocka_unit_test(a_lower_threshold_moves_work_to_the_tiles),
        cmocka_unit_test(a_band_finishes_one_block_of_x_before_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
