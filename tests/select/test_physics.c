/* Prices, demands, their factors' fit, and choices in doubt, on made-up machines. */
#include <math.h>

#include "features/rd/jumps.h"
#include "features/rd/reuse.h"
#include "manifest/json.h"
#include "select/model/doubt.h"
#include "select/spmv/physics.h"
#include "select/train/factors.h"
#include "spmv/operation.h"

#include "tests/support/support.h"

enum { MIB = 1 << 20 };

/* Up to 1 MiB a line streams in 1 ns, and beyond in 4. Eight threads have twice one's bandwidth. */
static struct machine measured_machine(void) {
    struct machine m = {.name = "made up",
                        .threads = 8,
                        .line_bytes = 64,
                        .l1_bytes = 32 << 10,
                        .l2_bytes = MIB,
                        .l3_bytes = 8L * MIB,
                        .tlb_bytes = MIB,
                        .alone = {1, 0.5, .team_ns = 100},
                        .together = {8, 1, .team_ns = 3000}};
    for (int i = 0; i < OCTAVES; i++) {
        bool is_far = octave_bytes(i) > MIB;
        m.alone.line_ns[READ_STREAMED][i] = is_far ? 4 : 1;
        m.together.line_ns[READ_STREAMED][i] = octave_bytes(i) > 8.0 * MIB ? 16 : 1;
        m.alone.line_ns[READ_GATHERED][i] = m.together.line_ns[READ_GATHERED][i] = is_far ? 11 : 1;
        m.alone.line_ns[READ_CHASED][i] = m.together.line_ns[READ_CHASED][i] = is_far ? 102 : 2;
    }
    return m;
}

static double line_price(const struct machine *m, int workers, double bytes) {
    struct prices p = prices_for(m, workers);
    return LINE_BYTES * price_of_byte(&p, bytes);
}

static void threads_add_their_own_caches_but_share_a_bandwidth(void **state) {
    (void)state;
    const struct machine m = measured_machine();
    assert_near(line_price(&m, 1, 64.0 * MIB), 4, 1e-12);
    assert_near(line_price(&m, 2, 64.0 * MIB), 2, 1e-12);
    assert_near(line_price(&m, 4, 64.0 * MIB), 2, 1e-12);
    assert_near(line_price(&m, 8, 64.0 * MIB), 2, 1e-12);
    assert_near(line_price(&m, 32, 64.0 * MIB), 1, 1e-12);
    assert_near(line_price(&m, 4, 4.0 * MIB), 0.25, 1e-12);
    assert_near(prices_for(&m, 1).team, 0, 0);
    assert_near(prices_for(&m, 2).team, 1000, 1e-9);
    assert_near(prices_for(&m, 8).entry, 1.0 / 8, 1e-12);
}

static void usual_rates_follow_the_described_caches(void **state) {
    (void)state;
    struct machine small = {.l1_bytes = 32 << 10, .l2_bytes = MIB / 2, .l3_bytes = 4L * MIB};
    struct machine large = {.l1_bytes = 128 << 10, .l2_bytes = 2L * MIB, .l3_bytes = 16L * MIB};
    for (int i = 0; i + 2 < OCTAVES; i++)
        assert_near(line_price(&small, 1, octave_bytes(i)),
                    line_price(&large, 1, octave_bytes(i + 2)), 1e-9);
    assert_true(line_price(&small, 1, MIB) > 2 * line_price(&large, 1, MIB));
}

static void rare_misses_are_waited_for_and_frequent_ones_overlap(void **state) {
    (void)state;
    const struct machine m = measured_machine();
    const struct prices p = prices_for(&m, 1);
    struct reads reads = {.strided[12] = 0.5, .random = {[3] = 0.1, [12] = 1e-5}};
    struct read_prices rare = price_reads(&p, &reads);
    assert_near(rare.strided, 0.5 * 3, 1e-12);
    assert_near(rare.gathered, 1e-5 * 10, 1e-12);
    assert_near(rare.isolated / rare.chased, 1, 1e-3);
    reads.random[12] = 0.4;
    assert_near(price_reads(&p, &reads).chased, 40, 1e-9);
    assert_near(price_reads(&p, &reads).isolated, 100.0 / 64, 1e-6);
}

static void rates_are_stored_and_checked_and_may_be_absent(void **state) {
    (void)state;
    struct machine m = measured_machine(), read;
    json_auto_t *with = machine_and_rates_to_json(&m), *without = machine_to_json(&m);
    REQUIRE(machine_from_json(with, &read));
    assert_memory_equal(read.together.line_ns, m.together.line_ns, sizeof m.together.line_ns);
    REQUIRE(machine_from_json(without, &read));
    assert_int_equal(read.alone.threads, 0);
    json_t *rates = json_object_get(with, "rates");
    json_array_set_new(json_object_get(json_array_get(rates, 1), "chased_ns"), 3, json_real(0));
    assert_false(machine_from_json(with, &read));
    assert_contains(error_message(), "chased_ns must be above 0");
    json_array_remove(rates, 1);
    assert_false(machine_from_json(with, &read));
    assert_contains(error_message(), "a list of two");
}

static struct reads reads_of(const struct csr *a) {
    struct reads reads;
    const struct machine m = measured_machine();
    const struct reuse_bins bins = reuse_bins_for(&m, a->type);
    REQUIRE(reuse_sampled_with_reads(a, &bins, (double[REUSE_BINS]){0}, &reads));
    return reads;
}

/* Both have an x of 1.6 MB, which the grid reads by streams. */
static void only_a_scattered_matrix_reads_at_random(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr grid = generated(KIND_STENCIL7, 200000, 0, &pool);
    struct csr scattered = generated(KIND_STENCIL7, 200000, 1, &pool);
    struct reads regular = reads_of(&grid), random = reads_of(&scattered);
    assert_true(reads_missing(&regular, 32 << 10) < 0.001);
    /* Two lines in every eight rows come back after a plane, whose rows each add three of x. */
    assert_near(regular.strided[octave_of(58 * 58 * (7 * 12 + 3 * 8))], 2.0 / (8 * 7), 0.002);
    struct reads guessed = reads_from_jumps(&scattered, 32768);
    for (int64_t cache = 256 << 10; cache <= MIB; cache *= 2) {
        assert_true(reads_missing(&random, cache) > 0.3);
        assert_near(reads_missing(&guessed, cache), reads_missing(&random, cache), 0.15);
    }
    guessed = reads_from_jumps(&grid, 32768);
    assert_near(reads_missing(&guessed, 32 << 10), 0, 0.001);
}

static const char *faster_of(const struct machine *m, struct spmv_shape shape) {
    struct spmv_factors factors;
    REQUIRE(spmv_factors_shipped(&factors));
    const struct registry *registry = spmv_registry(LARTUNE_TARGET_CPU);
    struct spmv_job job = spmv_job_of(&shape, m);
    struct kernel_estimate rows = {.moved_bytes = 13 * shape.nnz, .indexed = shape.nnz},
                           phases = {.moved_bytes = 28 * shape.nnz,
                                     .indexed = shape.nnz,
                                     .pieces = shape.nnz};
    return demand_seconds(
               spmv_demand(&job, &rows, factors.kernels[kernel_find(registry, "sliced")])) <
                   demand_seconds(spmv_demand(&job, &phases,
                                              factors.kernels[kernel_find(registry, "twophase")]))
               ? "sliced"
               : "twophase";
}

static void the_choice_follows_the_pattern_of_the_misses_and_their_price(void **state) {
    (void)state;
    struct machine m = measured_machine();
    m.threads = 1;
    struct spmv_shape regular = {4e6, 4e6, 4e7, 8, .reads.strided[11] = 0.1};
    struct spmv_shape scattered = {4e6, 4e6, 4e7, 8, .reads.random[11] = 0.9};
    assert_string_equal(faster_of(&m, regular), "sliced");
    assert_string_equal(faster_of(&m, scattered), "twophase");
    for (int i = 0; i < OCTAVES; i++)
        m.alone.line_ns[READ_GATHERED][i] = m.alone.line_ns[READ_CHASED][i] = 1;
    assert_string_equal(faster_of(&m, scattered), "sliced");
}

static void lines_of_x_cost_more_once_it_leaves_the_cache(void **state) {
    (void)state;
    struct machine m = measured_machine();
    m.threads = 1;
    double factors[MAX_TERMS];
    for (int i = 0; i < spmv_terms.count; i++) factors[i] = 1;
    for (int is_far = 0; is_far < 2; is_far++) {
        struct spmv_shape shape = {.rows = 1e4, .cols = is_far ? 4e6 : 1e4, .value_bytes = 8};
        struct spmv_job job = spmv_job_of(&shape, &m);
        struct demand d = spmv_demand(&job, &(struct kernel_estimate){.x_lines = 1000}, factors);
        assert_near(d.ns[RESOURCE_WAIT], is_far * 1000 * (11 - 1), 1e-6);
    }
}

static void a_fit_finds_each_models_factors_through_drift_and_outliers(void **state) {
    (void)state;
    enum { COUNT = 600, MODELS = 3, TERMS = 3 };
    static const struct term list[TERMS] = {
        {"a", RESOURCE_CORE, 1}, {"b", RESOURCE_STREAM, 1}, {"c", RESOURCE_WAIT, 1}};
    const struct terms terms = {list, TERMS};
    const double truth[MODELS][TERMS] = {{2, 1, 0}, {0.5, 1.5, 1}, {1, 1, 1}};
    SCOPED_POOL(pool);
    struct timed_work *timed = take(&pool, COUNT, sizeof *timed);
    double found[MODELS][MAX_TERMS], errors[COUNT];
    uint64_t seed = 1;
    for (int i = 0; i < COUNT; i++) { /* the last model is never timed, so it keeps the usual */
        struct timed_work *t = &timed[i];
        *t = (struct timed_work){.trial = i / 10, .model = i % 2, .weight = 1};
        for (int term = 0; term < TERMS; term++) t->work[term] = random_log_uniform(&seed, 1, 100);
        t->seconds = demand_seconds(demand_of(terms, truth[t->model], t->work)) *
                     (t->trial % 2 ? 1.4 : 1 / 1.4) * (i == 5 ? 20 : 1);
    }
    factors_fit(&(struct factor_fit){terms, FORGIVEN_DRIFT, MODELS, found}, timed, COUNT, errors);
    for (int model = 0; model < MODELS; model++)
        for (int term = 0; term < TERMS; term++)
            assert_near(found[model][term], truth[model][term], 0.08);
    assert_near(errors[5], 0.9 * log(20), 0.05);
    assert_near(errors[15], 0, 0.05);
}

/* The first is predicted best, but all of it is waiting. The last has a bit of everything. */
static void doubt_prefers_the_plan_that_cannot_lose_much(void **state) {
    (void)state;
    const struct demand demands[] = {{{[RESOURCE_WAIT] = 100}},
                                     {{[RESOURCE_STREAM] = 105}},
                                     {{[RESOURCE_STREAM] = 55, [RESOURCE_WAIT] = 55}}};
    double risks[COUNT_OF(demands)];
    doubt_weigh_risks(0, demands, COUNT_OF(demands), risks);
    assert_true(risks[0] == 0 && risks[1] == 0 && risks[2] == 0);
    doubt_weigh_risks(1, demands, COUNT_OF(demands), risks);
    assert_near(1.00 * (1 + risks[0]), 200.0 / 105, 1e-12);
    assert_near(1.05 * (1 + risks[1]), 210.0 / 100, 1e-12);
    assert_near(1.10 * (1 + risks[2]), 165.0 / 100, 1e-12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_add_their_own_caches_but_share_a_bandwidth),
        cmocka_unit_test(usual_rates_follow_the_described_caches),
        cmocka_unit_test(rare_misses_are_waited_for_and_frequent_ones_overlap),
        cmocka_unit_test(rates_are_stored_and_checked_and_may_be_absent),
        cmocka_unit_test(only_a_scattered_matrix_reads_at_random),
        cmocka_unit_test(the_choice_follows_the_pattern_of_the_misses_and_their_price),
        cmocka_unit_test(lines_of_x_cost_more_once_it_leaves_the_cache),
        cmocka_unit_test(a_fit_finds_each_models_factors_through_drift_and_outliers),
        cmocka_unit_test(doubt_prefers_the_plan_that_cannot_lose_much),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
