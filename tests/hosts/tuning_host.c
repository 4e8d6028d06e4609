/* A program that tunes a scrambled mesh on use, and checks every product. On its clock a reordered
 * plan is ten times as fast as any other, so that the cache gets a permutation too.
 *
 * usage: tuning_host CACHE CALLS
 *
 * It prints the plan's last description. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "reorder/ordering.h"
#include "runtime/first_use/learner.h"
#include "runtime/first_use/self_tuning.h"
#include "select/timing/reference.h"

#include "tests/support/support.h"

enum { ROWS = 4096, TICK = 1000000, BILLION = 1000000000 };

static const lartune_plan *watched;

int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    static int64_t now;
    (void)clock_id;
    now += watched && learner_plan(watched->self_tuning->learner)->old_index ? TICK / 10 : TICK;
    *tp = (struct timespec){now / BILLION, now % BILLION};
    return 0;
}

int main(int argc, char **argv) {
    SCOPED_POOL(pool);
    REQUIRE(argc == 3);
    struct csr a = generated(KIND_MESH2D, ROWS, 1, &pool);
    lartune_csr view = view_of(&a);
    lartune_options options = {
        .size = sizeof options, .threads = 1, .tunes_on_use = 1, .cache = argv[1]};
    lartune_plan *plan = NULL;
    struct reference reference;
    REQUIRE(reference_compute(&a, &pool, &reference));
    REQUIRE(lartune_plan_create(&plan, &view, &options) == LARTUNE_OK);
    /* The mesh is too small for a survey to hope for an ordering. */
    findings_note(&plan->self_tuning->learner->history.findings,
                  &(struct noted_candidate){.kernel = CPU_KERNELS[BASELINE_INDEX],
                                            .ordering = ordering_index("rcm"),
                                            .predicted_share = 0.2});
    double *y = take(&pool, a.rows, sizeof *y);
    watched = plan;
    for (long calls = strtol(argv[2], NULL, 10); calls > 0; calls--) {
        memset(y, 0, a.rows * sizeof *y);
        REQUIRE(lartune_spmv_f64(plan, 1, reference.x, 0, y) == LARTUNE_OK);
        REQUIRE(reference_matches_y(&reference, &a,
                                    (struct dense_block){y, a.rows, 1, LARTUNE_ROW_MAJOR}, NULL));
    }
    watched = NULL;
    puts(lartune_plan_description(plan));
    lartune_plan_destroy(plan);
    return 0;
}
