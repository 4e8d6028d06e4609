#include "select/sptrsv/strategies.h"

#include <math.h>

#include "core/numeric.h"

bool rewrite_by_heuristic(const struct triangle *t, double thin, struct pool *pool,
                          struct rewrites *rewrites) {
    SCOPED_POOL(scratch);
    struct level_graph g;
    if (!graph_open(&g, t, &scratch)) return false;
    double thin_cost = graph_thin_cost(&g, thin);
    for (int32_t source = 1, target = 0; source < g.first_count; source++) {
        const struct level *from = &g.levels[source], *to = &g.levels[target];
        /* A thick level gives only what it can spare. */
        bool is_thin = (double)from->cost < thin_cost;
        while (from->rows > 0 && (double)to->cost < thin_cost &&
               (is_thin || from->cost > to->cost) && source - target <= MAX_REWRITE_DISTANCE &&
               graph_lift(&g, source, target)) {
        }
        if (from->rows > 0) target = source;
    }
    return graph_rewrites(&g, pool, rewrites);
}

enum { MOST_EPISODES = 5, LEVELS_FOR_ALL_EPISODES = 10000 };

/* Plays every span in turn. Lower scores are better. */
static bool play(const struct triangle *t, double thin, const struct policy *policy, uint64_t seed,
                 struct pool *pool, struct environment *e, double *score) {
    struct observation seen;
    if (!environment_open(e, t, thin, pool)) return false;
    for (int32_t first = 0; first < e->graph.first_count; first += SPAN) {
        environment_enter(e, first);
        while (environment_observe(e, &seen))
            environment_step(e, policy_draw(policy, &seen, &seed));
    }
    *score = graph_cost_cv(&e->graph) + ratio(e->graph.count, e->graph.first_count);
    return true;
}

bool rewrite_by_policy(const struct triangle *t, double thin, const struct policy *policy,
                       struct pool *pool, struct rewrites *rewrites) {
    double best = INFINITY;
    *rewrites = (struct rewrites){0};
    for (int64_t episode = 0, played = 0;
         episode < MOST_EPISODES && played < LEVELS_FOR_ALL_EPISODES; episode++) {
        SCOPED_POOL(scratch);
        struct environment e;
        double score = 0;
        if (!play(t, thin, policy, episode, &scratch, &e, &score) ||
            (score < best && !graph_rewrites(&e.graph, pool, rewrites)))
            return false;
        best = fmin(best, score);
        played += e.graph.first_count;
    }
    return true;
}
