/* The edges of the relay's layout. test_kernels.c has the guarantees that all kernels share. */
#include <math.h>

#include "spmv/operation.h"
#include "spmv/relay/relay.h"
#include "tests/support/cases.h"
#include "tests/support/trials.h"

#include "tests/support/support.h"

enum { ROWS = 2500, COLS = 90000, LONGEST = 80 };

/* Nodes of 1 to 7 rows with the same columns, of which some differ in only the last. The columns
 * are close together in alternate stretches of rows, and anywhere in the others. */
static struct csr mixed_nodes(lartune_value_type type, struct pool *pool) {
    uint64_t seed = 7;
    int64_t *offsets = take(pool, ROWS + 1, sizeof *offsets), k = 0;
    int32_t *indices = take(pool, (size_t)ROWS * LONGEST, sizeof *indices);
    void *values = take(pool, (size_t)ROWS * LONGEST, value_size(type));
    for (int64_t row = 0, left = 0, length = 0; row < ROWS; offsets[++row] = k, left--) {
        bool is_first = left == 0, is_near = row / 500 % 2 == 0;
        if (is_first) left = 1 + random_below(&seed, 7);
        if (is_first) length = random_below(&seed, LONGEST);
        for (int64_t j = 0; j < length; j++, k++) {
            bool is_drawn = is_first || (j == length - 1 && row % 11 == 0);
            int64_t drawn = is_near ? row + random_below(&seed, 200) : random_below(&seed, COLS);
            indices[k] = is_drawn ? (int32_t)drawn : indices[k - length];
            value_set(values, type, k, random_unit(&seed) - 0.5);
        }
    }
    return (struct csr){ROWS, COLS, k, offsets, indices, values, type};
}

static const struct relay_state *built(const struct csr *a, struct kernel_setup setup,
                                       struct pool *pool) {
    const struct relay_state *s = kernel_relay.build(a, &setup, pool);
    REQUIRE(s);
    return s;
}

static void assert_right(const struct relay_state *s, const struct csr *a, bool poisoned) {
    SCOPED_POOL(pool);
    struct trial t = new_trial(a, -2.5, poisoned ? 0 : 0.75, poisoned, &pool);
    kernel_relay.apply(s, &(struct operands){.alpha = t.alpha, .beta = t.beta, .x = t.x, .y = t.y});
    assert_rows_right(a, &t, t.y, NULL, "relay");
}

static void nodes_in_near_and_far_windows(void **state) {
    (void)state;
    for (lartune_value_type type = LARTUNE_F64; type <= LAST_TYPE; type++) {
        SCOPED_POOL(pool);
        struct csr a = mixed_nodes(type, &pool);
        for (enum isa isa = FIRST_ISA; isa <= LAST_ISA; isa++) {
            for (int trial = 0; trial < 4; trial++) {
                struct kernel_setup setup = {
                    .threads = 3, isa, .live = trial % 2, .parameters = {trial < 2 ? 0 : 1024}};
                const struct relay_state *s = built(&a, setup, &pool);
                int64_t near = 0, places = s->windows[s->window_count].first_place;
                for (int64_t i = 0; i < s->window_count; i++) near += relay_is_near(s->windows + i);
                assert_in_range(near, s->window_count / 4, 3 * s->window_count / 4);
                assert_true(setup.live ? places < 3 * a.nnz / 4 : places == a.nnz);
                assert_right(s, &a, false);
                assert_right(s, &a, true);
            }
        }
    }
}

/* A run's first vector and its second overlap, where an infinite value must count once. */
static void live_values_may_become_infinite(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = mixed_nodes(LARTUNE_F64, &pool);
    const struct relay_state *s =
        built(&a, (struct kernel_setup){.threads = 2, LAST_ISA, .live = true}, &pool);
    for (int64_t k = 0; k < a.nnz; k += 97) ((double *)a.values)[k] = INFINITY;
    assert_right(s, &a, false);
}

static void a_window_is_near_while_its_places_fit_16_bits(void **state) {
    (void)state;
    for (int32_t apart = UINT16_MAX; apart <= UINT16_MAX + 1; apart++) {
        SCOPED_POOL(pool);
        struct csr a = {
            1,          COLS, 2, (int64_t[]){0, 2}, (int32_t[]){5 + apart, 5}, (double[]){2, 3},
            LARTUNE_F64};
        const struct relay_state *s =
            built(&a, (struct kernel_setup){.threads = 1, LAST_ISA, .parameters = {32768}}, &pool);
        assert_int_equal(relay_is_near(s->windows), apart == UINT16_MAX);
        assert_right(s, &a, false);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_in_near_and_far_windows),
        cmocka_unit_test(live_values_may_become_infinite),
        cmocka_unit_test(a_window_is_near_while_its_places_fit_16_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
