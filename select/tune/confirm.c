/* The fastest of many timings is partly the luckiest, in the machine's load and in where its memory
 * lies. So the leader is built and timed afresh, and the search's own time for it is forgotten. */
#include "select/tune/tune.h"

#include <math.h>
#include <string.h>

#include "core/sort.h"

enum { MOST_LOOKS = 5 };
/* A lead that needs only one brief look. */
static const double CLEAR_LEAD = 1.1;

/* What a plan can do without. Every other candidate lacks PART_ITSELF. */
enum part {
    PART_ITSELF,
    PART_ORDERING,
    PART_KERNEL,
    PART_WAITING,
    PART_PARAMETER, /* the first; a solver's rewrites are one */
    PARTS = PART_PARAMETER + MAX_PARAMETERS
};

enum { MOST_CONTENDERS = PARTS + 3 };

static bool lacks(const struct candidate *c, enum part part, const struct candidate *leader) {
    if (part == PART_ITSELF) return true;
    if (part == PART_ORDERING) return leader->reordered->old_index && !c->reordered->old_index;
    if (part == PART_KERNEL) return c->kernel != leader->kernel;
    if (part == PART_WAITING) return leader->kernel->apply_until && !c->kernel->apply_until;
    int at = (int)part - PART_PARAMETER, value = leader->setup.parameters[at];
    const char *name = leader->kernel->parameter_names[at], *own = c->kernel->parameter_names[at];
    return name && value && !(own && strcmp(own, name) == 0 && c->setup.parameters[at] == value);
}

/* The fresh times of a candidate, on the search's scale. */
struct record {
    const struct candidate *candidate;
    double seconds[MOST_LOOKS];
    int count;
};

struct confirmation {
    struct tuning *tuning;
    struct candidate **list, *baseline, *first_leader;
    int count; /* of those in the list that were timed */
    struct record records[MOST_LOOKS * MOST_CONTENDERS + 1];
    double paces[MOST_LOOKS]; /* how much slower than in the search the machine ran */
    int looks;
};

/* Its own, or else the first empty one. */
static struct record *record_of(struct confirmation *f, const struct candidate *c) {
    struct record *r = f->records;
    while (r->candidate && r->candidate != c) r++;
    return r;
}

static int add_once(struct candidate **list, int count, struct candidate *c) {
    for (int i = 0; i < count; i++)
        if (list[i] == c) return count;
    list[count] = c;
    return count + 1;
}

/* The leader, the runner-up, the best without each of the leader's parts, and the baseline. The
 * search's leader stays in too, in case it was unlucky since. */
static int list_contenders(const struct confirmation *f, struct candidate **contenders) {
    int count = add_once(contenders, 0, f->list[0]);
    for (enum part part = 0; part < PARTS; part++) {
        int at = 1;
        while (at < f->count && !lacks(f->list[at], part, f->list[0])) at++;
        if (at < f->count) count = add_once(contenders, count, f->list[at]);
    }
    count = add_once(contenders, count, f->first_leader);
    return add_once(contenders, count, f->baseline);
}

static double lead_of(const struct confirmation *f) {
    int64_t calls = f->tuning->request->calls;
    return ratio(candidate_cost(f->list[1], calls), candidate_cost(f->list[0], calls));
}

/* Each contender's time becomes the median of its fresh ones. */
static bool look(struct confirmation *f, enum measuring how) {
    struct candidate *contenders[MOST_CONTENDERS], fresh[MOST_CONTENDERS], *timed[MOST_CONTENDERS];
    double slowness[MOST_CONTENDERS];
    int count = list_contenders(f, contenders);
    for (int i = 0; i < count; i++) *(timed[i] = &fresh[i]) = *contenders[i];
    if (!candidates_verify(f->tuning, timed, count, how)) return false;
    for (int i = 0; i < count; i++) slowness[i] = ratio(fresh[i].measured, contenders[i]->measured);
    double pace = median(slowness, count);
    f->paces[f->looks++] = pace = pace > 0 ? pace : 1;
    for (int i = 0; i < count; i++) {
        struct record *r = record_of(f, contenders[i]);
        r->candidate = contenders[i];
        r->seconds[r->count++] = fresh[i].measured / pace;
        contenders[i]->measured = median(r->seconds, r->count);
        contenders[i]->measured_load = fmin(contenders[i]->measured_load, fresh[i].measured_load);
    }
    candidates_rank(f->list, f->count, f->tuning->request->calls);
    return true;
}

/* With the looks spent, those that were never timed afresh give way to the best that was. */
static void prefer_the_retimed(struct confirmation *f) {
    int best = 0;
    while (record_of(f, f->list[best])->count == 0) best++;
    struct candidate *winner = f->list[best];
    for (; best > 0; best--) {
        f->list[best] = f->list[best - 1];
        f->list[best]->measured = fmax(f->list[best]->measured, winner->measured);
    }
    f->list[0] = winner;
}

static void adopt_the_fresh_scale(struct confirmation *f) {
    double pace = median(f->paces, f->looks);
    for (int i = 0; i < f->count; i++)
        if (f->list[i] != f->baseline) f->list[i]->measured *= pace;
    f->baseline->measured *= pace;
}

bool candidates_confirm(struct tuning *tuning, struct candidate **list, int count,
                        struct candidate *baseline) {
    struct confirmation f = {
        .tuning = tuning, .list = list, .baseline = baseline, .first_leader = list[0]};
    while (f.count < count && !isnan(list[f.count]->measured)) f.count++;
    if (f.count < 2) return true;
    bool is_confirmed = false, is_disputed = false;
    while (!is_confirmed && f.looks < MOST_LOOKS) {
        struct candidate *leader = list[0];
        bool was_clear = f.looks == 0 && lead_of(&f) >= CLEAR_LEAD;
        if (!look(&f, was_clear ? MEASURE_AT_A_GLANCE : MEASURE_SPARINGLY)) return false;
        is_disputed |= list[0] != leader;
        int needed = is_disputed ? 3 : was_clear && lead_of(&f) >= CLEAR_LEAD ? 1 : 2;
        is_confirmed = list[0] == leader && record_of(&f, leader)->count >= needed;
    }
    prefer_the_retimed(&f);
    adopt_the_fresh_scale(&f);
    return true;
}
