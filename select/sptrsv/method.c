#include "select/sptrsv/method.h"

#include "select/sptrsv/strategies.h"
#include "select/tune/tune.h"
#include "sptrsv/accuracy.h"

static bool search(struct tuning *t, struct candidates *all) {
    struct candidate *timed[MAX_CANDIDATES + 1] = {all->baseline};
    int count = 1;
    for (int i = 0; i < all->count; i++)
        if (all->list[i] != all->baseline) timed[count++] = all->list[i];
    if (!candidates_verify(t, timed, count, all->count > 1 ? MEASURE_BRIEFLY : MEASURE_TOGETHER))
        return false;
    candidates_rank(all->list, all->count, t->request->calls);
    return true;
}

/* Lists the best whose kernel and strategy are not yet listed together, and says if there was one.
 */
static bool list_next(const struct candidates *ranked, bool may_rewrite, struct candidates *all) {
    for (int i = 0; i < ranked->count; i++) {
        struct candidate *c = ranked->list[i];
        bool is_passed_over =
            c->outcome == OUTCOME_WRONG || (c->setup.rewrites.count && !may_rewrite);
        for (int at = 0; at < all->count; at++)
            is_passed_over |= all->list[at]->kernel == c->kernel &&
                              all->list[at]->setup.rewrites.list == c->setup.rewrites.list;
        if (is_passed_over) continue;
        all->list[all->count++] = c;
        return true;
    }
    return false;
}

static bool prune(struct candidates *all) {
    const struct candidates ranked = *all;
    all->count = 0;
    if (!list_next(&ranked, true, all)) return fail("the rewrites lose too much accuracy");
    /* Only the winner's rewrites are stored, so the second place goes to one that needs none. */
    list_next(&ranked, false, all);
    while (list_next(&ranked, true, all)) continue;
    return true;
}

static bool is_right(const struct tuning *t, const struct candidate *c, const void *b,
                     const void *x) {
    const struct system *original = t->reordered[ORDERING_NONE_INDEX]->analysis;
    return backward_error(&original->t, b, x).worst <=
           (c->setup.rewrites.count ? REWRITTEN_ERROR_BOUND : 1);
}

const struct tuning_method sptrsv_method = {
    .enumerate = sptrsv_enumerate, .search = search, .prune = prune, .is_right = is_right};

bool sptrsv_load_predictor(const char *folder, const struct machine *machine, struct pool *pool,
                           struct predictor *predictor) {
    (void)machine;
    struct policy *policy = pool_take(pool, 1, sizeof *policy);
    *predictor =
        (struct predictor){.id = "solve-schedule", .model = policy, .predict = estimate_solve};
    return policy && policy_load(folder, policy);
}
