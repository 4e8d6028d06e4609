/* Plans that tune on use, through the public API and on a scripted clock. */
#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "core/file.h"
#include "manifest/cache.h"
#include "reorder/ordering.h"
#include "runtime/first_use/learner.h"
#include "runtime/first_use/self_tuning.h"
#include "tests/support/sweeps.h"

#include "tests/support/support.h"

enum { MILLISECOND = 1000000, BILLION = 1000000000, COLUMNS = 3 };

/* Each reading of the clock takes a millisecond, times the share that the script gives to the
 * watched plan's present kernel. */
static const lartune_plan *watched;
static double (*script)(const lartune_plan *running);
static _Thread_local int64_t now;

static struct learner *learner_of(const lartune_plan *plan) {
    return plan->self_tuning->learner;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    (void)clock_id;
    now += (int64_t)(MILLISECOND * (watched ? script(learner_plan(learner_of(watched))) : 1));
    *tp = (struct timespec){now / BILLION, now % BILLION};
    return 0;
}

static bool is_plain(const lartune_plan *plan) {
    return strcmp(plan->kernel->name, "csr") == 0 && !plan->old_index;
}

static double others_win(const lartune_plan *running) {
    return is_plain(running) ? 1 : 0.4;
}

static double others_lose(const lartune_plan *running) {
    return is_plain(running) ? 1 : 1.5;
}

static double orderings_win(const lartune_plan *running) {
    return running->old_index ? 0.1 : 1;
}

static double latest_wins(const lartune_plan *running) {
    const struct learner *l = learner_of(watched);
    return 50 * pow(0.7, (double)(l->builds - (running == l->holder && l->challenger)));
}

static lartune_plan *tuning(const struct csr *a, const char *cache, lartune_options options) {
    lartune_csr view = view_of(a);
    lartune_plan *plan = NULL;
    options.size = sizeof options;
    options.tunes_on_use = 1;
    options.cache = cache;
    REQUIRE(lartune_plan_create(&plan, &view, &options) == LARTUNE_OK);
    return plan;
}

static lartune_plan *product_of(const struct csr *a, const char *cache) {
    return tuning(a, cache, (lartune_options){.threads = 1});
}

static void multiply(lartune_plan *plan, const struct csr *a, int calls,
                     double (*shares)(const lartune_plan *)) {
    SCOPED_POOL(pool);
    double *x = sweep_vector(a, 1, &pool), *y = take(&pool, a->rows, sizeof *y);
    script = shares;
    watched = plan;
    for (int i = 0; i < calls; i++) REQUIRE(!lartune_spmv_f64(plan, 1, x, 0, y));
    watched = NULL;
}

static int count_files(const char *folder, const char *suffix) {
    SCOPED_POOL(pool);
    char **paths = folder_list(folder, suffix, &pool);
    int count = 0;
    REQUIRE(paths);
    while (paths[count]) count++;
    return count;
}

static const char *only_file(const char *folder, const char *suffix, struct pool *pool) {
    char **paths = folder_list(folder, suffix, pool);
    REQUIRE(paths && paths[0] && !paths[1]);
    return paths[0];
}

static struct csr grid(struct pool *pool) {
    return generated(KIND_STENCIL5, 4096, 0, pool);
}

static void the_next_run_starts_with_the_winner(void **state) {
    SCOPED_POOL(pool);
    SCOPED_MANIFEST(manifest);
    struct csr a = grid(&pool);
    lartune_plan *plan = product_of(&a, *state);
    multiply(plan, &a, 20, others_win);
    assert_false(learner_of(plan)->is_identified);
    assert_contains(lartune_plan_description(plan), "kernel csr, ordering none, unless");
    multiply(plan, &a, 80, others_win);
    assert_contains(lartune_plan_description(plan), "tuned on first use");
    const char *kernel = learner_of(plan)->holder->kernel->name;
    assert_multiplies(plan, &a, NULL);
    lartune_plan_destroy(plan);

    REQUIRE(manifest_read(only_file(*state, MANIFEST_SUFFIX, &pool), &manifest));
    const struct plan_entry *entry = manifest.plans;
    assert_string_equal(entry->choices->kernel, kernel);
    assert_string_equal(entry->chosen_by, "timing");
    assert_near(entry->measured.seconds / entry->measured.csr_seconds, 0.4, 1e-5);

    plan = product_of(&a, *state);
    assert_contains(lartune_plan_description(plan), "from the cache in");
    assert_string_equal(learner_of(plan)->holder->kernel->name, kernel);
    assert_int_equal(learner_of(plan)->builds, 1);
    assert_true(learner_of(plan)->history.totals.calls > 100);
    assert_multiplies(plan, &a, NULL);
    lartune_plan_destroy(plan);
}

static void losers_are_not_tried_for_ever(void **state) {
    SCOPED_POOL(pool);
    struct csr a = grid(&pool);
    int64_t builds[3];
    for (int run = 0; run < COUNT_OF(builds); run++) {
        lartune_plan *plan = product_of(&a, *state);
        multiply(plan, &a, 2000, others_lose);
        assert_true(is_plain(learner_of(plan)->holder));
        builds[run] = learner_of(plan)->builds - 1;
        lartune_plan_destroy(plan);
    }
    assert_true(builds[0] > 0);
    assert_int_equal(builds[2], 0);
}

static void a_stored_winner_that_has_become_slow_is_replaced(void **state) {
    SCOPED_POOL(pool);
    struct csr a = grid(&pool);
    for (int run = 0; run < 2; run++) {
        lartune_plan *plan = product_of(&a, *state);
        multiply(plan, &a, 300, run ? others_lose : others_win);
        assert_int_equal(is_plain(learner_of(plan)->holder), run);
        lartune_plan_destroy(plan);
    }
}

/* A matrix this small is offered no ordering, so the test holds one out. With no kernel it is a
 * hope. */
static void offer_rcm(lartune_plan *plan, const struct kernel *kernel) {
    findings_note(&learner_of(plan)->history.findings,
                  &(struct noted_candidate){kernel, .ordering = ordering_index("rcm"),
                                            .predicted_share = 0.01});
}

static void an_ordering_is_stored_and_mended(void **state) {
    SCOPED_POOL(pool);
    struct csr a = generated(KIND_STENCIL5, 4096, 1, &pool);
    for (int run = 0; run < 4; run++) {
        lartune_plan *plan = product_of(&a, *state);
        if (run == 0) offer_rcm(plan, CPU_KERNELS[BASELINE_INDEX]);
        if (run % 2)
            assert_contains(lartune_plan_description(plan), "ordering rcm, from the cache");
        multiply(plan, &a, 300, orderings_win);
        assert_contains(lartune_plan_description(plan), "ordering rcm");
        assert_int_equal(learner_of(plan)->old_index != NULL, run % 2 == 0);
        assert_multiplies(plan, &a, NULL);
        lartune_plan_destroy(plan);
        if (run == 1) REQUIRE(truncate(only_file(*state, ".npy", &pool), 200) == 0);
    }
}

static void a_computed_ordering_may_differ_from_the_stored_one(void **state) {
    SCOPED_POOL(pool);
    struct csr a = generated(KIND_STENCIL5, 4096, 1, &pool);
    struct matrix_identity matrix;
    REQUIRE(matrix_identify(&a, &matrix));
    store_plan(cache_manifest_path(*state, &matrix, &pool), &a, entry_for("relay", "rcm"),
               random_order(&a, 1, &pool));
    lartune_plan *plan =
        tuning(&a, *state, (lartune_options){.threads = 2, .expected_calls = 1000000});
    struct learner *l = learner_of(plan);
    for (int i = 0; i < 500 && !l->holder->old_index; i++) multiply(plan, &a, 1, orderings_win);
    l->history.findings.candidates[l->now.holder].measured_share = 10; /* so any may challenge */
    l->now.barred = (1U << l->history.findings.count) - 1;
    offer_rcm(plan, NULL);
    for (int i = 0; i < 500 && !l->old_index; i++) multiply(plan, &a, 1, orderings_win);
    REQUIRE(l->holder->old_index && l->challenger && l->challenger->old_index);
    assert_multiplies(l->challenger, &a, NULL);
    lartune_plan_destroy(plan);
}

static void a_saved_manifest_serves_an_ordinary_plan(void **state) {
    SCOPED_POOL(pool);
    struct csr a = grid(&pool);
    lartune_csr view = view_of(&a);
    const char *path = path_join(*state, "a" MANIFEST_SUFFIX, &pool);
    lartune_options options = {sizeof options, path, .threads = 1, .require_tuned = 1};
    lartune_plan *plan = product_of(&a, ""), *follower = NULL;
    for (int calls = 0; calls <= 100; calls += 100) {
        multiply(plan, &a, calls, others_win);
        REQUIRE(!lartune_plan_save(plan, path) && !lartune_plan_create(&follower, &view, &options));
        assert_ptr_equal(follower->kernel, learner_of(plan)->holder->kernel);
        assert_refused(lartune_plan_save(follower, path), LARTUNE_INVALID_INPUT, "tunes_on_use");
        lartune_plan_destroy(follower);
    }
    lartune_plan_destroy(plan);
    plan = tuning(&a, *state, (lartune_options){.manifest = path, .threads = 1});
    assert_contains(lartune_plan_description(plan), path);
    lartune_plan_destroy(plan);
    assert_int_equal(count_files(*state, ""), 1);
}

static void a_followed_manifest_is_saved_with_its_permutation(void **state) {
    SCOPED_POOL(pool);
    struct csr a = grid(&pool);
    const char *first = path_join(*state, "first" MANIFEST_SUFFIX, &pool);
    const char *second = path_join(*state, "second" MANIFEST_SUFFIX, &pool);
    store_plan(first, &a, entry_for("merbit", "rcm"), random_order(&a, 1, &pool));
    for (int copies = 0; copies < 2; copies++) {
        lartune_plan *plan = tuning(&a, "", (lartune_options){.manifest = copies ? second : first});
        assert_contains(lartune_plan_description(plan), "kernel merbit, ordering rcm");
        REQUIRE(lartune_plan_save(plan, second) == LARTUNE_OK);
        lartune_plan_destroy(plan);
        unlink(first);
    }
}

static void nothing_is_written_unasked(void **state) {
    SCOPED_POOL(pool);
    struct csr a = grid(&pool);
    lartune_csr view = view_of(&a);
    setenv("LARTUNE_CACHE", *state, 1);
    for (int is_asked = 0; is_asked < 2; is_asked++) {
        lartune_plan *plan = NULL;
        setenv("LARTUNE_TUNE", is_asked ? "1" : "0", 1);
        REQUIRE(!lartune_plan_create(&plan, &view, NULL));
        for (int i = 0; i < 10; i++) assert_multiplies(plan, &a, NULL);
        lartune_plan_destroy(plan);
        assert_int_equal(count_files(*state, ""), is_asked);
    }
    unsetenv("LARTUNE_TUNE");
    unsetenv("LARTUNE_CACHE");
}

static void without_memory_the_default_stays(void **state) {
    SCOPED_POOL(pool);
    struct csr a = grid(&pool);
    lartune_plan *plan = product_of(&a, *state);
    setenv("LARTUNE_MAX_MEMORY", "2G", 1);
    multiply(plan, &a, 60, others_win);
    assert_contains(lartune_plan_description(plan), "LARTUNE_MAX_MEMORY is \"2G\", which is not");
    setenv("LARTUNE_MAX_MEMORY", "0", 1);
    multiply(plan, &a, 160, others_win);
    assert_contains(lartune_plan_description(plan), "too little memory");
    assert_int_equal(learner_of(plan)->builds, 1);
    unsetenv("LARTUNE_MAX_MEMORY");
    multiply(plan, &a, 250, others_win);
    assert_false(is_plain(learner_of(plan)->holder));
    lartune_plan_destroy(plan);
}

static void damage_each_member(json_t *root, json_t *part, const char *path, const struct csr *a) {
    SCOPED_POOL(pool);
    json_auto_t *wrongs =
        json_pack("[f, f, i, i, I, s, n]", 1e308, 1e-308, -7, 0, (json_int_t)INT64_MAX, "rcm");
    for (void *at = json_object_iter(part); at; at = json_object_iter_next(part, at)) {
        json_auto_t *right = json_incref(json_object_iter_value(at));
        for (size_t i = 0; i < json_array_size(wrongs); i++) {
            json_object_iter_set(part, at, json_array_get(wrongs, i));
            REQUIRE(json_dump_file(root, path, 0) == 0);
            feenableexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO);
            lartune_plan *plan = product_of(a, path_folder(path, &pool));
            multiply(plan, a, 30, others_win);
            fedisableexcept(FE_ALL_EXCEPT);
            assert_multiplies(plan, a, NULL);
            lartune_plan_destroy(plan);
        }
        json_object_iter_set(part, at, right);
    }
}

static void a_damaged_history_costs_only_time(void **state) {
    SCOPED_POOL(pool);
    struct csr a = generated(KIND_STENCIL5, 256, 0, &pool);
    lartune_plan *plan = product_of(&a, *state);
    multiply(plan, &a, 100, others_win);
    lartune_plan_destroy(plan);
    const char *path = only_file(*state, HISTORY_SUFFIX, &pool);
    json_auto_t *root = json_file_read(path);
    json_t *candidate = json_array_get(json_object_get(root, "candidates"), 0);
    REQUIRE(candidate);
    damage_each_member(root, root, path, &a);
    damage_each_member(root, candidate, path, &a);
    damage_each_member(root, json_array_get(json_object_get(root, "lives"), 0), path, &a);
}

static void a_forked_child_keeps_to_its_plan(void **state) {
    SCOPED_POOL(pool);
    struct csr a = grid(&pool);
    lartune_plan *plan = product_of(&a, *state);
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        multiply(plan, &a, 200, others_win);
        bool has_learnt = learner_of(plan)->builds > 1;
        lartune_plan_destroy(plan);
        _exit(has_learnt);
    }
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    assert_int_equal(count_files(*state, ""), 0);
    lartune_plan_destroy(plan);
}

static void apply(lartune_plan *plan, const lartune_options *o, const double *x, double *y,
                  int64_t rows) {
    int64_t stride = o->layout ? rows : COLUMNS;
    REQUIRE(!(o->relaxation ? lartune_relax_f64(plan, LARTUNE_SWEEP_SYMMETRIC, 1, 1, 1, x, y)
              : o->triangle ? lartune_sptrsv_f64(plan, 2, x, y)
              : o->columns  ? lartune_spmm_f64(plan, COLUMNS, 2, x, stride, 0, y, stride)
                            : lartune_spmv_f64(plan, 2, x, 0, y)));
}

/* A copy's arrays are spoilt as soon as it has taken them. Returns its builds. */
static int64_t compare_with_default(const struct csr *given, lartune_options options,
                                    const char *cache, uint64_t seed) {
    SCOPED_POOL(pool);
    struct csr a = *given;
    int64_t length = (int64_t)a.rows * (options.columns ? COLUMNS : 1);
    double *values = pool_copy(&pool, a.values, a.nnz, sizeof *values);
    double *x = take(&pool, 3 * length, sizeof *x), *y = x + length, *expected = y + length;
    for (int64_t i = 0; i < length; i++) x[i] = random_unit(&seed);
    a.values = values;
    lartune_csr view = view_of(&a);
    lartune_plan *plain = NULL, *plan = tuning(&a, cache, options);
    options.size = sizeof options;
    REQUIRE(!lartune_plan_create(&plain, &view, &options));
    offer_rcm(plan, NULL);
    script = latest_wins;
    for (int call = 0; call < 90; call++) {
        bool changes = random_below(&seed, 30) == 0;
        for (int64_t k = 0; changes && k < a.nnz; k++)
            values[k] = csr_value(given, k) * (1 + 0.01 * random_unit(&seed));
        if (changes && !options.values)
            REQUIRE(!lartune_plan_update(plan, &view) && !lartune_plan_update(plain, &view));
        if (!options.values && !options.lends_arrays) memset(values, -1, a.nnz * sizeof *values);
        apply(plain, &options, x, expected, a.rows);
        watched = plan;
        apply(plan, &options, x, y, a.rows);
        watched = NULL;
        for (int64_t i = 0; i < length; i++) assert_near(y[i], expected[i], 1e-9);
    }
    int64_t builds = learner_of(plan)->builds;
    lartune_plan_destroy(plan);
    lartune_plan_destroy(plain);
    return builds;
}

static void every_operation_is_right_through_its_trials_and_updates(void **state) {
    static const lartune_options uses[] = {
        {.lends_arrays = 1},
        {.values = LARTUNE_VALUES_LIVE},
        {.transposed = 1},
        {.columns = COLUMNS},
        {.columns = COLUMNS, .layout = LARTUNE_COLUMN_MAJOR, .transposed = 1},
        {.triangle = LARTUNE_TRIANGLE_LOWER},
        {.triangle = LARTUNE_TRIANGLE_UPPER, .transposed = 1},
        {.triangle = LARTUNE_TRIANGLE_BOTH},
        {.relaxation = LARTUNE_RELAX_BLOCKS, .lends_arrays = 1},
        {.relaxation = LARTUNE_RELAX_INODES, .block_size = 5}};
    static const struct sweep_case cases[] = {
        {"grid", 600, 1, {1, 30}, .is_constant = true},
        {"untidy nodes", 200, 3, {1, 9}, .strays = 1, .is_untidy = true}};
    for (int use = 0; use < COUNT_OF(uses); use++) {
        int64_t challengers = 0;
        for (int run = 0; run < 2 * COUNT_OF(cases); run++) {
            SCOPED_POOL(pool);
            struct csr a = sweep_matrix(&cases[run / 2], LARTUNE_F64, &pool);
            lartune_options options = uses[use];
            options.threads = 1;
            options.expected_calls = 1000000;
            challengers += compare_with_default(&a, options, *state, use + run) - 1;
        }
        if (challengers == 0) fail_msg("use %d had no trial", use);
    }
}

static void bad_input_is_refused_and_changes_nothing(void **state) {
    SCOPED_POOL(pool);
    struct csr a = drawn("2. 14", &pool), singular = drawn("2. 10", &pool);
    lartune_csr view = view_of(&singular);
    static const struct {
        const char *cause;
        lartune_options options;
    } refusals[] = {{"require_tuned", {.require_tuned = 1}},
                    {"cannot be permuted", {.vectors = LARTUNE_VECTORS_PERMUTED}},
                    {"only for a CPU", {.target = LARTUNE_TARGET_CUDA}},
                    {"expected_calls is negative", {.expected_calls = -1}},
                    {"diagonal", {.triangle = LARTUNE_TRIANGLE_LOWER}},
                    {"diagonal", {.relaxation = LARTUNE_RELAX_BLOCKS}}};
    for (int i = 0; i < COUNT_OF(refusals); i++) {
        lartune_plan *plan = NULL;
        lartune_options options = refusals[i].options;
        options.size = sizeof options;
        options.tunes_on_use = 1;
        assert_refused(lartune_plan_create(&plan, &view, &options), LARTUNE_INVALID_INPUT,
                       refusals[i].cause);
    }
    lartune_plan *plan = tuning(&a, *state, (lartune_options){.relaxation = LARTUNE_RELAX_BLOCKS});
    assert_refused(lartune_plan_update(plan, &view), LARTUNE_INVALID_INPUT, "diagonal");
    for (int i = 0; i < 100; i++) {
        double x[2];
        REQUIRE(!lartune_relax_f64(plan, LARTUNE_SWEEP_FORWARD, 1, 1, 1, (double[]){2, 9}, x));
        assert_near(x[1], 2, 1e-15);
    }
    lartune_plan_destroy(plan);
    assert_contains(lartune_last_error(), "diagonal");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_forked_child_keeps_to_its_plan),
        IN_FOLDER(the_next_run_starts_with_the_winner),
        IN_FOLDER(losers_are_not_tried_for_ever),
        IN_FOLDER(a_stored_winner_that_has_become_slow_is_replaced),
        IN_FOLDER(an_ordering_is_stored_and_mended),
        IN_FOLDER(a_computed_ordering_may_differ_from_the_stored_one),
        IN_FOLDER(a_saved_manifest_serves_an_ordinary_plan),
        IN_FOLDER(a_followed_manifest_is_saved_with_its_permutation),
        IN_FOLDER(nothing_is_written_unasked),
        IN_FOLDER(without_memory_the_default_stays),
        IN_FOLDER(a_damaged_history_costs_only_time),
        IN_FOLDER(every_operation_is_right_through_its_trials_and_updates),
        IN_FOLDER(bad_input_is_refused_and_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
