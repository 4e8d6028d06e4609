/* The public functions: views, argument checks, updates and concurrent calls. */
#include <fenv.h>
#include <omp.h>
#include <pthread.h>
#include <string.h>

#include "runtime/plan.h"

#include "tests/support/support.h"

/* [[1, 0, 2], [0, 0, 0], [3, 4, 0]], with the 2 split in two and the last row unsorted. */
static const int32_t offsets[] = {0, 3, 3, 5}, indices[] = {2, 0, 2, 1, 0};
static const double values[] = {0.5, 1, 1.5, 4, 3};
static const lartune_csr small = {.size = sizeof small,
                                  .rows = 3,
                                  .cols = 3,
                                  .offsets = offsets,
                                  .indices = indices,
                                  .values = values};

static void *converted(const int32_t *array, int count, int base, lartune_index_type type,
                       struct pool *pool) {
    void *copy = take(pool, count, sizeof(int64_t));
    for (int i = 0; i < count && type == LARTUNE_I32; i++) ((int32_t *)copy)[i] = array[i] + base;
    for (int i = 0; i < count && type == LARTUNE_I64; i++) ((int64_t *)copy)[i] = array[i] + base;
    return copy;
}

static void every_base_width_and_type_gives_the_product(void **state) {
    (void)state;
    for (int form = 0; form < 32; form++) {
        SCOPED_POOL(pool);
        lartune_csr view = small;
        view.base = form & 1;
        view.offset_type = form >> 1 & 1;
        view.index_type = form >> 2 & 1;
        view.value_type = form >> 3 & 1;
        view.offsets = converted(offsets, 4, view.base, view.offset_type, &pool);
        view.indices = converted(indices, 5, view.base, view.index_type, &pool);
        const float narrow[] = {0.5F, 1, 1.5F, 4, 3};
        if (view.value_type == LARTUNE_F32) view.values = narrow;
        lartune_options options = {.size = sizeof options, .values = form >> 4};
        lartune_plan *plan = NULL;
        REQUIRE(lartune_plan_create(&plan, &view, &options) == LARTUNE_OK);
        if (options.values == LARTUNE_VALUES_COPY) pool_release(&pool);

        double y[] = {10, 20, 30};
        float y_narrow[] = {10, 20, 30};
        lartune_status wide = lartune_spmv_f64(plan, 2, (double[]){1, -2, 3}, -1, y);
        lartune_status single = lartune_spmv_f32(plan, 2, (float[]){1, -2, 3}, -1, y_narrow);
        bool is_wide = view.value_type == LARTUNE_F64;
        assert_int_equal(is_wide ? wide : single, LARTUNE_OK);
        assert_int_equal(is_wide ? single : wide, LARTUNE_INVALID_INPUT);
        const double expected[] = {4, -20, -40};
        for (int i = 0; i < 3; i++) assert_near(is_wide ? y[i] : y_narrow[i], expected[i], 0);
        lartune_plan_destroy(plan);
    }
}

static void assert_no_plan(const lartune_csr *view, const lartune_options *options,
                           const char *cause) {
    lartune_plan *plan = (lartune_plan *)&plan;
    assert_int_equal(lartune_plan_create(&plan, view, options), LARTUNE_INVALID_INPUT);
    assert_null(plan);
    assert_contains(lartune_last_error(), cause);
}

#define REFUSED_WITH(field, value, cause)                                                          \
    (view = small, view.field = (value), assert_no_plan(&view, NULL, cause))

static void bad_matrices_are_refused_with_the_cause(void **state) {
    (void)state;
    lartune_csr view;
    assert_no_plan(NULL, NULL, "matrix is NULL");
    REFUSED_WITH(size, 0, "sizeof(lartune_csr)");
    REFUSED_WITH(rows, -1, "-1 x 3");
    REFUSED_WITH(cols, INT64_C(1) << 31, "2^31");
    REFUSED_WITH(cols, 2, "indices[0] is 2");
    REFUSED_WITH(base, 2, "base is 2");
    REFUSED_WITH(base, 1, "offsets[0] is 0");
    REFUSED_WITH(index_type, 7, "index_type");
    REFUSED_WITH(value_type, 7, "value_type");
    REFUSED_WITH(offsets, NULL, "offsets is NULL");
    REFUSED_WITH(values, NULL, "values is NULL");
    REFUSED_WITH(offsets, ((int32_t[]){0, 3, 2, 5}), "offsets[2]");
    REFUSED_WITH(indices, ((int32_t[]){2, 0, 2, -1, 0}), "indices[3] is -1");
}

static void options_are_checked_and_may_grow(void **state) {
    (void)state;
    struct {
        lartune_options known;
        int64_t newer;
    } future = {{.size = sizeof future}, 0};
    lartune_plan *plan = NULL;
    assert_int_equal(lartune_plan_create(&plan, &small, &future.known), LARTUNE_OK);
    lartune_plan_destroy(plan);
    future.newer = 1;
    assert_no_plan(&small, &future.known, "newer lartune");
    assert_no_plan(&small, &(lartune_options){0}, "sizeof(lartune_options)");
    assert_no_plan(&small, &(lartune_options){.size = sizeof(lartune_options), .threads = -1},
                   "threads");
    assert_no_plan(&small, &(lartune_options){.size = sizeof(lartune_options), .values = 2},
                   "values");
}

static void bad_vectors_are_refused_with_y_untouched(void **state) {
    (void)state;
    lartune_plan *plan = NULL;
    double both[] = {1, 2, 3, 4, 5, 6};
    REQUIRE(lartune_plan_create(&plan, &small, NULL) == LARTUNE_OK);
    assert_int_equal(lartune_spmv_f64(plan, 1, both, 0, both + 2), LARTUNE_INVALID_INPUT);
    assert_contains(lartune_last_error(), "overlap");
    assert_int_equal(lartune_spmv_f64(plan, 1, NULL, 0, both), LARTUNE_INVALID_INPUT);
    assert_int_equal(lartune_spmv_f64(NULL, 1, both, 0, both + 3), LARTUNE_INVALID_INPUT);
    for (int i = 0; i < 6; i++) assert_near(both[i], i + 1, 0);
    assert_int_equal(lartune_spmv_f64(plan, 1, both, 0, both + 3), LARTUNE_OK);
    lartune_plan_destroy(plan);
    lartune_plan_destroy(NULL);
}

static void the_callers_openmp_setting_is_left_alone(void **state) {
    (void)state;
    lartune_plan *plan = NULL;
    lartune_options options = {.size = sizeof options, .threads = omp_get_max_threads() + 3};
    REQUIRE(lartune_plan_create(&plan, &small, &options) == LARTUNE_OK);
    assert_int_equal(lartune_plan_update(plan, NULL), LARTUNE_INVALID_INPUT);
    assert_int_equal(omp_get_max_threads(), options.threads - 3);
    lartune_plan_destroy(plan);
}

static void an_empty_matrix_needs_no_arrays(void **state) {
    (void)state;
    lartune_csr view = {.size = sizeof view, .rows = 2, .offsets = (int32_t[]){0, 0, 0}};
    lartune_plan *plan = NULL;
    double y[] = {1, 2};
    REQUIRE(lartune_plan_create(&plan, &view, NULL) == LARTUNE_OK);
    assert_int_equal(lartune_spmv_f64(plan, 1, NULL, 3, y), LARTUNE_OK);
    assert_true(y[0] == 3 && y[1] == 6);
    lartune_plan_destroy(plan);
}

static lartune_plan *plan_with(const char *folder, const struct csr *a, const char *kernel,
                               lartune_values values_kind) {
    SCOPED_POOL(pool);
    bool live = values_kind == LARTUNE_VALUES_LIVE;
    struct plan_entry entry = entry_for(kernel, live ? "none" : "rcm");
    entry.key.values = values_kind;
    store_plan(pool_print(&pool, "%s/a.lartune.json", folder), a, entry,
               live ? NULL : random_permutation(a->rows, 1, &pool));
    lartune_options options = {sizeof options, folder, 2, values_kind, 0, .require_tuned = 1};
    lartune_csr view = view_of(a);
    lartune_plan *plan = NULL;
    REQUIRE(lartune_plan_create(&plan, &view, &options) == LARTUNE_OK);
    assert_contains(lartune_plan_description(plan), kernel);
    return plan;
}

/* The first values compress to nothing, and the new ones do not. */
static void copies_change_on_update_and_live_plans_at_once(void **state) {
    for (int k = 0; k < CPU_KERNEL_COUNT; k++) {
        SCOPED_POOL(pool);
        struct csr fresh = generated(KIND_MESH2D, 3000, 0, &pool), a = fresh, stale = fresh;
        double *edited = take(&pool, a.nnz, sizeof *edited);
        for (int64_t i = 0; i < a.nnz; i++) edited[i] = 1;
        a.values = edited;
        stale.values = pool_copy(&pool, edited, a.nnz, sizeof *edited);
        lartune_plan *copy = plan_with(*state, &a, CPU_KERNELS[k]->name, LARTUNE_VALUES_COPY);
        lartune_plan *live = CPU_KERNELS[k]->can_be_live
                                 ? plan_with(*state, &a, CPU_KERNELS[k]->name, LARTUNE_VALUES_LIVE)
                                 : NULL;
        memcpy(edited, fresh.values, a.nnz * sizeof *edited);
        if (live) assert_multiplies(live, &fresh, NULL);
        assert_int_equal(lartune_plan_update(copy, &small), LARTUNE_INVALID_INPUT);
        assert_multiplies(copy, &stale, NULL);
        lartune_csr view = view_of(&a);
        assert_int_equal(lartune_plan_update(copy, &view), LARTUNE_OK);
        assert_multiplies(copy, &fresh, NULL);
        lartune_plan_destroy(copy);
        lartune_plan_destroy(live);
    }
}

static bool updates_in_place(lartune_plan *plan, const struct csr *a) {
    const void *layout = plan->built.product.state;
    lartune_csr view = view_of(a);
    assert_int_equal(lartune_plan_update(plan, &view), LARTUNE_OK);
    assert_multiplies(plan, a, NULL);
    return plan->built.product.state == layout;
}

static void later_updates_only_write_the_values(void **state) {
    for (int k = 0; k < CPU_KERNEL_COUNT; k++) {
        if (CPU_KERNELS[k]->rebuilds_cheaply) continue;
        SCOPED_POOL(pool);
        struct csr a = generated(KIND_MESH2D, 3000, 0, &pool);
        double *edited = (double *)a.values;
        int32_t *columns = (int32_t *)a.indices, first = columns[0];
        lartune_plan *plan = plan_with(*state, &a, CPU_KERNELS[k]->name, LARTUNE_VALUES_COPY);
        assert_false(updates_in_place(plan, &a));
        for (int64_t i = 0; i < a.nnz; i++) edited[i] *= -3;
        assert_true(updates_in_place(plan, &a));
        edited[1] = -0.0; /* which is no longer its mirror's value */
        assert_int_equal(updates_in_place(plan, &a), !CPU_KERNELS[k]->stores_pairs_once);
        columns[0] = columns[1]; /* the same positions, stored in another order */
        columns[1] = first;
        assert_false(updates_in_place(plan, &a));
        lartune_plan_destroy(plan);
    }
}

static void updates_keep_compression_that_pays(void **state) {
    SCOPED_POOL(pool);
    struct csr a = generated(KIND_MESH3D, 3000, 0, &pool);
    for (int64_t i = 0; i < a.nnz; i++) ((double *)a.values)[i] = 2;
    lartune_plan *plan = plan_with(*state, &a, "sliced", LARTUNE_VALUES_COPY);
    size_t bytes = plan->built.product.pool.bytes;
    for (int i = 0; i < 2; i++) assert_false(updates_in_place(plan, &a));
    assert_int_equal(plan->built.product.pool.bytes, bytes);
    lartune_plan_destroy(plan);
}

/* Trying a huge double as a float overflows. */
static void building_raises_no_floating_point_trap(void **state) {
    SCOPED_POOL(pool);
    struct csr a = generated(KIND_MESH2D, 300, 0, &pool);
    for (int64_t i = 0; i < a.nnz; i++) ((double *)a.values)[i] *= 1e200;
    lartune_plan *plan = plan_with(*state, &a, "twophase", LARTUNE_VALUES_COPY);
    lartune_csr view = view_of(&a);
    lartune_plan_destroy(plan);
    feclearexcept(FE_ALL_EXCEPT);
    REQUIRE(lartune_plan_create(&plan, &view,
                                &(lartune_options){sizeof(lartune_options), .manifest = *state}) ==
            LARTUNE_OK);
    assert_int_equal(fetestexcept(FE_ALL_EXCEPT), 0);
    lartune_plan_destroy(plan);
}

static void a_transposed_product_worked_by_hand(void **state) {
    (void)state;
    lartune_csr wide = small;
    wide.cols = 4;
    lartune_options options = {.size = sizeof options, .transposed = 1};
    lartune_plan *plan = NULL;
    double y[] = {10, 20, 30, 40};
    REQUIRE(lartune_plan_create(&plan, &wide, &options) == LARTUNE_OK);
    assert_int_equal(lartune_spmv_f64(plan, 2, (double[]){1, -2, 3}, -1, y), LARTUNE_OK);
    assert_true(y[0] == 10 && y[1] == 4 && y[2] == -26 && y[3] == -40);
    lartune_plan_destroy(plan);
    options.values = LARTUNE_VALUES_LIVE;
    assert_no_plan(&wide, &options, "cannot be live");
    options.target = LARTUNE_TARGET_CUDA;
    assert_no_plan(&wide, &options, "only a CPU plan");
}

/* One manifest holds all four plans, each with its own orders of the rows and the columns. */
static void rectangular_plans_are_reordered_either_way_round(void **state) {
    SCOPED_POOL(pool);
    struct csr a = generated(KIND_COMMUNITY, 900, 1, &pool), transpose;
    a.nnz = a.offsets[a.rows = 700];
    REQUIRE(csr_transpose(&a, &pool, &transpose));
    lartune_csr view = view_of(&a);
    for (int form = 0; form < 4; form++) {
        struct plan_entry entry = entry_for("sliced", "rcm");
        entry.key.problem.transposed = form % 2;
        entry.key.vectors = form / 2;
        const struct csr *applied = form % 2 ? &transpose : &a;
        lartune_options options = {sizeof options, *state, .vectors = form / 2, .require_tuned = 1,
                                   .transposed = form % 2};
        lartune_plan *plan = NULL;
        assert_int_equal(lartune_plan_create(&plan, &view, &options), LARTUNE_NOT_TUNED);
        const int32_t *order = random_order(applied, form, &pool);
        store_plan(pool_print(&pool, "%s/a.lartune.json", (char *)*state), &a, entry, order);
        REQUIRE(lartune_plan_create(&plan, &view, &options) == LARTUNE_OK);
        int32_t *given = take(&pool, applied->rows, sizeof *given);
        REQUIRE(lartune_plan_permutation(plan, given) == LARTUNE_OK);
        assert_memory_equal(given, order, applied->rows * sizeof *given);
        assert_multiplies(plan, applied, form / 2 ? order : NULL);
        ((double *)a.values)[form] += 1;
        REQUIRE(csr_transpose(&a, &pool, &transpose));
        assert_int_equal(lartune_plan_update(plan, &view), LARTUNE_OK);
        assert_multiplies(plan, applied, form / 2 ? order : NULL);
        lartune_plan_destroy(plan);
    }
}

struct caller {
    lartune_plan *plan;
    double *x, *y, *expected;
    int32_t n, mismatches;
};

static void *call_repeatedly(void *data) {
    struct caller *c = data;
    for (int call = 0; call < 40; call++)
        c->mismatches += lartune_spmv_f64(c->plan, 1, c->x, 0, c->y) != LARTUNE_OK ||
                         memcmp((char *)c->y, (char *)c->expected, c->n * sizeof *c->y) != 0;
    return NULL;
}

static void callers_share_a_plan_and_run_different_ones_at_once(void **state) {
    enum { CALLERS = 4 };
    for (int k = 0; k < CPU_KERNEL_COUNT; k++) {
        SCOPED_POOL(pool);
        struct csr a = generated(KIND_MESH2D, 20000, 0, &pool);
        lartune_plan *plans[] = {plan_with(*state, &a, CPU_KERNELS[k]->name, LARTUNE_VALUES_COPY),
                                 plan_with(*state, &a, CPU_KERNELS[k]->name, LARTUNE_VALUES_COPY)};
        struct caller callers[CALLERS];
        pthread_t threads[CALLERS];
        for (int i = 0; i < CALLERS; i++) {
            double *x = take(&pool, 3L * a.rows, sizeof *x);
            callers[i] = (struct caller){plans[i % 2], x, x + a.rows, x + 2L * a.rows, a.rows, 0};
            for (int32_t j = 0; j < a.rows; j++) x[j] = j % (7 + i);
            REQUIRE(lartune_spmv_f64(plans[0], 1, x, 0, callers[i].expected) == LARTUNE_OK);
        }
        for (int i = 0; i < CALLERS; i++)
            REQUIRE(pthread_create(&threads[i], NULL, call_repeatedly, &callers[i]) == 0);
        for (int i = 0; i < CALLERS; i++) pthread_join(threads[i], NULL);
        for (int i = 0; i < CALLERS; i++) assert_int_equal(callers[i].mismatches, 0);
        lartune_plan_destroy(plans[0]);
        lartune_plan_destroy(plans[1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_base_width_and_type_gives_the_product),
        cmocka_unit_test(bad_matrices_are_refused_with_the_cause),
        cmocka_unit_test(options_are_checked_and_may_grow),
        cmocka_unit_test(bad_vectors_are_refused_with_y_untouched),
        cmocka_unit_test(the_callers_openmp_setting_is_left_alone),
        cmocka_unit_test(an_empty_matrix_needs_no_arrays),
        IN_FOLDER(later_updates_only_write_the_values),
        IN_FOLDER(updates_keep_compression_that_pays),
        IN_FOLDER(building_raises_no_floating_point_trap),
        cmocka_unit_test(a_transposed_product_worked_by_hand),
        IN_FOLDER(rectangular_plans_are_reordered_either_way_round),
        IN_FOLDER(copies_change_on_update_and_live_plans_at_once),
        IN_FOLDER(callers_share_a_plan_and_run_different_ones_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
