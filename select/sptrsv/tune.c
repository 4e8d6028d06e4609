/* The tuning pass for triangular solves. */
#include <errno.h>
#include <math.h>

#include "core/error.h"
#include "select/contest.h"
#include "select/sptrsv/estimate.h"
#include "select/sptrsv/field.h"

enum { FINALISTS = 3 };

/* All run briefly, and the best few again, beside the baseline and any peer. Sets *faster_peer only
 * if the peer wins. */
static bool race(struct study *study, struct solve_field *f, struct candidate **faster_peer) {
    const struct tune_request *request = study->request;
    struct candidate *finalists[FINALISTS + 2] = {&f->baseline}, *peer = NULL;
    int count = 1, leaders = f->count < FINALISTS ? f->count : FINALISTS;
    if (f->count > FINALISTS &&
        !(candidates_measure(f->candidates, f->count, study->a, MEASURE_BRIEFLY) &&
          candidates_are_right(f->candidates, f->count)))
        return false;
    candidates_rank(f->candidates, f->count, request->calls);
    for (int i = 0; i < leaders; i++)
        if (f->candidates[i] != &f->baseline) finalists[count++] = f->candidates[i];
    if (request->machine.target == LARTUNE_TARGET_CUDA && !request->kernel &&
        !request->strategies) {
        peer = solve_field_variant(f, GPU_SOLVER_CUSPARSE, &study->pool);
        if (!peer) return false;
        if (kernel_accepts(peer->kernel, study->a, &peer->setup)) finalists[count++] = peer;
    }
    if (!candidates_measure(finalists, count, study->a, MEASURE_TOGETHER) ||
        !candidates_are_right(finalists, count))
        return false;
    for (int i = leaders; i < f->count; i++)
        if (f->candidates[i] == &f->baseline) {
            f->candidates[i] = f->candidates[leaders];
            f->candidates[leaders++] = &f->baseline;
        }
    candidates_rank(f->candidates, leaders, request->calls);
    if (peer && peer->measured < f->candidates[0]->measured) *faster_peer = peer;
    return true;
}

/* The best of each kernel and strategy. Only the winner's rewrites are stored, so the second place
 * goes to one that needs none. */
static void list_choices(const struct solve_field *f, struct contest *contest) {
    for (int pass = 0; pass < 3; pass++)
        for (int i = 0; i < f->count; i++) {
            struct candidate *c = f->candidates[i];
            bool is_listed = c->outcome == OUTCOME_WRONG;
            for (int at = 0; at < contest->count; at++)
                is_listed |= contest->ranked[at]->kernel == c->kernel &&
                             contest->ranked[at]->setup.rewrites.list == c->setup.rewrites.list;
            if (is_listed || (pass == 1 && c->setup.rewrites.count)) continue;
            contest->ranked[contest->count++] = c;
            if (pass < 2) break;
        }
}

bool tune_sptrsv_plan(struct study *study, lartune_values values, struct new_plan *plan) {
    const struct tune_request *request = study->request;
    struct solve_field *f = solve_field_open(study, values);
    struct contest contest = {.gate_speedup = NAN, .verdict = VERDICT_SKIP};
    if (!f || !solve_field_fill(f, &study->pool) || f->count == 0) return false;
    candidates_rank(f->candidates, f->count, request->calls);
    if (!request->is_static && !race(study, f, contest.ranked)) return false;
    contest.count = contest.ranked[0] != NULL;
    contest.plain = f->baseline;
    list_choices(f, &contest);
    if (contest.count == 0) return fail("the rewrites lose too much accuracy");
    contest_record(study, &contest, values, plan);
    plan->pattern = study_pattern(study);
    plan->entry.model = SOLVE_ESTIMATE_ID;
    plan->entry.levels = study_keep(study, solve_field_levels(f));
    return (plan->pattern && plan->entry.levels) || fail_system(ENOMEM);
}
