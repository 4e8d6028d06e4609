/* Programs that trap floating-point faults. A trap ends a test with SIGFPE. */
#include <fenv.h>
#include <float.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spmm/kernel.h"
#include "tests/support/cases.h"
#include "tests/support/systems.h"

#include "tests/support/support.h"

enum { THREADS = 2, TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW, COLUMNS = 11 };

struct environment {
    int traps, flags, rounding;
};

static void set_environments(struct environment callers, struct environment workers) {
#pragma omp parallel num_threads(THREADS)
    if (omp_get_thread_num() > 0) {
        fesetenv(FE_DFL_ENV);
        feraiseexcept(workers.flags);
        fesetround(workers.rounding);
        feenableexcept(workers.traps);
    }
    fesetenv(FE_DFL_ENV);
    feraiseexcept(callers.flags);
    fesetround(callers.rounding);
    feenableexcept(callers.traps);
}

static const struct environment plain = {0, 0, FE_TONEAREST}, trapping = {TRAPS, 0, FE_TONEAREST};

static int stop_trapping(void **state) {
    set_environments(plain, plain);
    return folder_teardown(state);
}

static struct environment own_environment(void) {
    return (struct environment){fegetexcept(), fetestexcept(TRAPS), fegetround()};
}

static void get_environments(struct environment *each) {
#pragma omp parallel num_threads(THREADS)
    each[omp_get_thread_num()] = own_environment();
}

/* Its values overflow a float. */
static struct csr huge_mesh(struct pool *pool) {
    struct csr a = generated(KIND_MESH2D, 20000, 0, pool);
    a = solvable(&a, true, pool);
    for (int64_t k = 0; k < a.nnz; k++) ((double *)a.values)[k] *= 1e200;
    return a;
}

struct life {
    lartune_csr view;
    lartune_options options;
    double *x, *y;
    bool is_ok;
    struct environment after[THREADS];
};

/* The second update writes in place. */
static void *live(void *data) {
    struct life *l = data;
    lartune_plan *plan = NULL;
    l->is_ok = lartune_plan_create(&plan, &l->view, &l->options) == LARTUNE_OK;
    for (int i = 0; l->is_ok && i < 2; i++)
        l->is_ok = !lartune_plan_update(plan, &l->view) &&
                   !(l->options.triangle ? lartune_sptrsv_f64(plan, 1, l->x, l->y)
                                         : lartune_spmv_f64(plan, 1, l->x, 0, l->y));
    lartune_plan_destroy(plan);
    get_environments(l->after);
    return NULL;
}

static void check_life(const struct csr *a, lartune_options options, struct pool *pool) {
    const struct environment odd = {FE_OVERFLOW, FE_DIVBYZERO, FE_UPWARD};
    const struct environment starts[][2] = {{trapping, trapping}, {plain, odd}, {plain, plain}};
    struct life l = {view_of(a), options, random_vector(a, pool), random_vector(a, pool),
                     .is_ok = false};
    struct environment before[THREADS];
    for (int i = 0; i < COUNT_OF(starts); i++) {
        set_environments(starts[i][0], starts[i][1]);
        get_environments(before);
        live(&l);
        REQUIRE(l.is_ok);
        assert_memory_equal(l.after, before, sizeof before);
    }
    pthread_t fresh; /* whose workers the plan is the first to start */
    set_environments(trapping, trapping);
    REQUIRE(pthread_create(&fresh, NULL, live, &l) == 0 && pthread_join(fresh, NULL) == 0);
    set_environments(plain, plain);
    REQUIRE(l.is_ok);
    for (int i = 0; i < THREADS; i++) assert_memory_equal(&l.after[i], &trapping, sizeof trapping);
}

static void a_plans_life_leaves_every_threads_environment_alone(void **state) {
    SCOPED_POOL(pool);
    struct csr a = huge_mesh(&pool);
    lartune_options options = {sizeof options, *state, THREADS, .require_tuned = 1};
    for (int k = 0; k <= CPU_KERNEL_COUNT; k++) {
        bool is_spmm = k == CPU_KERNEL_COUNT;
        struct plan_entry entry = entry_for(is_spmm ? "tiled" : CPU_KERNELS[k]->name, "none");
        options.columns = is_spmm * 8;
        entry.key.problem = problem_of_options(&options);
        store_plan(pool_print(&pool, "%s/a" MANIFEST_SUFFIX, (char *)*state), &a, entry, NULL);
        check_life(&a, options, &pool);
    }
    options.columns = 0;
    options.triangle = LOWER;
    store_solver(*state, &a, options, "waits",
                 eager_rewrites(&a, (struct solve_form){LOWER, false}, &pool), &pool);
    check_life(&a, options, &pool);
}

/* In each trial, no row meets Inf - Inf, 0 x Inf or an overflow. */
enum hazard { INFINITIES, OPPOSED_INFINITIES, HUGE_ALONE, HAZARD_COUNT };

static double sign_of(enum hazard hazard, int64_t index) {
    return hazard == OPPOSED_INFINITIES && index % 3 == 0 ? -1 : 1;
}

/* Changes the values so, and returns an x whose columns are alike. A symmetric matrix stays so. */
static void *make_hazardous(const struct csr *a, enum hazard hazard, int columns,
                            struct pool *pool) {
    void *x = take(pool, (size_t)a->cols * columns, value_size(a->type));
    double huge = a->type == LARTUNE_F64 ? DBL_MAX : FLT_MAX,
           *weight = take(pool, a->cols, sizeof *weight);
    for (int32_t i = 0; i < a->rows; i++) {
        double row_sum = 0;
        for (int64_t k = a->offsets[i]; k < a->offsets[i + 1]; k++) {
            double size = csr_value(a, k) == 0 ? 1 : fabs(csr_value(a, k));
            value_set((void *)a->values, a->type, k,
                      size * sign_of(hazard, i) * sign_of(hazard, a->indices[k]));
            row_sum += size;
        }
        for (int64_t k = a->offsets[i]; k < a->offsets[i + 1]; k++)
            weight[a->indices[k]] = fmax(weight[a->indices[k]], row_sum);
    }
    for (int64_t at = 0; at < (int64_t)a->cols * columns; at++) {
        int64_t j = at / columns;
        double element = j % 8 == 0 || j % 7 == 0 ? INFINITY : 0.3;
        if (hazard == HUGE_ALONE) element = huge / fmax(1, 1.5 * weight[j]);
        value_set(x, a->type, at, element * sign_of(hazard, j));
    }
    return x;
}

/* With beta = 0, y is not read, so its infinities are harmless too. */
static void *multiply(const struct product *product, const struct csr *a, const void *x,
                      int columns, int traps, struct pool *pool) {
    void *y = take(pool, (size_t)a->rows * columns, value_size(a->type));
    for (int64_t at = 0; at < (int64_t)a->rows * columns; at++) value_set(y, a->type, at, INFINITY);
    feclearexcept(TRAPS);
    feenableexcept(traps);
    product_apply(product, &(struct operands){.alpha = 1,
                                              .x = x,
                                              .y = y,
                                              .columns = columns,
                                              .x_stride = columns,
                                              .y_stride = columns});
    fedisableexcept(traps);
    return y;
}

static void check_kernel(const struct csr *a, const void *x, const struct kernel *kernel,
                         struct kernel_setup setup) {
    int columns = (int)max64(1, setup.problem.columns);
    setup.threads = 1;
    for (setup.isa = FIRST_ISA; setup.isa <= LAST_ISA; setup.isa++) {
        SCOPED_POOL(pool);
        struct product product;
        if (!kernel_accepts(kernel, a, &setup)) continue;
        REQUIRE(operation_of(&setup.problem)
                    ->build(&product, a, kernel, &setup, NULL, LARTUNE_VECTORS_ORIGINAL));
        assert_memory_equal(multiply(&product, a, x, columns, TRAPS, &pool),
                            multiply(&product, a, x, columns, 0, &pool),
                            a->rows * value_size(a->type) * columns);
        product_release(&product);
    }
}

static const struct kernel *tiled(void) {
    return operation_spmm.registries[LARTUNE_TARGET_CPU].kernels[SPMM_TILED_INDEX];
}

static const struct kernel_setup with_tiles = {
    .threads = 1, .problem = {OPERATION_SPMM, .columns = COLUMNS}, .parameters[SPMM_DENSITY] = 30};

static void check_case(const struct matrix_case *c, bool mirrored, lartune_value_type type) {
    static const int parameters[] = {0, 2, 3, 4, 64};
    for (enum hazard hazard = 0; hazard < HAZARD_COUNT; hazard++) {
        SCOPED_POOL(pool);
        struct csr a = case_matrix(c, type, &pool);
        if (mirrored) a = nearly_symmetric(&a, &pool);
        const void *x = make_hazardous(&a, hazard, 1, &pool);
        for (int k = 0; k < CPU_KERNEL_COUNT; k++)
            for (int i = 0; i < (CPU_KERNELS[k]->parameter_names[0] ? COUNT_OF(parameters) : 1);
                 i++)
                check_kernel(&a, x, CPU_KERNELS[k],
                             (struct kernel_setup){.parameters = {parameters[i], parameters[i]}});
        check_kernel(&a, make_hazardous(&a, hazard, COLUMNS, &pool), tiled(), with_tiles);
    }
}

static void padding_neither_traps_nor_changes_the_bits(void **state) {
    (void)state;
    for (int i = 0; i < matrix_case_count; i++) check_case(&matrix_cases[i], false, i % 2);
    for (int i = 0; i < mirrored_case_count; i++) check_case(&mirrored_cases[i], true, i % 2);
    for (int i = 0; i < grid_case_count * HAZARD_COUNT; i++) {
        SCOPED_POOL(pool);
        struct csr a = grid_matrix(&grid_cases[i / HAZARD_COUNT], i % 2, &pool);
        const void *x = make_hazardous(&a, i % HAZARD_COUNT, 1, &pool);
        for (int k = 0; k < CPU_KERNEL_COUNT; k++)
            check_kernel(&a, x, CPU_KERNELS[k], (struct kernel_setup){0});
    }
}

static void exit_quietly(int signal) {
    _exit(signal);
}

static void a_real_fault_still_traps(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a =
        drawn("1111111111111111 1111111111111111 1111111111111111 111111111111111.", &pool);
    double *x = take(&pool, (size_t)a.cols * COLUMNS, sizeof *x);
    for (int at = 0; at < a.cols * COLUMNS; at++) x[at] = at % 2 ? INFINITY : -INFINITY;
    for (int k = 0; k <= CPU_KERNEL_COUNT; k++) {
        bool is_spmm = k == CPU_KERNEL_COUNT;
        struct kernel_setup setup = is_spmm ? with_tiles : (struct kernel_setup){.threads = 1};
        struct product product;
        int status = 0;
        REQUIRE(operation_of(&setup.problem)
                    ->build(&product, &a, is_spmm ? tiled() : CPU_KERNELS[k], &setup, NULL, 0));
        pid_t child = fork();
        if (child == 0) {
            signal(SIGFPE, exit_quietly);
            multiply(&product, &a, x, is_spmm ? COLUMNS : 1, TRAPS, &pool);
            _exit(0);
        }
        REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
        assert_int_equal(WEXITSTATUS(status), SIGFPE);
        product_release(&product);
    }
}

static void a_live_solve_reports_a_zero_diagonal(void **state) {
    static const char *const kernels[] = {"csr", "serial", "levels", "waits"};
    for (int i = 0; i < 2 * COUNT_OF(kernels); i++) {
        SCOPED_POOL(pool);
        struct csr a = drawn(i % 2 ? "2.. 10. 425" : "21. 10. 425", &pool);
        lartune_csr view = view_of(&a);
        lartune_options options = {sizeof options, *state, THREADS, LARTUNE_VALUES_LIVE,
                                   .triangle = LOWER};
        lartune_plan *plan = NULL;
        const char *path =
            store_solver(*state, &a, options, kernels[i / 2], (struct rewrites){0}, &pool);
        set_environments(trapping, trapping);
        REQUIRE(lartune_plan_create(&plan, &view, &options) == LARTUNE_OK);
        assert_refused(lartune_sptrsv_f64(plan, 1, (double[]){1, 2, 3}, (double[3]){0}),
                       LARTUNE_INVALID_INPUT, "zero in row 1,");
        set_environments(plain, plain);
        lartune_plan_destroy(plan);
        REQUIRE(unlink(path) == 0);
    }
}

#define TRAPPING(test) cmocka_unit_test_setup_teardown(test, folder_setup, stop_trapping)

int main(void) {
    if (feenableexcept(TRAPS) < 0) return EXIT_SKIPPED; /* most Arm cores cannot trap */
    fedisableexcept(TRAPS);
    const struct CMUnitTest tests[] = {
        TRAPPING(a_plans_life_leaves_every_threads_environment_alone),
        TRAPPING(padding_neither_traps_nor_changes_the_bits),
        TRAPPING(a_real_fault_still_traps),
        TRAPPING(a_live_solve_reports_a_zero_diagonal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
