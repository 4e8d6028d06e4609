#include "runtime/first_use/budget.h"

#include <math.h>

#include "core/numeric.h"
#include "reorder/ordering.h"

/* A matrix that has no more passes than this is never experimented on. */
static const double FREE_PASSES = 20;
/* Round guesses, before a survey: the best share, and the time to survey and load a step. */
static const double LIKELY_SHARE = 0.5, LIKELY_STEP_SECONDS = 7e-9;
/* To write a manifest and its permutation. */
static const double STORING_SECONDS = 3e-3;
/* Of the calls' time: what may go on candidates that promise little, or be lost on one bet. */
static const double RISKED_SHARE = 0.03;
/* A trial needs so many calls. */
static const double TRIAL_CALLS = 12;
/* An untried candidate's share is doubted by the first. A tried one must save the second. */
static const double DOUBT = 1.12, LEAST_GAIN = 0.03;
/* With bad luck, an untried candidate takes so many times its predicted share, and time to load. */
static const double BAD_SHARE = 1.35, BAD_LOAD = 1.5;
/* By its trials: the part of its share that a candidate might take, with luck. */
static const double LUCK[] = {0.7, 0.85};
/* The copies of the matrix that computing an ordering, or building under one, holds at once. */
static const double ORDERING_COPIES = 1.5;

/* The calls that a life which has got so far may count on: two in three such lives had as many, and
 * the caller expects no fewer. 0 if neither says. */
static double usual_calls(const struct history *h, const struct situation *s) {
    int64_t longer[KEPT_LIVES];
    int count = 0;
    for (const struct life *life = h->lives; life < h->lives + h->life_count; life++) {
        if ((double)life->calls <= s->life.calls) continue;
        int at = count++;
        for (; at > 0 && longer[at - 1] > life->calls; at--) longer[at] = longer[at - 1];
        longer[at] = life->calls;
    }
    int tercile = (count - 1) / 3;
    int64_t expected = s->life.calls < (double)s->expected_calls ? s->expected_calls : 0;
    return (double)(count == 0 ? expected
                    : expected ? min64(expected, longer[tercile])
                               : longer[tercile]);
}

/* Beyond all that is known, as many calls again are assumed. A plan is then built once the calls so
 * far would have repaid it, so at worst its own cost is lost. */
static double calls_left(const struct history *h, const struct situation *s) {
    double usual = usual_calls(h, s);
    if (usual > 0) return usual - s->life.calls;
    int64_t longest = s->expected_calls;
    for (int i = 0; i < h->life_count; i++) longest = max64(longest, h->lives[i].calls);
    return s->life.calls - (double)longest;
}

static double passes_per_call(const struct history *h, const struct situation *s) {
    struct totals all = totals_sum(h->totals, s->life);
    return all.passes > 0 ? ratio(all.passes, all.calls) : 1;
}

/* A library takes new values for nothing, and then the baseline has no time to load. */
double budget_call_seconds(const struct history *h, const struct situation *s, int candidate,
                           double share) {
    struct totals all = totals_sum(h->totals, s->life);
    double refresh = h->findings.candidates[candidate].load_seconds +
                     (candidate == BASELINE_INDEX ? 0 : s->preparing_seconds);
    return share * s->pass_seconds * passes_per_call(h, s) +
           ratio(all.changes, all.calls) * refresh;
}

static bool may_experiment(const struct history *h, const struct situation *s) {
    double sure_calls = fmax(usual_calls(h, s), s->life.calls + 1);
    bool is_callers_word = s->expected_calls > 0 && sure_calls == (double)s->expected_calls;
    return is_callers_word || sure_calls * passes_per_call(h, s) > FREE_PASSES;
}

static bool may_explore(const struct history *h, const struct situation *s, double seconds) {
    struct totals all = totals_sum(h->totals, s->life);
    return all.exploring_seconds + seconds <= RISKED_SHARE * all.seconds;
}

static struct move choose_survey(const struct history *h, const struct situation *s) {
    double work = s->preparing_seconds + LIKELY_STEP_SECONDS * s->steps;
    struct totals all = totals_sum(h->totals, s->life);
    double gain = (1 - LIKELY_SHARE) * s->pass_seconds * passes_per_call(h, s) -
                  ratio(all.changes, all.calls) * work;
    double cost = work + STORING_SECONDS, left = calls_left(h, s);
    if (!may_experiment(h, s) || s->scratch_bytes > s->room)
        return (struct move){.kind = MOVE_WAIT};
    if (left * gain >= cost) return (struct move){.kind = MOVE_SURVEY};
    bool explores = left >= TRIAL_CALLS && may_explore(h, s, cost);
    return (struct move){explores ? MOVE_SURVEY : MOVE_WAIT, .is_exploring = true};
}

/* By how much the trials so far have fallen short of their predictions. */
static double shortfall(const struct findings *f) {
    double sum = 0;
    int count = 0;
    for (const struct noted_candidate *c = f->candidates + 1; c < f->candidates + f->count; c++) {
        sum += c->measured_share / c->predicted_share;
        count += c->trials > 0;
    }
    return fmax(ratio(sum, count), 1);
}

static bool fits(const struct situation *s, const struct noted_candidate *c) {
    double copies = c->ordering == ORDERING_NONE_INDEX ? 0 : ORDERING_COPIES;
    return c->bytes + s->scratch_bytes + copies * s->csr_bytes <= s->room;
}

static double trial_seconds(const struct situation *s, const struct noted_candidate *c) {
    return (s->is_prepared ? 0 : s->preparing_seconds) + c->load_seconds +
           (s->orders_in_hand >> c->ordering & 1 ? 0 : c->order_seconds) +
           (c->trials ? 0 : STORING_SECONDS);
}

/* The seconds that a call would save. */
static double gain_of(const struct history *h, const struct situation *s, int candidate,
                      double share) {
    double held = noted_share(&h->findings.candidates[s->holder]);
    return (1 - LEAST_GAIN) * budget_call_seconds(h, s, s->holder, held) -
           budget_call_seconds(h, s, candidate, share);
}

/* One that is slower than the holder is dropped, so it loses only its trial. */
static bool is_safe_bet(const struct history *h, const struct situation *s, int candidate) {
    const struct noted_candidate *c = &h->findings.candidates[candidate];
    double left = calls_left(h, s), held = noted_share(&h->findings.candidates[s->holder]);
    double gain = fmax(gain_of(h, s, candidate, BAD_SHARE * c->predicted_share), 0);
    double loss = trial_seconds(s, c) + (BAD_LOAD - 1) * c->load_seconds - left * gain;
    double life = s->life.seconds + left * budget_call_seconds(h, s, s->holder, held);
    return may_experiment(h, s) && loss <= RISKED_SHARE * life;
}

/* What a life like this one would save, if it loaded the candidate in place of the holder. */
static double gain_in_a_life(const struct history *h, const struct situation *s, int candidate,
                             double share) {
    const struct noted_candidate *all = h->findings.candidates;
    double more_loading = all[candidate].load_seconds - all[s->holder].load_seconds +
                          (s->holder == BASELINE_INDEX ? s->preparing_seconds : 0);
    return (s->life.calls + calls_left(h, s)) * gain_of(h, s, candidate, share) -
           fmax(more_loading, 0);
}

/* For later lives' sake. Either the past ones would have repaid it twice, or it might gain with
 * luck, and is cheap beside all that the matrix has cost. */
static bool is_worth_exploring(const struct history *h, const struct situation *s, int candidate,
                               double share) {
    const struct noted_candidate *c = &h->findings.candidates[candidate];
    double cost = trial_seconds(s, c), left = calls_left(h, s);
    if (left < TRIAL_CALLS || !may_experiment(h, s)) return false;
    double past_lives = h->totals.calls / (s->life.calls + left);
    return past_lives * gain_in_a_life(h, s, candidate, share) > 2 * cost ||
           (c->trials < COUNT_OF(LUCK) && may_explore(h, s, cost) &&
            gain_in_a_life(h, s, candidate, LUCK[c->trials] * noted_share(c)) > 0);
}

/* The candidate that saves the most in this life; or else the most promising that is worth it. */
struct move budget_choose(const struct history *h, const struct situation *s) {
    const struct findings *f = &h->findings;
    if (!f->is_surveyed) return choose_survey(h, s);
    struct move repaid = {.kind = MOVE_WAIT}, explored = {.kind = MOVE_WAIT};
    double left = calls_left(h, s), doubt = DOUBT * shortfall(f), most_saved = 0, least_share = 0;
    for (int i = 0; i < f->count; i++) {
        const struct noted_candidate *c = &f->candidates[i];
        if (i == s->holder || s->barred >> i & 1 || !fits(s, c)) continue;
        double share = c->trials ? c->measured_share : doubt * c->predicted_share;
        double saved = left * gain_of(h, s, i, share) - trial_seconds(s, c);
        if (saved > most_saved && (c->trials || is_safe_bet(h, s, i))) {
            repaid = (struct move){MOVE_TRY, .candidate = i};
            most_saved = saved;
        }
        if ((!explored.kind || share < least_share) && is_worth_exploring(h, s, i, share)) {
            explored = (struct move){MOVE_TRY, .candidate = i, .is_exploring = true};
            least_share = share;
        }
    }
    return repaid.kind ? repaid : explored;
}
