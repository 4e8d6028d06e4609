#include "core/isa.h"
#include "kernel/shuffle/shuffle.h"

#include "tests/support/support.h"

/* y starts one element past a line. Small integers make each result exact. */
static void check_shuffle(const int32_t *source, int32_t n, lartune_value_type type,
                          const struct kernel_setup *setup, bool is_binned) {
    SCOPED_POOL(pool);
    struct shuffle shuffle;
    REQUIRE(shuffle_build(source, n, type, setup, &pool, &shuffle) &&
            shuffles_share_scratch(&shuffle, &(struct shuffle){0}, type, &pool));
    assert_int_equal(shuffle.send != NULL, is_binned);
    size_t size = value_size(type);
    char *x = take(&pool, n, size), *y = (char *)take(&pool, n + 1L, size) + size;
    for (int32_t i = 0; i < n; i++) {
        value_set(x, type, i, i);
        value_set(y, type, i, NAN);
    }
    shuffle_apply(&shuffle, &(struct operands){.alpha = 2, .beta = 0, .x = x, .y = y});
    shuffle_apply(&shuffle, &(struct operands){.alpha = -1, .beta = 2, .x = x, .y = y});
    int32_t wrong = 0;
    for (int32_t i = 0; i < n; i++) wrong += value_get(y, type, i) != 3.0 * source[i];
    assert_int_equal(wrong, 0);
}

static void every_size_of_vector_is_permuted(void **state) {
    (void)state;
    const struct {
        int32_t n;
        lartune_value_type type;
        int threads;
        bool is_binned;
    } cases[] = {{1, LARTUNE_F64, 2, false},     {20011, LARTUNE_F32, 3, false},
                 {100003, LARTUNE_F64, 1, true}, {100003, LARTUNE_F64, 16, true},
                 {200003, LARTUNE_F32, 3, true}, {530001, LARTUNE_F64, 2, true}};
    struct machine machine;
    REQUIRE(machine_describe(&machine));
    for (int c = 0; c < COUNT_OF(cases); c++) {
        SCOPED_POOL(pool);
        int32_t n = cases[c].n, *source = random_permutation(n, c, &pool);
        struct kernel_setup setup = {.threads = cases[c].threads, .isa = machine.isa};
        check_shuffle(source, n, cases[c].type, &setup, cases[c].is_binned);
        /* A reversal leaves most tiles empty. */
        for (int32_t i = 0; i < n; i++) source[i] = n - 1 - i;
        setup.isa = ISA_PORTABLE;
        check_shuffle(source, n, cases[c].type, &setup, cases[c].is_binned);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_size_of_vector_is_permuted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
