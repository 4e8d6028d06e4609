#include <omp.h>
#include <string.h>

#include "core/random.h"
#include "features/rd/reuse.h"
#include "matrix/permute.h"
#include "matrix/triplets.h"
#include "reorder/pgorder.h"
#include "reorder/pgorder_score.h"

#include "tests/support/support.h"

static const struct ordering_use for_vector = {LARTUNE_TARGET_CPU, 1},
                                 for_spmm = {LARTUNE_TARGET_CPU, 32},
                                 for_gpu = {LARTUNE_TARGET_CUDA, 1};

static const int32_t *ordered_for(struct ordering_use use, const char *name, const struct csr *a,
                                  struct pool *pool) {
    const int32_t *order = NULL;
    REQUIRE(ordering_compute_for(ordering_find(name), a, use, pool, &order) && order);
    REQUIRE(permutation_invert(order, a->rows, pool));
    REQUIRE(permutation_invert(column_order(a, order), a->cols, pool));
    return order;
}

static const int32_t *ordered(const char *name, const struct csr *a, struct pool *pool) {
    return ordered_for(for_spmm, name, a, pool);
}

static void check_ordering(struct ordering_use use, const char *name, const struct csr *a) {
    SCOPED_POOL(pool);
    omp_set_num_threads(1);
    const int32_t *serial = ordered_for(use, name, a, &pool);
    omp_set_num_threads(5);
    assert_memory_equal(serial, ordered_for(use, name, a, &pool),
                        permutation_length(a->rows, a->cols) * sizeof *serial);
}

static void check_every_ordering(const struct csr *a) {
    for (int i = 0; i < ordering_count; i++)
        if (i != ORDERING_NONE_INDEX) check_ordering(for_spmm, orderings[i]->name, a);
    check_ordering(for_vector, "pgorder", a);
    check_ordering(for_gpu, "pgorder", a);
}

static void orderings_are_bijections_whatever_the_threads(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    const char *const pictures[] = {".",           "1",           "... ... ...",
                                    "1.. .1. ..1", "111 111 111", ".11 ... ...",
                                    "11. .11",     "1. .. 11",    "..."};
    check_every_ordering(&(struct csr){0, 0, 0, (int64_t[]){0}, (int32_t[]){0}, NULL, LARTUNE_F64});
    for (int i = 0; i < COUNT_OF(pictures); i++) {
        struct csr a = drawn(pictures[i], &pool);
        check_every_ordering(&a);
    }
    for (enum matrix_kind kind = 0; kind < KIND_COUNT; kind++) {
        struct csr a = generated(kind, 5000, 0.5, &pool);
        check_every_ordering(&a);
    }
}

static void degree_grouping_puts_hubs_first_and_keeps_the_rest_in_order(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    /* The degrees, in and out, are 2, 0, 8, 3 and 3. */
    struct csr a = drawn("..1.. ..... 1.111 ..1.1 ..1..", &pool);
    assert_memory_equal(ordered("degree", &a, &pool), ((int32_t[]){2, 0, 3, 4, 1}),
                        5 * sizeof(int32_t));
    struct csr hubs = generated(KIND_RMAT, 5000, 1, &pool),
               mesh = generated(KIND_MESH3D, 5000, 1, &pool);
    assert_true(ordering_find("degree")->suits(&hubs, 1));
    assert_false(ordering_find("degree")->suits(&mesh, 1));
}

static void rcm_unscrambles_a_path(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    /* 3 - 0 - 4 - 1 - 2, with some links stored one way only. */
    struct csr a = drawn("...11 ..1.. ..... 1.... .1...", &pool);
    assert_memory_equal(ordered("rcm", &a, &pool), ((int32_t[]){3, 0, 4, 1, 2}),
                        5 * sizeof(int32_t));
}

static bool has_entry(const struct csr *a, int32_t row, int32_t col) {
    for (int64_t k = a->offsets[row]; k < a->offsets[row + 1]; k++)
        if (a->indices[k] == col) return true;
    return false;
}

/* The papers' S, summed over order[first..last). */
static int score(const struct csr *a, int32_t v, const int32_t *order, int64_t first, int64_t last,
                 bool neighbours) {
    int sum = 0;
    for (const int32_t *u = order + first; u < order + last; u++) {
        for (int64_t k = a->offsets[v]; k < a->offsets[v + 1]; k++)
            sum += has_entry(a, *u, a->indices[k]);
        if (neighbours) sum += has_entry(a, *u, v) + has_entry(a, v, *u);
    }
    return sum;
}

static void assert_greedy(const struct csr *a, const int32_t *order, int32_t count,
                          bool neighbours) {
    for (int32_t i = 1; i < count; i++) {
        int taken = score(a, order[i], order, max64(i - 5, 0), i, neighbours);
        for (int32_t later = i + 1; later < count; later++)
            assert_true(score(a, order[later], order, max64(i - 5, 0), i, neighbours) <= taken);
    }
}

static void gorder_always_takes_a_best_row(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = generated(KIND_COMMUNITY, 200, 1, &pool);
    assert_greedy(&a, ordered("gorder", &a, &pool), a.rows, true);
}

/* The first phase's key for row v against order[first..last), in a matrix with no hubs. */
static int64_t batch_key(const struct graph *graph, int32_t v, const int32_t *order, int32_t first,
                         int32_t last) {
    const struct csr *a = &graph->out;
    int64_t weights = 0;
    for (int32_t i = first; i < last; i++)
        weights += has_entry(a, order[i], v) ? OWN_COLUMN_BONUS : 0;
    for (int64_t k = a->offsets[v]; k < a->offsets[v + 1]; k++) {
        int32_t in_batch = 0;
        for (int32_t i = first; i < last; i++) in_batch += has_entry(a, order[i], a->indices[k]);
        weights += column_weight(in_batch, csr_row_length(&graph->in, a->indices[k]), INT32_MAX);
    }
    return row_key(row_score(weights, csr_row_length(a, v)), v);
}

static void pgorder_takes_the_best_batch(void **state) {
    (void)state;
    enum { BATCH = 256 };
    SCOPED_POOL(pool);
    struct graph graph = {.out = generated(KIND_MESH3D, 1000, 1, &pool)};
    int32_t n = graph.out.rows, *order = take(&pool, n, sizeof *order);
    REQUIRE(csr_transpose_pattern(&graph.out, &pool, &graph.in) &&
            pgorder_form_batches(&graph, BATCH, NULL, order));
    /* The second batch is the best of all the rest, from the best down. */
    int64_t weakest = 0;
    for (int32_t i = BATCH; i < n; i++) {
        int64_t key = batch_key(&graph, order[i], order, 0, BATCH);
        assert_true(key > weakest);
        if (i < 2 * BATCH) weakest = key;
    }
}

static void pgorder_takes_the_best_rows_within_a_batch(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct graph graph = {.out = generated(KIND_MESH3D, 343, 1, &pool)};
    int32_t n = graph.out.rows, *order = take(&pool, n, sizeof *order);
    REQUIRE(csr_transpose_pattern(&graph.out, &pool, &graph.in));
    for (int32_t batch = SMALL_BATCH; batch <= 2 * SMALL_BATCH; batch *= 2) {
        REQUIRE(pgorder_form_batches(&graph, batch, NULL, order));
        const int32_t *place = permutation_invert(order, n, &pool);
        REQUIRE(place && pgorder_refine_batches(&graph, batch, order, n));
        for (int32_t i = 0; i < n; i++) assert_int_equal(place[order[i]] / batch, i / batch);
        for (int32_t first = 0; first < n; first += batch)
            assert_greedy(&graph.out, order + first, (int32_t)min64(batch, n - first), false);
    }
}

static bool pgorder_is_rcm(struct ordering_use use, enum matrix_kind kind) {
    SCOPED_POOL(pool);
    struct csr a = generated(kind, 8000, 1, &pool);
    return !memcmp(ordered_for(use, "pgorder", &a, &pool), ordered("rcm", &a, &pool),
                   a.rows * sizeof(int32_t));
}

static void pgorder_keeps_a_meshs_levels_while_they_fit_a_cpus_cache(void **state) {
    (void)state;
    assert_true(pgorder_is_rcm(for_vector, KIND_MESH2D));
    assert_true(pgorder_is_rcm(for_vector, KIND_MESH3D));
    assert_true(pgorder_is_rcm((struct ordering_use){LARTUNE_TARGET_CPU, 8}, KIND_MESH2D));
    assert_false(pgorder_is_rcm(for_vector, KIND_RMAT));
    assert_false(pgorder_is_rcm(for_spmm, KIND_MESH3D));
    assert_false(pgorder_is_rcm(for_gpu, KIND_MESH3D));
}

/* The entries whose column none of the last `window` rows has. */
static int64_t cold_entries(const struct csr *a, const char *name, int32_t window) {
    SCOPED_POOL(pool);
    const int32_t *order = ordered(name, a, &pool);
    int32_t *warm_until = pool_take_zeroed(&pool, a->cols, sizeof *warm_until);
    int64_t cold = 0;
    REQUIRE(warm_until);
    for (int32_t i = 0; i < a->rows; i++)
        for (int64_t k = a->offsets[order[i]]; k < a->offsets[order[i] + 1]; k++) {
            cold += warm_until[a->indices[k]] <= i;
            warm_until[a->indices[k]] = i + 1 + window;
        }
    return cold;
}

static void pgorder_reuses_rows_of_x_sooner_than_rcm(void **state) {
    (void)state;
    const enum matrix_kind kinds[] = {KIND_COMMUNITY, KIND_MESH3D};
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        SCOPED_POOL(pool);
        struct csr a = generated(kinds[i], 20000, 0.2, &pool);
        assert_in_range(cold_entries(&a, "pgorder", 100), 0, cold_entries(&a, "rcm", 100) * 9 / 10);
    }
}

/* The share of reuses that would miss a 32 KiB cache. */
static double misses(const struct csr *a) {
    const struct reuse_bins bins = {3, {512, 512, 512, 512, 512, 512, 512, 512, 512}};
    double shares[REUSE_BINS];
    REQUIRE(reuse_exact(a, &bins, shares));
    return shares[REUSE_BINS - 1];
}

/* Degree grouping is for graphs with hubs. */
static void assert_restored(const struct csr *a) {
    SCOPED_POOL(pool);
    struct csr permuted;
    assert_true(misses(a) > 0.7);
    for (int i = 0; i < ordering_count; i++) {
        if (i == ORDERING_NONE_INDEX || orderings[i] == ordering_find("degree")) continue;
        REQUIRE(csr_permute(a, ordered(orderings[i]->name, a, &pool), &pool, &permuted));
        assert_near(misses(&permuted), 0, 0.05);
    }
}

static void orderings_restore_a_scattered_mesh_and_a_rectangular_part_of_it(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = generated(KIND_MESH2D, 60000, 1, &pool);
    assert_restored(&a);
    a.rows = 50000;
    a.nnz = a.offsets[a.rows];
    assert_restored(&a);
}

/* Vertex v is in group v % GROUPS, and links to a few of its group, to one of any, and to a hub. */
static void community_gathers_planted_groups_despite_a_hub(void **state) {
    (void)state;
    enum { GROUPS = 100, SIZE = 90, N = GROUPS * SIZE, INNER = 8 };
    SCOPED_POOL(pool);
    uint64_t seed = 1;
    struct triplets links = triplets_new(N, N, N * (INNER + 2L), &pool);
    struct csr a;
    REQUIRE(links.entries);
    for (int32_t v = 0; v < N; v++) {
        for (int link = 0; link < INNER; link++)
            triplets_add(&links, v, random_below(&seed, SIZE) * GROUPS + v % GROUPS, 1);
        triplets_add(&links, v, random_below(&seed, N), 1);
        triplets_add(&links, v, 0, 1);
    }
    REQUIRE(csr_from_triplets(&links, &pool, &a));
    const int32_t *order = ordered("community", &a, &pool);
    int near_their_own = 0;
    for (int32_t i = 0; i + SIZE / 3 < N; i++)
        near_their_own += order[i] % GROUPS == order[i + SIZE / 3] % GROUPS;
    /* Perfect groups would give two thirds, and chance one in a hundred. */
    assert_in_range(near_their_own, N / 2, N);
    assert_false(ordering_find("community")->suits(&a, 1));
    assert_true(ordering_find("community")->suits(&a, 8));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(orderings_are_bijections_whatever_the_threads),
        cmocka_unit_test(degree_grouping_puts_hubs_first_and_keeps_the_rest_in_order),
        cmocka_unit_test(community_gathers_planted_groups_despite_a_hub),
        cmocka_unit_test(rcm_unscrambles_a_path),
        cmocka_unit_test(gorder_always_takes_a_best_row),
        cmocka_unit_test(pgorder_takes_the_best_batch),
        cmocka_unit_test(pgorder_takes_the_best_rows_within_a_batch),
        cmocka_unit_test(pgorder_keeps_a_meshs_levels_while_they_fit_a_cpus_cache),
        cmocka_unit_test(pgorder_reuses_rows_of_x_sooner_than_rcm),
        cmocka_unit_test(orderings_restore_a_scattered_mesh_and_a_rectangular_part_of_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
