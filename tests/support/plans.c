#include "tests/support/plans.h"

#include "tests/support/support.h"

lartune_plan *plan_of(const struct csr *a, lartune_options options) {
    lartune_csr view = view_of(a);
    lartune_plan *plan = NULL;
    REQUIRE(lartune_plan_create(&plan, &view, &options) == LARTUNE_OK);
    return plan;
}

void assert_no_plan(struct csr a, lartune_options options, const char *cause) {
    lartune_csr view = view_of(&a);
    lartune_plan *plan = NULL;
    assert_refused(lartune_plan_create(&plan, &view, &options), LARTUNE_INVALID_INPUT, cause);
    assert_true(plan == NULL);
}
