/* The ways that only a large matrix is transposed, pictured and searched for columns' values. */
#include <math.h>
#include <omp.h>

#include "features/picture.h"

#include "tests/support/support.h"

/* Rows of 0 to 16 unsorted columns, of which a quarter are the last. Entry k's value is k. */
static struct csr scattered(int32_t rows, int32_t cols, struct pool *pool) {
    int64_t *offsets = take(pool, rows + 1L, sizeof *offsets);
    uint64_t seed = 1;
    for (int32_t i = 0; i < rows; i++) offsets[i + 1] = random_below(&seed, 17);
    accumulate_counts(offsets, rows);
    int32_t *indices = take(pool, offsets[rows], sizeof *indices);
    double *values = take(pool, offsets[rows], sizeof *values);
    for (int64_t k = 0; k < offsets[rows]; k++) {
        indices[k] = (int32_t)min64(random_below(&seed, cols * 4L / 3), cols - 1);
        values[k] = (double)k;
    }
    return (struct csr){rows, cols, offsets[rows], offsets, indices, values, LARTUNE_F64};
}

static void a_scattered_transpose_keeps_each_columns_order(void **state) {
    (void)state;
    for (int threads = 1; threads <= 3; threads++) {
        SCOPED_POOL(pool);
        struct csr a = scattered(20000, 50001 * threads, &pool), t, pattern;
        omp_set_num_threads(threads);
        REQUIRE(csr_set_type(&a, threads % 2, &pool) && csr_transpose(&a, &pool, &t) &&
                csr_transpose_pattern(&a, &pool, &pattern));
        int64_t *next = pool_copy(&pool, t.offsets, t.rows, sizeof *next), faults = 0;
        REQUIRE(next && t.offsets[0] == 0);
        for (int32_t i = 0; i < a.rows; i++) {
            for (int64_t k = a.offsets[i]; k < a.offsets[i + 1]; k++) {
                int64_t at = next[a.indices[k]]++;
                faults += t.indices[at] != i || csr_value(&t, at) != (double)k;
            }
        }
        assert_int_equal(faults, 0);
        assert_memory_equal(next, t.offsets + 1, t.rows * sizeof *next);
        assert_memory_equal(pattern.offsets, t.offsets, (t.rows + 1L) * sizeof *t.offsets);
        assert_memory_equal(pattern.indices, t.indices, t.nnz * sizeof *t.indices);
    }
}

static void one_odd_entry_denies_the_columns_their_values(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = scattered(20000, 1000, &pool);
    double *values = (double *)a.values;
    const double *found = NULL;
    omp_set_num_threads(2);
    for (int64_t k = 0; k < a.nnz; k++) values[k] = a.indices[k];
    REQUIRE(csr_column_values(&a, false, &pool, &found) && found);
    for (int32_t j = 0; j < a.cols; j++) assert_near(found[j], j, 0);
    values[a.nnz - 1] = -1;
    assert_false(csr_column_values(&a, false, &pool, &found));
    values[a.nnz - 1] = NAN;
    assert_false(csr_column_values(&a, false, &pool, &found));
}

static void a_sampled_picture_has_the_right_weight(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = scattered(420000, 1280, &pool);
    struct picture picture;
    json_auto_t *object = picture_take(&a, NULL, false);
    REQUIRE(picture_from_json(object, &picture));
    double all = 0, last = 0;
    for (int i = 0; i < picture.height * picture.width; i++) {
        all += picture_count(picture.levels[i]);
        last += i % picture.width == picture.width - 1 ? picture_count(picture.levels[i]) : 0;
    }
    assert_near(all / (double)a.nnz, 1, 0.1);
    assert_near(last / all, 0.25, 0.05);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scattered_transpose_keeps_each_columns_order),
        cmocka_unit_test(one_odd_entry_denies_the_columns_their_values),
        cmocka_unit_test(a_sampled_picture_has_the_right_weight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
