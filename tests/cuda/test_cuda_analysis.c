/* The analysis on the GPU, against the same on the CPU. */
#include <math.h>

#include "features/fft/spectral.h"
#include "reorder/pgorder.h"
#include "tests/cuda/device.h"
#include "tests/support/cases.h"

#include "tests/support/support.h"

static void assert_reuse_agrees(const struct csr *a, const struct reuse_bins *bins, double within) {
    double first[REUSE_BINS], second[REUSE_BINS];
    REQUIRE(gpu_analysis_start());
    schedule_backwards(true);
    assert_near(reuse_error(a, bins), 0, within);
    if (a->nnz < 5000) {
        REQUIRE(reuse_sampled(a, bins, first));
        schedule_backwards(false);
        REQUIRE(reuse_sampled(a, bins, second));
        assert_memory_equal(first, second, sizeof first);
    }
    gpu_analysis_stop();
}

static void short_distances_are_counted_almost_exactly(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    const struct reuse_bins bins = {0, {1, 2, 3, 5, 8, 20, 60, 200, 400}};
    const struct csr matrices[] = {drawn("...", &pool), drawn("11.1 .111 1..1 1...", &pool),
                                   generated(KIND_MESH2D, 600, 1, &pool)};
    for (int i = 0; i < COUNT_OF(matrices); i++)
        assert_reuse_agrees(&matrices[i], &bins, i < 2 ? 0 : 0.01);
}

/* The paper's own sampler has a mean error of 0.016. */
static void sampled_distances_match_the_exact_count(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = generated(KIND_RMAT, 8000, 1, &pool);
    assert_true(a.nnz > 30960);
    assert_reuse_agrees(&a, &(struct reuse_bins){2, {1, 10, 30, 100, 200, 400, 700, 1000, 1500}},
                        0.016);
}

/* A long row of distinct columns, and then its first few again: each is `cols - 1` from its last
 * touch, which is past linear counting, and past the last bin for a scan that stops early. */
static void long_distances_are_within_five_percent(void **state) {
    (void)state;
    enum { COLS = 80000, AGAIN = 300 };
    SCOPED_POOL(pool);
    int32_t *indices = take(&pool, COLS + AGAIN, sizeof *indices);
    for (int32_t k = 0; k < COLS + AGAIN; k++) indices[k] = k % COLS;
    struct csr a = {2, COLS, COLS + AGAIN, (int64_t[]){0, COLS, COLS + AGAIN}, indices, NULL, 0};
    assert_reuse_agrees(&a, &(struct reuse_bins){0, {1, 2, 3, 4, 5, 6, 7, 76000, 84000}}, 0.02);
    assert_reuse_agrees(&a, &(struct reuse_bins){0, {1, 2, 3, 4, 5, 6, 7, 8, 20000}}, 0);
}

static void spectra_agree_to_rounding(void **state) {
    (void)state;
    const struct matrix_case cases[] = {{"odd", 301, 75, 6, UNEVEN, NEARBY, ONES},
                                        {"a line", 1, 90, 20, EQUAL, ANYWHERE, ONES}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_POOL(pool);
        struct csr a = case_matrix(&cases[i], LARTUNE_F64, &pool);
        struct features *f = take(&pool, 2, sizeof *f);
        REQUIRE(spectral_features(&a, SPECTRA_ALL, &f[0]) && gpu_analysis_start() &&
                spectral_features(&a, SPECTRA_ALL, &f[1]));
        gpu_analysis_stop();
        assert_int_equal(f[1].count, 99);
        for (int j = 0; j < f[0].count; j++)
            assert_near(f[1].values[j], f[0].values[j], 1e-4 * fabs(f[0].values[j]) + 1e-7);
    }
}

/* Small batches mix the GPU's steps with the CPU's, which takes those of few rows. */
static void pgorder_forms_the_same_batches(void **state) {
    (void)state;
    for (enum matrix_kind kind = 0; !kind_is_rectangular(kind); kind++) {
        SCOPED_POOL(pool);
        struct graph graph = {.out = generated(kind, kind == KIND_BAND ? 20 : 5000, 1, &pool)};
        int32_t n = graph.out.rows, batch = kind % 2 ? 300 : 1024;
        int32_t *cpu = take(&pool, n, sizeof *cpu), *device = take(&pool, n, sizeof *device);
        schedule_backwards(kind % 2);
        REQUIRE(csr_transpose_pattern(&graph.out, &pool, &graph.in) &&
                pgorder_form_batches(&graph, batch, NULL, cpu) && gpu_analysis_start() &&
                pgorder_form_batches(&graph, batch, NULL, device));
        gpu_analysis_stop();
        assert_memory_equal(cpu, device, n * sizeof *cpu);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_distances_are_counted_almost_exactly),
        cmocka_unit_test(sampled_distances_match_the_exact_count),
        cmocka_unit_test(long_distances_are_within_five_percent),
        cmocka_unit_test(spectra_agree_to_rounding),
        cmocka_unit_test(pgorder_forms_the_same_batches),
    };
    return has_gpu() ? cmocka_run_group_tests(tests, NULL, NULL) : EXIT_SKIPPED;
}
