/* Which of SpMV's candidates are timed, on a clock that the test sets. */
#include "tests/support/fake_clock.h"

#include "tests/support/support.h"

static bool predict_against_reordering(const struct tuning *t, struct candidate *c) {
    (void)t;
    c->predicted = (c->reordered->old_index ? 10 : 1) * (has_kernel(c, "sliced") ? 1 : 2);
    c->predicted_load = 0;
    return true;
}

static double faster_if_reordered(const struct candidate *c) {
    return c->reordered->old_index ? 0.5 : 1;
}

static void an_underrated_ordering_is_still_timed(void **state) {
    (void)state;
    SCOPED_POOL(pool);
    struct csr a = generated(KIND_MESH2D, 200, 1, &pool);
    struct predictor predictor = {.id = "against", .predict = predict_against_reordering};
    struct tune_request request = {.machine = {.threads = 1,
                                               .line_bytes = 64,
                                               .l1_bytes = 32 << 10,
                                               .l2_bytes = 1 << 20,
                                               .l3_bytes = 32 << 20},
                                   .orderings = ordering_bit("none") | ordering_bit("rcm")};
    struct plan_entry plan =
        tune_on_fake_clock(&a, request, LARTUNE_VALUES_COPY, &predictor, faster_if_reordered, NULL);
    assert_string_equal(plan.choices[0].ordering, "rcm");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_underrated_ordering_is_still_timed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
