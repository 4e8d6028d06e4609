/* The six guarantees, for every kernel in the registry, on one table of cases. The parts of the
 * first and sixth that belong to manifests and locks are in test_manifests.c and test_api.c. */
#include <float.h>
#include <math.h>
#include <omp.h>
#include <string.h>

#include "kernel/product.h"
#include "kernel/refresh.h"
#include "tests/support/allocations.h"
#include "tests/support/cases.h"
#include "tests/support/trials.h"

#include "tests/support/support.h"

struct variant {
    const char *name;
    int threads, parameter;
    bool live, reordered;
    lartune_vectors vectors;
};

/* It is built on tags, and then given the values. */
static const struct variant refreshed = {"refreshed", 3, 0, false, true, LARTUNE_VECTORS_ORIGINAL};

/* Its first parameter is the least, and the others are left to the kernel. */
static const struct variant small_cache = {"a small cache", 2,     1,
                                           false,           false, LARTUNE_VECTORS_ORIGINAL};

static const struct variant variants[] = {
    {"one thread", 1, 0, false, false, LARTUNE_VECTORS_ORIGINAL},
    {"three threads, small parameters", 3, 64, false, false, LARTUNE_VECTORS_ORIGINAL},
    {"a parameter of 2", 2, 2, false, false, LARTUNE_VECTORS_ORIGINAL},
    {"a parameter of 3", 1, 3, false, false, LARTUNE_VECTORS_ORIGINAL},
    {"a parameter of 4", 5, 4, false, false, LARTUNE_VECTORS_ORIGINAL},
    {"the largest tiles", 2, 32768, false, false, LARTUNE_VECTORS_ORIGINAL},
    {"live", 2, 0, true, false, LARTUNE_VECTORS_ORIGINAL},
    {"reordered", 2, 0, false, true, LARTUNE_VECTORS_ORIGINAL},
    {"permuted vectors, 64 threads", 64, 0, false, true, LARTUNE_VECTORS_PERMUTED},
};

/* order is that of the vectors. */
static void check_trial(const struct product *product, const struct csr *a, const struct trial *t,
                        const int32_t *order, const char *label) {
    SCOPED_POOL(pool);
    void *x = in_order(t->x, a->cols, a->rows == a->cols ? order : NULL, a->type, &pool);
    void *y = in_order(t->y, a->rows, order, a->type, &pool);
    size_t size = value_size(a->type); /* the same y, but out of step with the cache lines */
    void *again = memcpy((char *)take(&pool, a->rows + 3L, size) + 3 * size, y, a->rows * size);
    long before = allocations;
    product_apply(product, &(struct operands){.alpha = t->alpha, .beta = t->beta, .x = x, .y = y});
    int levels = omp_get_max_active_levels();
    omp_set_max_active_levels(0); /* OpenMP now delivers one thread, whatever is asked */
    product_apply(product,
                  &(struct operands){.alpha = t->alpha, .beta = t->beta, .x = x, .y = again});
    omp_set_max_active_levels(levels);
    if (allocations != before) fail_msg("%s: applying allocates", label);
    if (memcmp(y, again, a->rows * size) != 0) fail_msg("%s: the bits differ", label);
    assert_rows_right(a, t, y, order, label);
}

static void check_variant(const struct csr *a, const struct kernel *kernel, enum isa isa,
                          const struct variant *v, const struct trial *trials, int trial_count,
                          const char *name) {
    SCOPED_POOL(pool);
    struct kernel_setup setup = {
        .threads = v->threads,
        .isa = isa,
        .live = v->live,
        .parameters = {v->parameter, v == &small_cache ? 0 : v->parameter}};
    if (v == &refreshed && kernel->rebuilds_cheaply) return;
    if (v->live && !kernel->can_be_live) return;
    if (v->parameter && !kernel->parameter_names[0]) return;
    /* One small cache is as good as another. */
    if (v->parameter > 2 && v->parameter != 64 && !strcmp(kernel->parameter_names[0], "cache_kib"))
        return;
    if ((v->parameter || a->cols < 2) && !kernel_accepts(kernel, a, &setup)) return;
    const int32_t *order = v->reordered ? random_order(a, 5, &pool) : NULL;
    const char *label =
        pool_print(&pool, "%s (%d x %d), %s, %s, %d-bit, %s", name, a->rows, a->cols, kernel->name,
                   isa_names[isa], 8 * (int)value_size(a->type), v->name);
    struct product product;
    long before = allocations;
    struct refresh refresh = {0};
    struct csr built_on = *a;
    if (v == &refreshed) setup.stored = &refresh.stored;
    REQUIRE(!setup.stored || refresh_tag(a, kernel, &refresh, &pool, &built_on));
    REQUIRE(product_build(&product, &built_on, kernel, &setup, order, v->vectors));
    REQUIRE(!setup.stored || (refresh_trace(&refresh, a->type) && refresh_values(&refresh, a)));
    pool_release(&refresh.pool);
    assert_true(allocations > before); /* so the counter works */
    for (int i = 0; i < trial_count; i++)
        check_trial(&product, a, &trials[i], v->vectors == LARTUNE_VECTORS_PERMUTED ? order : NULL,
                    label);
    product_release(&product);
}

static void check_case(const struct matrix_case *c, bool mirrored) {
    static int turn;
    turn++;
    lartune_value_type last_type = LAST_TYPE;
    if (c->columns == DIAGONALS) last_type = LAST_WIDE_TYPE;
    for (lartune_value_type type = LARTUNE_F64; type <= last_type; type++) {
        SCOPED_POOL(pool);
        struct csr a = case_matrix(c, type, &pool);
        if (mirrored) a = nearly_symmetric(&a, &pool);
        const struct trial trials[] = {new_trial(&a, 1, 0, false, &pool),
                                       new_trial(&a, -2.5, 0.75, false, &pool),
                                       new_trial(&a, 2, 0, true, &pool)};
        for (int k = 0; k < CPU_KERNEL_COUNT; k++)
            for (enum isa isa = FIRST_ISA; isa <= LAST_ISA; isa++)
                for (int v = 0; v < COUNT_OF(variants) + (isa == LAST_ISA); v++)
                    if (v == 0 || has_turn(turn + k + 5 * (int)type + v, COUNT_OF(variants)))
                        check_variant(&a, CPU_KERNELS[k], isa,
                                      v < COUNT_OF(variants) ? &variants[v] : &refreshed, trials,
                                      COUNT_OF(trials), c->name);
    }
}

static void the_oracle_matches_a_product_worked_by_hand(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = drawn("1.2 ... 340", &pool);
    struct trial t = {2, -1, (double[]){1, -2, 3}, (double[]){10, 20, 30}, NULL, NULL};
    work_out(&a, &t, &pool);
    assert_true(t.expected[0] == 4 && t.expected[1] == -20 && t.expected[2] == -40);
    assert_true(t.within[2] == 7 * DBL_EPSILON * 52);
    assert_false(row_is_right(-40 + 1e-12, t.expected[2], t.within[2]));
    assert_false(row_is_right(NAN, t.expected[2], t.within[2]));
    ((double *)t.x)[2] = INFINITY;
    work_out(&a, &t, &pool);
    assert_true(t.expected[0] == INFINITY && t.expected[1] == -20 && isnan(t.expected[2]));
}

static void the_table_of_cases(void **state) {
    (void)state;
    for (int i = 0; i < matrix_case_count; i++) check_case(&matrix_cases[i], false);
    for (int i = 0; i < mirrored_case_count; i++) check_case(&mirrored_cases[i], true);
}

static void fields_on_grids(void **state) {
    (void)state;
    for (int i = 0; i < grid_case_count * (1 + LAST_TYPE); i++) {
        SCOPED_POOL(pool);
        const struct grid_case *c = &grid_cases[i % grid_case_count];
        struct csr a = grid_matrix(c, i / grid_case_count, &pool);
        const struct trial trials[] = {new_trial(&a, 1, 0, false, &pool),
                                       new_trial(&a, -2.5, 0.75, false, &pool),
                                       new_trial(&a, 2, 0, true, &pool)};
        for (int k = 0; k < CPU_KERNEL_COUNT; k++)
            for (enum isa isa = FIRST_ISA; isa <= LAST_ISA; isa++)
                for (int v = 0; v < 2; v++)
                    check_variant(&a, CPU_KERNELS[k], isa, v ? &small_cache : variants, trials,
                                  COUNT_OF(trials), c->name);
    }
}

static void seeded_random_matrices(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 60; seed++) {
        struct matrix_case c = random_case(seed);
        check_case(&c, seed % 4 == 0);
    }
}

/* Large enough for several parts a thread, and for the two-pass shuffle of x and y. */
static void a_large_matrix(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct matrix_case c = {"large", 600000, 570000, 2, UNEVEN, ANYWHERE, ANY_VALUE};
    struct csr a = case_matrix(&c, LARTUNE_F64, &pool);
    const struct trial trials[] = {new_trial(&a, -2.5, 0.75, false, &pool),
                                   new_trial(&a, 1, 0, true, &pool)};
    struct variant reordered = {"reordered", 2, 0, false, true, LARTUNE_VECTORS_ORIGINAL};
    for (int k = 0; k < CPU_KERNEL_COUNT; k++)
        check_variant(&a, CPU_KERNELS[k], LAST_ISA, &reordered, trials, COUNT_OF(trials), c.name);
}

/* Times 1, each row's one value must come back exactly. */
static void assert_lossless(const double *values, int32_t rows) {
    SCOPED_POOL(pool);
    int64_t *offsets = take(&pool, rows + 1L, sizeof *offsets);
    double *y = take(&pool, rows, sizeof *y);
    for (int i = 0; i < rows; i++) offsets[i + 1] = i + 1;
    struct csr a = {rows,   4,          rows, offsets, take(&pool, rows, sizeof(int32_t)),
                    values, LARTUNE_F64};
    for (int trial = 0; trial < CPU_KERNEL_COUNT * 4; trial++) {
        const struct kernel *kernel = CPU_KERNELS[trial / 4];
        const enum isa isas[] = {FIRST_ISA, LAST_ISA};
        struct kernel_setup setup = {.threads = 1,
                                     .isa = isas[trial % 2],
                                     .parameters = {trial / 2 % 2}}; /* a cache of 1 KiB */
        struct product product;
        if (setup.parameters[0] && !kernel_accepts(kernel, &a, &setup)) continue;
        REQUIRE(product_build(&product, &a, kernel, &setup, NULL, 0));
        product_apply(&product, &(struct operands){
                                    .alpha = 1, .beta = 0, .x = (double[]){1, 1, 1, 1}, .y = y});
        for (int i = 0; i < rows; i++) assert_true(row_is_right(y[i], values[i], 0));
        product_release(&product);
    }
}

/* One value is nearly compressible, among ones and then among distinct halves. */
static void compression_is_lossless(void **state) {
    (void)state;
    enum { ROWS = 300 };
    const double odd[] = {1 + DBL_EPSILON, 1e-42, 1e300,   DBL_TRUE_MIN, 0.1, INFINITY, NAN, 0,
                          65504,           65536, 0x1p-24, 0x1p-25,      2049};
    double values[ROWS];
    for (int trial = 0; trial < 2 * COUNT_OF(odd); trial++) {
        for (int i = 0; i < ROWS; i++) values[i] = trial % 2 ? i - 100 : 1;
        values[37] = odd[trial / 2];
        assert_lossless(values, 64);
        assert_lossless(values, ROWS);
    }
}

static void estimates_are_close_to_what_is_built(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    for (enum matrix_kind kind = 0; kind < KIND_COUNT; kind++) {
        struct csr a = generated(kind, 100000, kind % 2, &pool);
        for (int k = 0; k < CPU_KERNEL_COUNT; k++) {
            struct product product;
            struct kernel_setup setup = {.threads = 1};
            REQUIRE(product_build(&product, &a, CPU_KERNELS[k], &setup, NULL, 0));
            assert_near(CPU_KERNELS[k]->estimate(&a, &setup).stored_bytes /
                            (double)product.pool.bytes,
                        1, 0.15);
            product_release(&product);
        }
        pool_release(&pool);
    }
}

/* A format that stored everything in full would still be right. */
static void each_format_is_compact_on_the_matrices_that_it_is_for(void **state) {
    (void)state;
    static const struct {
        const char *kernel;
        struct matrix_case matrix;
        double most_bytes; /* for each entry; CSR has 12 */
    } fits[] = {
        {"bcsr", {"", 1200, 1500, 48, EQUAL, BLOCKS, ANY_VALUE}, 8.3},
        {"diagonals", {"", 9000, 9400, 9, EQUAL, DIAGONALS, BY_POSITION}, 1.2},
        {"diagonals", {"", 9000, 9400, 9, EQUAL, DIAGONALS, OF_255}, 2.2},
        {"diagonals", {"", 9000, 9400, 9, EQUAL, DIAGONALS, HALVES}, 3.2},
        {"diagonals", {"", 9000, 9400, 9, EQUAL, DIAGONALS, FLOATS}, 5.2},
        {"diagonals", {"mirrored", 30000, 30000, 9, EQUAL, DIAGONALS, ANY_VALUE}, 6.3},
        {"diagonals", {"", 2400, 3000, 48, EQUAL, TILES, ANY_VALUE}, 9.1},
        {"sliced", {"", 3000, 3000, 40, EQUAL, ANYWHERE, OF_255}, 3.2},
        {"sliced", {"", 3000, 3000, 40, EQUAL, ANYWHERE, HALVES}, 4.2},
        {"stencil", {"", 30000, 40000, 9, EQUAL, DIAGONALS, BY_POSITION}, 0.1},
        {"stencil", {"", 30000, 40000, 9, EQUAL, DIAGONALS, ONE_BINADE}, 7.1},
        {"symmetric", {"mirrored", 30000, 30000, 20, EQUAL, NEARBY, ANY_VALUE}, 7},
        {"onephase", {"", 30000, 100000, 10, EQUAL, ANYWHERE, OF_255}, 5.6},
        {"relay", {"", 3000, 3000, 100, EQUAL, ANYWHERE, ANY_VALUE}, 10.6},
        {"twophase", {"", 30000, 30000, 40, EQUAL, NEARBY, OF_255}, 3.6},
        {"twophase", {"", 30, 30000, 30000, EQUAL, ANYWHERE, ONES}, 2.2},
    };
    for (int i = 0; i < COUNT_OF(fits); i++) {
        SCOPED_POOL(pool);
        struct csr a = case_matrix(&fits[i].matrix, LARTUNE_F64, &pool);
        if (*fits[i].matrix.name) a = nearly_symmetric(&a, &pool);
        const struct kernel *kernel =
            kernel_named(spmv_registry(LARTUNE_TARGET_CPU), fits[i].kernel);
        struct kernel_setup setup = {
            .threads = 1, .parameters = {!strcmp(kernel->parameter_names[0], "cache_kib")}};
        struct product product;
        REQUIRE(product_build(&product, &a, kernel, &setup, NULL, 0));
        double bytes = (double)product.pool.bytes / (double)a.nnz;
        if (bytes > fits[i].most_bytes) fail_msg("%s: %g bytes an entry", kernel->name, bytes);
        assert_near(kernel->estimate(&a, &setup).stored_bytes / (double)product.pool.bytes, 1,
                    0.15);
        assert_false(kernel->estimate(&a, &setup).unsuited);
        product_release(&product);
    }
}

static void what_repeats_or_is_zero_on_a_grid_is_not_stored(void **state) {
    (void)state;
    static const struct {
        const char *kernel;
        struct grid_case grid;
        double most_bytes; /* for each entry */
    } fits[] = {
        {"blocks", {"", 60, 50, 3, GRID_SYMMETRIC | GRID_SCRAMBLED}, 7.1},
        {"blocks", {"", 30, 30, 7, GRID_SYMMETRIC}, 5.3},
        {"blocks", {"", 200, 15, 3, GRID_CONSTANT | GRID_SYMMETRIC}, 0.9},
        {"fields", {"", 194, 20, 4, GRID_UNCOUPLED}, 4.1},
        {"fields", {"", 194, 20, 4, GRID_CONSTANT}, 0.6},
    };
    for (int i = 0; i < COUNT_OF(fits); i++) {
        SCOPED_POOL(pool);
        struct csr a = grid_matrix(&fits[i].grid, LARTUNE_F64, &pool);
        const struct kernel *kernel =
            kernel_named(spmv_registry(LARTUNE_TARGET_CPU), fits[i].kernel);
        struct kernel_setup setup = {.threads = 1, .parameters = {1}};
        struct product product;
        REQUIRE(product_build(&product, &a, kernel, &setup, NULL, 0));
        double bytes = (double)product.pool.bytes / (double)a.nnz;
        if (bytes > fits[i].most_bytes) fail_msg("%s: %g bytes an entry", kernel->name, bytes);
        assert_near(kernel->estimate(&a, &setup).stored_bytes / (double)product.pool.bytes, 1, 0.2);
        assert_false(kernel->estimate(&a, &setup).unsuited);
        product_release(&product);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_oracle_matches_a_product_worked_by_hand),
        cmocka_unit_test(the_table_of_cases),
        cmocka_unit_test(fields_on_grids),
        cmocka_unit_test(seeded_random_matrices),
        cmocka_unit_test(a_large_matrix),
        cmocka_unit_test(compression_is_lossless),
        cmocka_unit_test(estimates_are_close_to_what_is_built),
        cmocka_unit_test(each_format_is_compact_on_the_matrices_that_it_is_for),
        cmocka_unit_test(what_repeats_or_is_zero_on_a_grid_is_not_stored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
