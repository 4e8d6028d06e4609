#include "select/spmm/configurations.h"

#include <math.h>

#include "select/tune/tune.h"

enum move {
    MOVE_SPLIT, /* on or off */
    MOVE_TO_TILES,
    MOVE_FROM_TILES,
    MOVE_PREFETCH,
    MOVE_STREAM,
    MOVE_OWN_ORDER,
    MOVE_NO_REUSE,
    MOVE_COPY_X, /* from a kernel that leaves it in place */
    MOVE_PANEL,  /* to the best other by the cost model, like the next two */
    MOVE_SMALL_BLOCK,
    MOVE_BLOCK,
    MOVES
};

enum { DENSITY_STEP = 13, MOST_ROUNDS = 12 };
enum { MOST_STARTS = 2 * MAX_ORDERINGS + COLUMNWISE_UNORDERED };
/* Over the leader: a prediction not worth timing, and a time after which a move is dropped. */
static const double HOPELESS = 1.6, BEATEN = 1.08, NOISE = 1.01;

struct climb {
    struct configurations *space;
    struct configured *leader;
    bool is_dropped[MOVES];
};

static bool is_timed(const struct configured *e) {
    return !isnan(e->candidate->measured);
}

/* The first of the list is the leader, if there is one. Earlier times follow its new one, since
 * the machine's speed drifts. */
static bool time_together(struct climb *c, struct configured *const *list, int count) {
    struct configurations *space = c->space;
    struct candidate *candidates[MOST_STARTS + MOVES];
    double before = c->leader ? c->leader->candidate->measured : NAN;
    for (int i = 0; i < count; i++) candidates[i] = list[i]->candidate;
    if (!candidates_verify(space->tuning, candidates, count, MEASURE_BRIEFLY)) return false;
    double drift = candidates[0]->measured / before;
    for (int i = 0; c->leader && i < space->count; i++) space->all[i]->candidate->measured *= drift;
    for (int i = 0; c->leader && i < count; i++) candidates[i]->measured /= drift;
    double best = c->leader ? configured_cost(space, c->leader, true) / NOISE : INFINITY;
    for (int i = 0; i < count; i++) {
        if (!list[i]->is_eligible || configured_cost(space, list[i], true) >= best) continue;
        c->leader = list[i];
        best = configured_cost(space, list[i], true);
    }
    return true;
}

static bool makes_move(struct configuration from, struct configuration to, enum move move) {
    if (move == MOVE_PANEL) return to.panel != from.panel;
    return to.block != from.block && (to.block == BLOCK_IN_L1) == (move == MOVE_SMALL_BLOCK);
}

/* The best predicted on the leader's ordering that makes the move, and has not been timed. */
static struct configuration other_reuse(const struct climb *c, enum move move) {
    const struct configurations *space = c->space;
    struct configuration own = c->leader->config;
    const struct configured *best = NULL;
    for (int i = 0; i < space->count; i++) {
        struct configuration other = space->all[i]->config;
        if (other.ordering == own.ordering && !other.density == !own.density &&
            other.stream == own.stream && !other.in_place && !is_timed(space->all[i]) &&
            makes_move(own, other, move) &&
            (!best || space->all[i]->candidate->predicted < best->candidate->predicted))
            best = space->all[i];
    }
    return best ? best->config : own;
}

static bool take_move(const struct climb *c, enum move move, struct configuration *to) {
    *to = move >= MOVE_PANEL ? other_reuse(c, move) : c->leader->config;
    if (move == MOVE_COPY_X && to->in_place) {
        const struct configured *copying = configurations_best(c->space, -1, BASELINE_INDEX);
        if (copying) *to = copying->config;
    }
    if (to->in_place) return true;
    if (move <= MOVE_TO_TILES && !to->density) { /* the threshold alone may move nothing */
        if (!configurations_density(c->space, *to, &to->density)) return false;
        if (move == MOVE_TO_TILES) to->density -= 2 * DENSITY_STEP;
        return true;
    }
    if (move == MOVE_SPLIT) to->density = 0;
    if (move == MOVE_TO_TILES) to->density -= DENSITY_STEP;
    if (move == MOVE_FROM_TILES && to->density) to->density += DENSITY_STEP;
    if (move == MOVE_PREFETCH) to->prefetch = to->prefetch ? 0 : PREFETCH_LINES_TRIED;
    if (move == MOVE_STREAM) to->stream = !to->stream;
    if (move == MOVE_OWN_ORDER) to->ordering = ORDERING_NONE_INDEX;
    if (move == MOVE_NO_REUSE) to->panel = to->block = 0;
    return true;
}

/* A density that moves next to nothing is not timed, and neither is what has been. */
static bool is_worth_timing(const struct climb *c, enum move move, const struct configured *e) {
    const struct configured *leader = c->leader;
    double own = leader->work[WORK_ENTRIES], other = e->work[WORK_ENTRIES];
    bool adds_tiles = move <= MOVE_FROM_TILES && e->config.density;
    double hope = (move == MOVE_COPY_X ? HOPELESS : 1) * HOPELESS * leader->candidate->predicted;
    return !is_timed(e) && e->candidate->predicted <= hope &&
           !(adds_tiles && fabs(own - other) <= 0.02 * fmax(own, other) &&
             fabs(leader->work[WORK_TILE_COLUMNS] - e->work[WORK_TILE_COLUMNS]) <=
                 0.02 * (own + leader->work[WORK_TILE_COLUMNS]));
}

static bool try_moves(struct climb *c) {
    struct configured *list[MOVES + 1] = {c->leader}, *moved[MOVES] = {0};
    int count = 1;
    for (enum move move = 0; move < MOVES; move++) {
        struct configuration to;
        if (c->is_dropped[move]) continue;
        if (!take_move(c, move, &to)) return false;
        if (!configurations_allow(c->space, to)) continue;
        struct configured *e = configurations_find(c->space, to);
        if (!e) return false;
        bool is_new = e->is_eligible && is_worth_timing(c, move, e);
        for (int i = 0; i < count; i++) is_new &= list[i] != e;
        if (is_new) list[count++] = moved[move] = e;
    }
    if (count > 1 && !time_together(c, list, count)) return false;
    for (enum move move = 0; move < MOVES; move++) {
        if (!moved[move]) continue;
        bool is_switch = move == MOVE_SPLIT || move == MOVE_PREFETCH || move == MOVE_STREAM;
        c->is_dropped[move] =
            moved[move]->candidate->measured > BEATEN * list[0]->candidate->measured ||
            (is_switch && moved[move] == c->leader);
    }
    return true;
}

/* The kernels that leave X in place are a step from nowhere, and are predicted more roughly. */
static int list_starts(const struct configurations *space, struct configured **list) {
    double hope = HOPELESS * configurations_best(space, -1, -1)->candidate->predicted;
    int count = 0;
    for (int i = 0; i < space->count; i++) {
        struct configured *e = space->all[i];
        double predicted = e->candidate->predicted;
        bool leads = e == configurations_best(space, e->config.ordering, -1);
        if ((leads && (predicted <= hope || e->config.ordering == ORDERING_NONE_INDEX)) ||
            (e->config.in_place && e->is_eligible && predicted <= HOPELESS * hope))
            list[count++] = e;
    }
    return count;
}

struct configured *hill_climb(struct configurations *space) {
    struct climb c = {.space = space};
    struct configured *list[MOST_STARTS], *plain = space->all[0];
    int count = list_starts(space, list);
    if (!time_together(&c, list, count) || !(c.leader || fail("no allowed candidate was timed")))
        return NULL;
    const struct configured *before = NULL;
    for (int round = 0; round < MOST_ROUNDS && c.leader != before; round++) {
        before = c.leader;
        if (!try_moves(&c)) return NULL;
    }
    if (!c.leader || c.leader == plain) return c.leader;
    return time_together(&c, (struct configured *[]){c.leader, plain}, 2) ? c.leader : NULL;
}
