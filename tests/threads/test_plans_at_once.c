/* Threads that create, apply and update plans all at once, for every kernel of every operation.
 * Each plan has OpenMP threads of its own. Any build checks the results, and ThreadSanitizer's also
 * that nothing races. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spmm/kernel.h"
#include "tests/support/systems.h"
#include "tests/threads/crew.h"

#include "tests/support/support.h"

/* The builders share out their work from 100,000 nonzeros. Workers take each other's parts from
 * 1,600,000. */
enum { MESH_ROWS = 18000, GRAPH_ROWS = 1 << 15, LARGE_ROWS = 250000, COLUMNS = 3, ROUNDS = 3 };
enum { FIRST_VALUES, SECOND_VALUES, VERSIONS };

struct job {
    lartune_options options;
    lartune_csr views[VERSIONS];
    double *x, *expected[VERSIONS];
    int64_t length; /* of x and of y */
    lartune_plan *shared;
};

static lartune_status apply(const struct job *job, lartune_plan *plan, double *y) {
    if (job->options.triangle) return lartune_sptrsv_f64(plan, 1, job->x, y);
    int64_t stride = job->options.layout == LARTUNE_COLUMN_MAJOR ? job->length / COLUMNS : COLUMNS;
    if (job->options.columns)
        return lartune_spmm_f64(plan, COLUMNS, 1, job->x, stride, 0, y, stride);
    return lartune_spmv_f64(plan, 1, job->x, 0, y);
}

/* The values that the whole of the plan's result is right for, or VERSIONS. */
static int version_in(const struct job *job, lartune_plan *plan, double *y) {
    if (apply(job, plan, y) != LARTUNE_OK) return VERSIONS;
    for (int version = 0; version < VERSIONS; version++) {
        const double *expected = job->expected[version];
        int64_t i = 0;
        while (i < job->length && fabs(y[i] - expected[i]) <= 1e-9 * (1 + fabs(expected[i]))) i++;
        if (i == job->length) return version;
    }
    return VERSIONS;
}

static int use_own_plan(const struct job *job, double *y) {
    lartune_plan *plan = NULL;
    int faults = lartune_plan_create(&plan, &job->views[FIRST_VALUES], &job->options) ||
                 version_in(job, plan, y) != FIRST_VALUES ||
                 lartune_plan_update(plan, &job->views[SECOND_VALUES]) ||
                 version_in(job, plan, y) != SECOND_VALUES;
    lartune_plan_destroy(plan);
    return faults;
}

/* A call sees the values from before another thread's update or after it, and never a mixture. */
static int use_shared_plan(const struct job *job, int member, double *y) {
    int faults = 0;
    for (int round = 0; round < ROUNDS; round++) {
        faults += version_in(job, job->shared, y) == VERSIONS;
        if (round == member)
            faults +=
                lartune_plan_update(job->shared, &job->views[member % VERSIONS]) != LARTUNE_OK;
    }
    return faults;
}

static int use_both_plans(void *job, int member) {
    double *y = calloc(((struct job *)job)->length, sizeof *y);
    if (!y) return 1;
    int faults = use_shared_plan(job, member, y);
    faults += use_own_plan(job, y);
    free(y);
    return faults;
}

static struct job new_job(const struct csr *a, lartune_options options, struct pool *pool) {
    struct job job = {.options = options,
                      .views = {view_of(a), view_of(a)},
                      .length = (int64_t)a->rows * (options.columns ? COLUMNS : 1)};
    double *doubled = take(pool, a->nnz, sizeof *doubled);
    for (int64_t k = 0; k < a->nnz; k++) doubled[k] = 2 * csr_value(a, k);
    job.views[SECOND_VALUES].values = doubled;
    job.x = take(pool, job.length, sizeof *job.x);
    for (int64_t i = 0; i < job.length; i++) job.x[i] = sin((double)i);
    job.options.size = sizeof options;
    job.options.manifest = "";
    job.options.threads = 1;
    for (int version = 0; version < VERSIONS; version++) {
        lartune_plan *plain = NULL;
        job.expected[version] = take(pool, job.length, sizeof(double));
        REQUIRE(!lartune_plan_create(&plain, &job.views[version], &job.options) &&
                !apply(&job, plain, job.expected[version]));
        lartune_plan_destroy(plain);
    }
    job.options.threads = 2;
    job.options.require_tuned = 1;
    return job;
}

/* Returns false if the kernel declines the matrix. */
static bool check_kernel(const char *folder, const struct csr *a, struct job job,
                         const char *kernel, const int32_t *order) {
    SCOPED_POOL(pool);
    struct plan_entry entry = entry_for(kernel, order ? "rcm" : "none");
    entry.key.values = job.options.values;
    entry.key.problem = problem_of_options(&job.options);
    job.options.manifest = pool_print(&pool, "%s/a" MANIFEST_SUFFIX, folder);
    unlink(job.options.manifest);
    if (job.options.triangle)
        job.options.manifest =
            store_solver(folder, a, job.options, kernel, (struct rewrites){0}, &pool);
    else
        store_plan(job.options.manifest, a, entry, order);
    lartune_status status = lartune_plan_create(&job.shared, job.views, &job.options);
    if (status == LARTUNE_NOT_TUNED && strstr(lartune_last_error(), "declines")) return false;
    REQUIRE(status == LARTUNE_OK);
    if (run_crew(use_both_plans, &job)) fail_msg("%s", lartune_plan_description(job.shared));
    lartune_plan_destroy(job.shared);
    return true;
}

/* Each kernel must take the mesh or the graph. A copy of the graph is also reordered. */
static void check_operation(const char *folder, lartune_options options) {
    SCOPED_POOL(pool);
    const struct problem problem = problem_of_options(&options);
    const struct registry *registry = problem_registry(&problem, LARTUNE_TARGET_CPU);
    struct csr mesh = generated(KIND_MESH2D, MESH_ROWS, 0, &pool);
    struct csr graph = generated(KIND_RMAT, GRAPH_ROWS, 0, &pool);
    if (options.triangle) mesh = solvable(&mesh, true, &pool);
    if (options.triangle) graph = solvable(&graph, true, &pool);
    bool is_live = options.values == LARTUNE_VALUES_LIVE;
    const int32_t *order = is_live || options.triangle ? NULL : random_order(&graph, 1, &pool);
    struct job on_mesh = new_job(&mesh, options, &pool), on_graph = new_job(&graph, options, &pool);
    for (int k = 0; k < registry->count; k++) {
        const char *name = registry->kernels[k]->name;
        if (is_live && !registry->kernels[k]->can_be_live) continue;
        if (options.columns && k >= SPMM_DIRECT_INDEX && options.layout != LARTUNE_COLUMN_MAJOR)
            continue;
        bool takes_mesh = check_kernel(folder, &mesh, on_mesh, name, NULL);
        if (!check_kernel(folder, &graph, on_graph, name, order) && !takes_mesh)
            fail_msg("%s declines both matrices", name);
    }
}

static void products(void **state) {
    check_operation(*state, (lartune_options){.values = LARTUNE_VALUES_COPY});
    check_operation(*state, (lartune_options){.values = LARTUNE_VALUES_LIVE});
}

static void products_with_many_vectors(void **state) {
    check_operation(*state, (lartune_options){.columns = COLUMNS});
    check_operation(*state, (lartune_options){.columns = COLUMNS,
                                              .layout = LARTUNE_COLUMN_MAJOR,
                                              .values = LARTUNE_VALUES_LIVE});
}

static void solves(void **state) {
    check_operation(*state, (lartune_options){.triangle = LOWER});
    check_operation(*state, (lartune_options){.triangle = UPPER, .values = LARTUNE_VALUES_LIVE});
}

static void a_product_with_more_parts_than_workers(void **state) {
    SCOPED_POOL(pool);
    struct csr a = generated(KIND_STENCIL7, LARGE_ROWS, 0, &pool);
    assert_true(check_kernel(*state, &a, new_job(&a, (lartune_options){0}, &pool), "merbit", NULL));
}

static int fail_in_own_way(void *unused, int member) {
    (void)unused;
    int faults = 0;
    for (int round = 0; round < 100; round++) {
        lartune_plan *plan = NULL;
        lartune_status status = member % 2 ? lartune_spmv_f64(NULL, 1, NULL, 0, NULL)
                                           : lartune_plan_create(&plan, NULL, NULL);
        bool blames_plan = strcmp(lartune_last_error(), "plan is NULL") == 0;
        faults += status == LARTUNE_OK || blames_plan != member % 2;
    }
    return faults;
}

static void each_thread_has_its_own_last_error(void **state) {
    (void)state;
    assert_int_equal(run_crew(fail_in_own_way, NULL), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(products),
        IN_FOLDER(products_with_many_vectors),
        IN_FOLDER(solves),
        IN_FOLDER(a_product_with_more_parts_than_workers),
        cmocka_unit_test(each_thread_has_its_own_last_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
