#include "tests/support/fake_clock.h"

#include <string.h>

#include "select/tune/tune.h"

#include "tests/support/support.h"

static call_seconds *seconds_of;
static double elapsed;

static double fake_now(void) {
    return elapsed;
}

static bool fake_time(const struct subject *subject, int calls, double *seconds) {
    *seconds = calls * seconds_of(subject->candidate);
    elapsed += *seconds;
    return true;
}

struct plan_entry tune_on_fake_clock(const struct csr *a, struct tune_request request,
                                     lartune_values values, const struct predictor *predictor,
                                     call_seconds *seconds, json_t **parameters) {
    SCOPED_POOL(pool);
    SCOPED_PREDICTOR(shipped);
    const struct clock clock = {fake_now, fake_time};
    seconds_of = seconds;
    REQUIRE(predictor || predictor_load(&request, NULL, &pool, &shipped));
    SCOPED_TUNING(tuning) = tuning_start(a, &request, predictor ? predictor : &shipped, &clock);
    struct new_plan plan;
    REQUIRE(tune_plan(&tuning, values, &plan));
    if (parameters) *parameters = json_incref(plan.entry.choices[0].parameters);
    return plan.entry;
}

bool has_kernel(const struct candidate *candidate, const char *name) {
    return strcmp(candidate->kernel->name, name) == 0;
}

unsigned ordering_bit(const char *name) {
    int index = 0;
    while (orderings[index] != ordering_find(name)) index++;
    return 1U << index;
}
