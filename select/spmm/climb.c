#include "select/spmm/climb.h"

#include <math.h>

enum move {
    MOVE_SPLIT, /* on or off */
    MOVE_TO_TILES,
    MOVE_FROM_TILES,
    MOVE_PREFETCH,
    MOVE_STREAM,
    MOVE_OWN_ORDER,
    MOVE_NO_REUSE,
    MOVE_PANEL, /* to the best other by the rates, like the next */
    MOVE_BLOCK,
    MOVES
};

enum { DENSITY_STEP = 13, MOST_ROUNDS = 12 };
/* Over the leader: a prediction not worth timing, and a time after which a move is dropped. */
static const double HOPELESS = 1.6, BEATEN = 1.08, NOISE = 1.01;

struct climb {
    struct designs *designs;
    struct entrant *leader;
    bool is_dropped[MOVES];
};

static bool is_timed(const struct entrant *e) {
    return !isnan(e->candidate.measured);
}

/* The first of the field is the leader, if there is one. Earlier times follow its new one, since
 * the machine's speed drifts. */
static bool race(struct climb *c, struct entrant *const *field, int count) {
    struct designs *d = c->designs;
    struct candidate *candidates[MAX_ORDERINGS + MOVES];
    double before = c->leader ? c->leader->candidate.measured : NAN;
    for (int i = 0; i < count; i++) candidates[i] = &field[i]->candidate;
    if (!candidates_measure(candidates, count, d->study->a, MEASURE_BRIEFLY) ||
        !candidates_are_right(candidates, count))
        return false;
    double drift = candidates[0]->measured / before;
    for (int i = 0; c->leader && i < d->count; i++) d->entrants[i]->candidate.measured *= drift;
    for (int i = 0; c->leader && i < count; i++) candidates[i]->measured /= drift;
    double best = c->leader ? entrant_cost(d, c->leader, true) / NOISE : INFINITY;
    for (int i = 0; i < count; i++) {
        if (!field[i]->is_eligible || entrant_cost(d, field[i], true) >= best) continue;
        c->leader = field[i];
        best = entrant_cost(d, field[i], true);
    }
    return true;
}

/* Among the designs on the leader's ordering whose panel, or else block, has not been timed. */
static struct design other_reuse(const struct climb *c, bool of_panel) {
    const struct designs *d = c->designs;
    struct design own = c->leader->design;
    const struct entrant *best = NULL;
    for (int i = 0; i < d->count; i++) {
        struct design other = d->entrants[i]->design;
        if (other.ordering == own.ordering && !other.density == !own.density &&
            !is_timed(d->entrants[i]) &&
            (of_panel ? other.panel != own.panel : other.block != own.block) &&
            other.prefetch == own.prefetch && other.stream == own.stream &&
            (!best || d->entrants[i]->candidate.predicted < best->candidate.predicted))
            best = d->entrants[i];
    }
    return best ? best->design : own;
}

static bool take_move(const struct climb *c, enum move move, struct design *to) {
    *to = move >= MOVE_PANEL ? other_reuse(c, move == MOVE_PANEL) : c->leader->design;
    if (move <= MOVE_TO_TILES && !to->density) { /* the threshold alone may move nothing */
        if (!designs_density(c->designs, *to, &to->density)) return false;
        if (move == MOVE_TO_TILES) to->density -= 2 * DENSITY_STEP;
        return true;
    }
    if (move == MOVE_SPLIT) to->density = 0;
    if (move == MOVE_TO_TILES) to->density -= DENSITY_STEP;
    if (move == MOVE_FROM_TILES && to->density) to->density += DENSITY_STEP;
    if (move == MOVE_PREFETCH) to->prefetch = to->prefetch ? 0 : DESIGN_PREFETCH_LINES;
    if (move == MOVE_STREAM) to->stream = !to->stream;
    if (move == MOVE_OWN_ORDER) to->ordering = ORDERING_NONE_INDEX;
    if (move == MOVE_NO_REUSE) to->panel = to->block = 0;
    return true;
}

/* A density that moves next to nothing is not timed, and neither is what has been. */
static bool is_worth_timing(const struct climb *c, enum move move, const struct entrant *e) {
    const struct entrant *leader = c->leader;
    double own = leader->work[WORK_ENTRIES], other = e->work[WORK_ENTRIES];
    bool adds_tiles = move <= MOVE_FROM_TILES && e->design.density;
    return !is_timed(e) && e->candidate.predicted <= HOPELESS * leader->candidate.predicted &&
           !(adds_tiles && fabs(own - other) <= 0.02 * fmax(own, other) &&
             fabs(leader->work[WORK_TILE_COLUMNS] - e->work[WORK_TILE_COLUMNS]) <=
                 0.02 * (own + leader->work[WORK_TILE_COLUMNS]));
}

static bool try_moves(struct climb *c) {
    struct entrant *field[MOVES + 1] = {c->leader}, *moved[MOVES] = {0};
    int count = 1;
    for (enum move move = 0; move < MOVES; move++) {
        struct design to;
        if (c->is_dropped[move]) continue;
        if (!take_move(c, move, &to)) return false;
        if (!designs_allow(c->designs, to)) continue;
        struct entrant *e = designs_find(c->designs, to);
        if (!e) return false;
        bool is_new = is_worth_timing(c, move, e);
        for (int i = 0; i < count; i++) is_new &= field[i] != e;
        if (is_new) field[count++] = moved[move] = e;
    }
    if (count > 1 && !race(c, field, count)) return false;
    for (enum move move = 0; move < MOVES; move++) {
        if (!moved[move]) continue;
        bool is_switch = move == MOVE_SPLIT || move == MOVE_PREFETCH || move == MOVE_STREAM;
        c->is_dropped[move] =
            moved[move]->candidate.measured > BEATEN * field[0]->candidate.measured ||
            (is_switch && moved[move] == c->leader);
    }
    return true;
}

struct entrant *designs_climb(struct designs *d) {
    struct climb c = {.designs = d};
    struct entrant *field[MAX_ORDERINGS], *plain = d->entrants[0];
    double hope = HOPELESS * designs_best(d, -1, -1)->candidate.predicted;
    int count = 0;
    for (int ordering = 0; ordering < ordering_count; ordering++) {
        struct entrant *e = designs_best(d, ordering, -1);
        if (e && (e->candidate.predicted <= hope || ordering == ORDERING_NONE_INDEX))
            field[count++] = e;
    }
    if (!race(&c, field, count) || !c.leader) return NULL;
    const struct entrant *before = NULL;
    for (int round = 0; round < MOST_ROUNDS && c.leader != before; round++) {
        before = c.leader;
        if (!try_moves(&c)) return NULL;
    }
    return c.leader == plain || race(&c, (struct entrant *[]){c.leader, plain}, 2) ? c.leader
                                                                                   : NULL;
}
