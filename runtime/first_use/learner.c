/* The learner's part in each call: counting it, timing it, and judging its plans. */
#include "runtime/first_use/learner.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/numeric.h"
#include "reorder/ordering.h"
#include "runtime/first_use/room.h"
#include "runtime/settings.h"

/* Round guesses at a step's time to be validated, and to be assembled from a library's layout. */
static const double VALIDATING_SECONDS = 0.7e-9, ASSEMBLING_SECONDS = 15e-9;
/* The calls are stored as their time doubles from the first, and at the end of a life that took
 * the second. */
static const double FIRST_SAVE_SECONDS = 0.05, LEAST_SAVED_SECONDS = 5e-3;
/* A challenger must save this much. */
static const double WINNING_SHARE = 0.97;
/* A plan from the cache that takes this much of the baseline's stored time meets it again. */
static const double SUSPECT_SHARE = 0.9;
/* What a clock that is too coarse to see a call is taken to have read. */
static const double LEAST_SECONDS = 1e-9;

static struct noted_candidate *candidate(struct learner *l, int index) {
    return &l->history.findings.candidates[index];
}

static struct situation first_situation(const lartune_plan *terms, const lartune_options *options,
                                        const struct first_use *use) {
    double steps = (double)terms->nnz + terms->shape.rows;
    double csr_bytes = steps * (double)(sizeof(int32_t) + value_size(terms->shape.type));
    double preparing = VALIDATING_SECONDS + use->is_assembled * ASSEMBLING_SECONDS;
    int copies =
        use->is_assembled + (terms->setup.problem.transposed && !terms->is_given_transpose);
    return (struct situation){
        .life = {.calls = (double)use->calls, .passes = use->passes, .seconds = use->seconds},
        .expected_calls = options->expected_calls,
        .preparing_seconds = use->library ? preparing * steps : 0,
        .barred = use->library ? 1U << BASELINE_INDEX : 0,
        .scratch_bytes = copies * csr_bytes,
        .csr_bytes = csr_bytes,
        .steps = steps};
}

struct learner *learner_open(const lartune_plan *terms, const lartune_options *options,
                             const struct first_use *use) {
    struct learner *l = calloc(1, sizeof *l);
    if (!l) return (void)fail_memory(), NULL;
    UNASKED_WORK(1);
    plan_copy_terms(terms, &l->terms);
    l->key = plan_key_of(terms->setup.problem, LARTUNE_TARGET_CPU, terms->shape.type,
                         terms->setup.threads, options->values, LARTUNE_VECTORS_ORIGINAL);
    snprintf(l->library, sizeof l->library, "%s", use->library ? use->library : "");
    l->generation = fork_generation();
    l->now = first_situation(terms, options, use);
    l->unsaved = l->now.life;
    learner_recall(l, options->cache, use);
    return l;
}

void learner_count_bytes(struct learner *l) {
    double bytes = (double)l->order_pool.bytes;
    if (l->holder) bytes += (double)plan_bytes(l->holder);
    if (l->challenger) bytes += (double)plan_bytes(l->challenger);
    room_hold((int64_t)(bytes - l->held_bytes));
    l->held_bytes = bytes;
}

/* The pointer goes first, for a child that is forked meanwhile. */
static void discard(lartune_plan **place) {
    lartune_plan *plan = *place;
    *place = NULL;
    lartune_plan_destroy(plan);
}

void learner_finish(struct learner *l) {
    if (l->has_new_findings || l->now.life.seconds >= LEAST_SAVED_SECONDS) learner_save_history(l);
}

void learner_close(struct learner *l) {
    if (!l) return;
    learner_finish(l);
    if (l->challenger != l->holder) discard(&l->challenger);
    discard(&l->holder);
    room_hold(-(int64_t)l->held_bytes);
    if (!learner_is_inherited(l)) { /* a fork may have caught these half changed */
        json_decref(l->pattern);
        pool_release(&l->order_pool);
    }
    pool_release(&l->pool);
    free(l);
}

/* The holder's times follow the machine's drift, where the baseline has no recent ones. */
static double pass_seconds(struct learner *l) {
    double held = laps_pace(&l->holder_laps);
    if (l->now.holder != BASELINE_INDEX && l->is_rated && held > 0)
        return held / noted_share(candidate(l, l->now.holder));
    return learner_baseline_seconds(l);
}

/* Finding the room takes some reading, so it waits until a move is due. */
static struct move choose_within_room(struct learner *l) {
    UNASKED_WORK(1);
    struct move move = {.kind = MOVE_WAIT};
    if (room_left(&l->now.room)) {
        move = budget_choose(&l->history, &l->now);
        error_set(LARTUNE_OUT_OF_MEMORY, "there is too little memory to spare for a plan");
    }
    if (move.kind == MOVE_WAIT) learner_back_off(l);
    return move;
}

struct move learner_choose(struct learner *l, bool is_prepared) {
    const struct findings *f = &l->history.findings;
    struct situation *now = &l->now;
    now->is_prepared = is_prepared;
    now->pass_seconds = pass_seconds(l);
    if (f->preparing_seconds > 0) now->preparing_seconds = f->preparing_seconds;
    now->orders_in_hand = 1U << ORDERING_NONE_INDEX | 1U << l->ordering |
                          1U << f->candidates[now->holder].ordering |
                          1U << f->candidates[max64(f->stored, 0)].ordering;
    now->room = INFINITY;
    if (now->pass_seconds == 0 || budget_choose(&l->history, now).kind == MOVE_WAIT)
        return (struct move){.kind = MOVE_WAIT};
    return choose_within_room(l);
}

bool learner_is_due(struct learner *l) {
    double calls = l->now.life.calls;
    if (calls < l->next_review || l->challenger || learner_is_inherited(l) ||
        (l->holder && (!l->is_rated || laps_pace(&l->holder_laps) == 0)))
        return false;
    l->next_review = calls + floor(calls / 32);
    return learner_choose(l, false).kind != MOVE_WAIT;
}

void learner_back_off(struct learner *l) {
    snprintf(l->obstacle, sizeof l->obstacle, "%s", error_message());
    l->next_review = 2 * l->now.life.calls + 1;
}

void learner_enter(struct learner *l, lartune_plan *plan, int index) {
    l->builds++;
    if (l->holder) {
        l->challenging = index;
        l->duel = (struct duel){0};
        l->challenger = plan;
    } else {
        l->now.holder = index;
        l->is_rated = false;
        l->holder_laps = (struct laps){0};
        l->holder = plan;
    }
    learner_count_bytes(l);
}

lartune_plan *learner_plan(const struct learner *l) {
    bool is_challenged = l->challenger && !l->duel.is_holders_turn && !learner_is_inherited(l);
    return is_challenged ? l->challenger : l->holder;
}

static bool is_time_to_save(const struct learner *l) {
    return l->unsaved.seconds >= FIRST_SAVE_SECONDS && 2 * l->unsaved.seconds > l->now.life.seconds;
}

/* A new plan's first call is not typical of it. */
static bool can_rate_holder(const struct learner *l) {
    return l->holder && !l->is_rated && l->holder_laps.count > LAPS_NEEDED;
}

static void count(struct learner *l, struct totals more) {
    l->now.life = totals_sum(l->now.life, more);
    l->unsaved = totals_sum(l->unsaved, more);
}

bool learner_record(struct learner *l, bool by_library, const struct operands *o, double seconds) {
    int columns = l->key.problem.columns;
    double passes = passes_of(o) * (columns ? (double)o->columns / columns : 1);
    if (passes <= 0 || learner_is_inherited(l)) return false;
    count(l, (struct totals){.calls = 1, .passes = passes, .seconds = fmax(seconds, 0)});
    double lap = fmax(seconds, LEAST_SECONDS) / passes;
    bool by_holder = !by_library && learner_plan(l) == l->holder;
    if (by_library || (by_holder && l->now.holder == BASELINE_INDEX))
        laps_add(&l->baseline_laps, lap);
    if (!by_library && l->challenger)
        l->has_verdict = duel_record(&l->duel, &l->holder_laps, lap);
    else if (by_holder)
        laps_add(&l->holder_laps, lap);
    return l->has_verdict || can_rate_holder(l) || is_time_to_save(l);
}

static void note_trial(struct learner *l, int index, double share) {
    if (index == BASELINE_INDEX) return;
    struct noted_candidate *c = candidate(l, index);
    l->has_new_findings = true;
    c->trials = (int)min64(c->trials + 1, INT16_MAX);
    c->measured_share = fmin(fmax(share, 1e-6), 1e6);
}

/* Against the baseline's calls in this life, or else its stored time, which is less sure. */
static void rate_holder(struct learner *l) {
    const struct noted_candidate *c = candidate(l, l->now.holder);
    bool is_timed_now = laps_pace(&l->baseline_laps) > 0;
    double share = ratio(laps_pace(&l->holder_laps), learner_baseline_seconds(l));
    if (is_timed_now || !c->trials || share >= SUSPECT_SHARE) note_trial(l, l->now.holder, share);
    l->is_rated = true;
    if (l->now.holder != BASELINE_INDEX && c->measured_share < WINNING_SHARE) learner_store(l, 0);
}

/* The baseline's share is 1, so a duel with it rates the other plan. */
static void give_verdict(struct learner *l) {
    int holder = l->now.holder, challenger = l->challenging;
    if (challenger == BASELINE_INDEX)
        note_trial(l, holder, 1 / l->duel.ratio);
    else
        note_trial(l, challenger, l->duel.ratio * noted_share(candidate(l, holder)));
    const struct history *h = &l->history;
    l->now.barred |= 1U << challenger;
    if (budget_call_seconds(h, &l->now, challenger, noted_share(candidate(l, challenger))) <
        WINNING_SHARE *
            budget_call_seconds(h, &l->now, holder, noted_share(candidate(l, holder)))) {
        lartune_plan *beaten = l->holder;
        l->holder = l->challenger;
        l->challenger = beaten;
        l->now.holder = challenger;
        l->holder_laps = l->duel.challenger;
    }
    discard(&l->challenger);
    l->has_verdict = false;
    learner_count_bytes(l);
    learner_store(l, 0);
}

void learner_settle(struct learner *l) {
    UNASKED_WORK(1);
    if (l->has_verdict) give_verdict(l);
    if (can_rate_holder(l)) rate_holder(l);
    if (l->has_new_findings || is_time_to_save(l)) learner_save_history(l);
}

void learner_see_change(struct learner *l) {
    if (learner_is_inherited(l)) return;
    count(l, (struct totals){.changes = l->key.values == LARTUNE_VALUES_COPY});
    if (l->challenger) l->next_review = 2 * l->now.life.calls;
    discard(&l->challenger);
    learner_count_bytes(l);
}

void learner_drop(struct learner *l, double lost_share) {
    UNASKED_WORK(1);
    int latest = learner_plan(l) == l->holder ? l->now.holder : l->challenging;
    if (l->holder && lost_share > 0) {
        note_trial(l, latest, lost_share);
        l->now.barred |= 1U << latest;
        learner_store(l, latest);
    } else if (l->holder) {
        l->now.barred &= ~(1U << l->now.holder);
    }
    discard(&l->challenger);
    discard(&l->holder);
    l->now.holder = BASELINE_INDEX;
    learner_count_bytes(l);
}

const char *learner_reason(const struct learner *l, bool *is_lasting) {
    const struct findings *f = &l->history.findings;
    *is_lasting = !*l->obstacle;
    if (*l->obstacle) return l->obstacle;
    for (int i = 1; i < f->count; i++)
        if (noted_share(&f->candidates[i]) < WINNING_SHARE)
            return "it has had too few calls to repay a plan";
    return f->is_surveyed ? "no plan promises to be faster"
                          : "it has had too few calls to be tuned";
}
