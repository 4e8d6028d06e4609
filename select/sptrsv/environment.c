#include "select/sptrsv/environment.h"

#include <math.h>
#include <string.h>

#include "core/numeric.h"

/* The paper gives the search window, the share of thin levels and the reward's weights. It leaves
 * the rest open. */
enum { SEARCH_WINDOW = 5, STAGNANT_STEPS = 32, HOT_SOURCES = 5, NEAR_DISTANCE = 10 };
enum { MOST_STEPS = 16 * SPAN };
static const double LAST_THIN_SHARE = 0.02, CV_EPSILON = 1e-9;
static const float AFFINITY_DECAY = 0.9F;

static bool is_thin(const struct environment *e, int32_t level) {
    const struct level *l = &e->graph.levels[level];
    return l->rows > 0 && (double)l->cost < e->thin_cost;
}

static int32_t count_thin(const struct environment *e) {
    int32_t count = 0;
    for (int32_t level = e->first; level < e->end; level++) count += is_thin(e, level);
    return count;
}

bool environment_open(struct environment *e, const struct triangle *t, double thin,
                      struct pool *pool) {
    const struct level_graph *g = &e->graph;
    *e = (struct environment){0};
    if (!graph_open(&e->graph, t, pool)) return false;
    e->thin_cost = graph_thin_cost(g, thin);
    e->mean_rows = ratio(t->below.rows, g->count);
    e->first_cost_cv = graph_cost_cv(g);
    e->first_rows_cv = graph_rows_cv(g);
    e->memory = pool_take_zeroed(pool, g->count, sizeof *e->memory);
    return e->memory != NULL;
}

void environment_enter(struct environment *e, int32_t first_level) {
    e->first = first_level;
    e->end = (int32_t)min64((int64_t)first_level + SPAN, e->graph.first_count);
    e->first_thin = count_thin(e);
    e->steps = e->last_collapse = 0;
    e->last_source = -1;
}

/* Of the nearest thin levels before the source, the one most in use. With none, a thin source may
 * still go to its neighbour. -1 if there is no move. */
static int32_t target_for(const struct environment *e, int32_t source) {
    int32_t best = -1, neighbour = -1;
    for (int32_t level = source - 1, found = 0;
         level >= max64(0, source - MAX_REWRITE_DISTANCE) && found < SEARCH_WINDOW; level--) {
        if (neighbour < 0 && e->graph.levels[level].rows > 0) neighbour = level;
        if (!is_thin(e, level)) continue;
        found++;
        if (best < 0 || e->memory[level].target_affinity > e->memory[best].target_affinity)
            best = level;
    }
    return best >= 0 || !is_thin(e, source) ? best : neighbour;
}

/* Allows the levels for which target_for has a move, in one sweep. */
static void allow_legal(const struct environment *e, bool *allowed) {
    int64_t thin = INT32_MIN, occupied = INT32_MIN; /* the nearest so far */
    for (int32_t level = (int32_t)max64(0, e->first - MAX_REWRITE_DISTANCE); level < e->end;
         level++) {
        if (e->graph.levels[level].rows == 0) continue;
        if (level >= e->first)
            allowed[level - e->first] =
                level - (is_thin(e, level) ? occupied : thin) <= MAX_REWRITE_DISTANCE;
        occupied = level;
        if (is_thin(e, level)) thin = level;
    }
}

static void keep_hottest(const struct environment *e, bool *allowed) {
    bool kept[SPAN] = {0};
    const struct level_memory *memory = e->memory + e->first;
    for (int n = 0; n < HOT_SOURCES; n++) {
        int best = -1;
        for (int i = 0; i < SPAN; i++)
            if (allowed[i] && !kept[i] &&
                (best < 0 || memory[i].source_affinity > memory[best].source_affinity))
                best = i;
        if (best >= 0) kept[best] = true;
    }
    memcpy(allowed, kept, sizeof kept);
}

/* A source with one row left must be finished. After long without a collapse, only the sources
 * most in use remain. */
static bool mask(const struct environment *e, bool *allowed) {
    allow_legal(e, allowed);
    int last = e->last_source - e->first;
    if (last >= 0 && allowed[last] && e->graph.levels[e->last_source].rows == 1) {
        memset(allowed, 0, SPAN * sizeof *allowed);
        allowed[last] = true;
    }
    if (e->steps - e->last_collapse >= STAGNANT_STEPS) keep_hottest(e, allowed);
    return memchr(allowed, true, SPAN) != NULL;
}

static double completion(const struct environment *e, int32_t level) {
    const struct level_memory *m = &e->memory[level];
    return m->first_touch ? 1 - e->graph.levels[level].rows / (m->first_rows + 1.0) : 0;
}

/* From [0, infinity) to [0, 1), with 1/2 at the reference. */
static float against(double value, double reference) {
    return (float)ratio(value, value + reference);
}

bool environment_observe(const struct environment *e, struct observation *o) {
    const struct level_graph *g = &e->graph;
    int32_t thin = count_thin(e), occupied = 0, width = e->end - e->first;
    memset(o, 0, sizeof *o);
    for (int32_t level = e->first; level < e->end; level++) {
        const struct level *l = &g->levels[level];
        const float features[LEVEL_FEATURES] = {against((double)l->cost, e->thin_cost),
                                                against(l->rows, e->mean_rows),
                                                l->rows > 0 ? e->memory[level].source_affinity : -1,
                                                is_thin(e, level) ? e->memory[level].target_affinity
                                                                  : -1,
                                                (float)completion(e, level),
                                                is_thin(e, level)};
        memcpy(o->levels[level - e->first], features, sizeof features);
        occupied += l->rows > 0;
    }
    const float globals[GLOBAL_FEATURES] = {against(graph_cost_cv(g), 1),
                                            against(e->first_cost_cv, 1),
                                            against(graph_rows_cv(g), 1),
                                            against(e->first_rows_cv, 1),
                                            (float)occupied / SPAN,
                                            against(e->steps, width * e->mean_rows),
                                            (float)ratio(thin, e->first_thin),
                                            (float)ratio(occupied, width),
                                            (float)ratio(thin, occupied)};
    memcpy(o->globals, globals, sizeof globals);
    return mask(e, o->allowed) && !g->is_spent && e->steps < MOST_STEPS &&
           thin > LAST_THIN_SHARE * e->first_thin;
}

/* For leaving the last source unfinished: more, the longer ago it was begun and the more is left.
 * It is waived while a level has only one row, so that collecting those is free. */
static double abandonment(const struct environment *e, int32_t source) {
    int32_t last = e->last_source;
    if (last < 0 || last == source || e->graph.levels[last].rows == 0 ||
        !e->memory[last].first_touch)
        return 0;
    for (int32_t level = e->first; is_thin(e, last) && level < e->end; level++)
        if (e->graph.levels[level].rows == 1) return 0;
    return log1p(e->steps - e->memory[last].first_touch) * (1 - completion(e, last));
}

static void remember(struct environment *e, int32_t source, int32_t target) {
    for (int32_t level = (int32_t)max64(0, e->first - MAX_REWRITE_DISTANCE); level < e->end;
         level++) {
        struct level_memory *m = &e->memory[level];
        m->source_affinity *= m->source_affinity > 1e-6F ? AFFINITY_DECAY : 0;
        m->target_affinity *= m->target_affinity > 1e-6F ? AFFINITY_DECAY : 0;
    }
    struct level_memory *from = &e->memory[source], *to = &e->memory[target];
    from->source_affinity = to->target_affinity = 1;
    to->first_touch = 0; /* it is meant to grow now */
    if (!from->first_touch) {
        from->first_touch = e->steps;
        from->first_rows = e->graph.levels[source].rows + 1;
    }
    if (e->graph.levels[source].rows == 0) e->last_collapse = e->steps;
    e->last_source = source;
}

double environment_step(struct environment *e, int action) {
    struct level_graph *g = &e->graph;
    int32_t source = e->first + action, target = target_for(e, source);
    e->steps++;
    double levels = g->first_count, unit = log1p(levels) / 10, abandon = abandonment(e, source);
    double size = log(g->levels[source].rows + 2), cv = graph_cost_cv(g);
    bool was_thin = is_thin(e, source);
    if (!graph_lift(g, source, target)) return 0;
    remember(e, source, target);

    double gain = cv - graph_cost_cv(g), beyond = source - target - NEAR_DISTANCE;
    double balance = gain < -CV_EPSILON ? -unit : levels * gain;
    double path = g->levels[source].rows == 0 ? unit * levels / g->count * (1 + 1 / size)
                  : was_thin                  ? unit / size
                                              : -unit * (1 + size);
    double distance = -copysign(log1p(fabs(beyond)), beyond) / levels;
    return 0.8 * balance + 0.8 * path + 0.05 * distance - 0.5 * unit * abandon;
}
