/* The learner's work on the matrix itself: surveying it, and building candidates. */
#include <math.h>
#include <string.h>

#include "core/clock.h"
#include "core/file.h"
#include "features/picture.h"
#include "matrix/block_csr.h"
#include "matrix/permute.h"
#include "runtime/first_use/learner.h"
#include "runtime/settings.h"
#include "select/survey.h"

/* Of a survey's prospects, in the original order and under another. */
enum { NOTED_UNORDERED = 6, NOTED_REORDERED = 3 };
/* No plan is larger than so many times the matrix and its operands, and some slack. */
static const double MOST_GROWTH = 3, SLACK_BYTES = 1 << 20;
/* Of the holder's time: a prediction from which a computed ordering is not even tried. */
static const double HOPELESS = 1.4;

/* What one step works with. */
struct step {
    plan_input *input;
    struct pool *converted;    /* as learner_advance's */
    const struct csr *ordered; /* the matrix under the ordering that this step computed, or NULL */
    struct pool scratch;
};

static bool is_bounded(const struct learner *l, const struct csr *a, double bytes) {
    double operands = vector_bytes(a) * fmax(l->key.problem.columns, 1);
    return bytes <= MOST_GROWTH * (l->now.csr_bytes + operands) + SLACK_BYTES;
}

static double share_of(const struct survey *s, double seconds) {
    return s->baseline.seconds > 0 ? fmax(seconds / s->baseline.seconds, 1e-6) : 1;
}

static void note_survey(struct learner *l, const struct csr *a, const struct survey *s,
                        double order_seconds) {
    struct findings *f = &l->history.findings;
    for (int i = 0; i < s->count && i < (s->old_index ? NOTED_REORDERED : NOTED_UNORDERED); i++) {
        const struct prospect *p = &s->prospects[i];
        struct noted_candidate c = {.kernel = p->kernel,
                                    .ordering = p->ordering,
                                    .predicted_share = share_of(s, p->seconds),
                                    .load_seconds = p->load_seconds,
                                    .order_seconds = order_seconds,
                                    .bytes = p->bytes};
        memcpy(c.parameters, p->parameters, sizeof c.parameters);
        if (is_bounded(l, a, c.bytes)) findings_note(f, &c);
    }
    for (const struct hope *h = s->hopes; h < s->hopes + s->hope_count; h++)
        findings_note(f, &(struct noted_candidate){.ordering = h->ordering,
                                                   .predicted_share = share_of(s, h->seconds),
                                                   .load_seconds = h->load_seconds,
                                                   .order_seconds = h->order_seconds,
                                                   .bytes = h->bytes});
    l->has_new_findings = true;
}

/* Under an ordering, it leaves the learner with the permutation. */
static bool survey(struct learner *l, struct step *step, int ordering) {
    SCOPED_POOL(scratch);
    struct csr a = step->input->host;
    struct survey found;
    bool transposes = l->key.problem.transposed && !l->terms.is_given_transpose;
    bool reorders = ordering != ORDERING_NONE_INDEX;
    int64_t start = clock_nanoseconds(CLOCK_MONOTONIC);
    if (((transposes || reorders) && !csr_expand(&a, &scratch)) ||
        (transposes && !csr_transpose(&a, &scratch, &a)) ||
        !survey_take(&a, &l->key.problem, &l->terms.machine, l->key.values, ordering,
                     learner_baseline_seconds(l), &step->scratch, &found))
        return false;
    note_survey(l, &a, &found, reorders ? seconds_since(start) : 0);
    if (!reorders) return l->history.findings.is_surveyed = true;
    l->ordering = ORDERING_NONE_INDEX;
    pool_release(&l->order_pool);
    if (!found.old_index) return fail("ordering %s does not suit it", orderings[ordering]->name);
    l->old_index = pool_copy(&l->order_pool, found.old_index, permutation_length(a.rows, a.cols),
                             sizeof *l->old_index);
    if (l->old_index) l->ordering = ordering;
    step->ordered = found.ordered;
    return l->old_index != NULL;
}

/* A computed permutation comes first: a stored one may differ, and not match the step's matrix. */
static bool give_order(struct learner *l, struct step *step, int ordering, lartune_plan *plan) {
    if (ordering == ORDERING_NONE_INDEX) return true;
    bool takes_holders = l->ordering != ordering &&
                         l->history.findings.candidates[l->now.holder].ordering == ordering;
    if (!takes_holders && l->ordering != ordering) {
        plan->old_index = learner_stored_order(l, ordering, &plan->pool);
        if (plan->old_index) return true;
        if (!survey(l, step, ordering)) return false;
    }
    plan->old_index =
        pool_copy(&plan->pool, takes_holders ? l->holder->old_index : l->old_index,
                  permutation_length(plan->shape.rows, plan->shape.cols), sizeof *plan->old_index);
    return plan->old_index != NULL;
}

static void describe(const struct learner *l, int index, lartune_plan *plan) {
    const struct noted_candidate *c = &l->history.findings.candidates[index];
    const char *fault = l->cache_fault;
    char *text = plan->description;
    int length = snprintf(text, sizeof plan->description, "kernel %s, ordering %s", c->kernel->name,
                          orderings[c->ordering]->name);
    plan->facts.kernel_length = length;
    bool is_recalled = l->cache && index == l->history.findings.stored;
    snprintf(text + length, sizeof plan->description - length, ", %s%.*s%s%s",
             is_recalled               ? "from the cache in "
             : index == BASELINE_INDEX ? "unless the calls repay another"
                                       : "tuned on first use",
             is_recalled ? (int)whole_characters(l->cache, 512) : 0, is_recalled ? l->cache : "",
             fault ? "; nothing is remembered: " : "", fault ? fault : "");
    plan->choice_length = strlen(text);
}

/* One stall must not rule a plan out for ever. A later load will have to permute the matrix too. */
static void note_load(struct noted_candidate *c, double seconds, bool was_spared_permuting) {
    if (was_spared_permuting)
        c->load_seconds = fmax(c->load_seconds, seconds);
    else if (c->trials > 0 && c->load_seconds > 0)
        c->load_seconds = fmin(seconds, (seconds + c->load_seconds) / 2);
    else
        c->load_seconds = seconds;
}

/* Plain CSR reads the matrix that the caller keeps for the learner, where it can. */
static bool build_plan(struct learner *l, struct step *step, int index, lartune_plan *plan) {
    struct noted_candidate *c = &l->history.findings.candidates[index];
    enum operation_id operation = l->key.problem.operation;
    if (!give_order(l, step, c->ordering, plan)) return false;
    plan->kernel = c->kernel;
    memcpy(plan->setup.parameters, c->parameters, sizeof c->parameters);
    plan->setup.live |=
        index == BASELINE_INDEX && (operation == OPERATION_SPMV || operation == OPERATION_SPMM);
    struct kernel_setup setup = plan->setup;
    setup.ordered = step->ordered;
    int64_t start = clock_nanoseconds(CLOCK_MONOTONIC);
    if (!plan_build(plan, &setup, step->input, &plan->built) || !plan_start(plan)) return false;
    note_load(c, seconds_since(start), step->ordered != NULL);
    c->bytes = (double)plan_bytes(plan);
    describe(l, index, plan);
    return true;
}

static bool build(struct learner *l, struct step *step, int index) {
    lartune_plan *plan = plan_with_terms(&l->terms);
    if (!plan || !build_plan(l, step, index, plan)) {
        lartune_plan_destroy(plan);
        l->now.barred |= (uint32_t)(error_status() != LARTUNE_OUT_OF_MEMORY) << index;
        return false;
    }
    if (step->converted) pool_adopt(&plan->built.converted, step->converted);
    learner_enter(l, plan, index);
    return true;
}

bool learner_build_baseline(struct learner *l, plan_input *a) {
    return build(l, &(struct step){.input = a}, BASELINE_INDEX);
}

/* Computes the ordering that a hope stands for. Its best prospect is then worth a trial at once,
 * since the permutation is stored only with a winner. Sets *index to that, or to -1. */
static bool pursue_hope(struct learner *l, struct step *step, int *index) {
    struct findings *f = &l->history.findings;
    struct noted_candidate *hope = &f->candidates[*index];
    int first_new = f->count;
    bool is_surveyed = survey(l, step, hope->ordering);
    if (is_surveyed || error_status() != LARTUNE_OUT_OF_MEMORY) hope->predicted_share = 1e6;
    bool may_win =
        first_new < f->count && f->candidates[first_new].predicted_share <
                                    HOPELESS * noted_share(&f->candidates[l->now.holder]);
    *index = is_surveyed && may_win ? first_new : -1;
    return is_surveyed;
}

static bool advance(struct learner *l, struct step *step, bool *is_exploring) {
    const struct csr *a = &step->input->host;
    if (!learner_identify(l, a)) return false;
    if (!l->history.findings.is_surveyed && !survey(l, step, ORDERING_NONE_INDEX)) return false;
    struct move move = learner_choose(l, true);
    *is_exploring = move.is_exploring;
    if (move.kind != MOVE_TRY) return true;
    int index = move.candidate;
    if (!l->history.findings.candidates[index].kernel && !pursue_hope(l, step, &index))
        return false;
    if (index < 0) return true;
    if (l->cache && !l->pattern && l->history.findings.stored == NONE_STORED && !csr_blocks(a))
        l->pattern = picture_take(a, NULL, l->terms.is_given_transpose);
    return build(l, step, index);
}

void learner_advance(struct learner *l, plan_input *a, struct pool *converted,
                     double preparing_seconds) {
    USE_THREADS(l->terms.setup.threads);
    UNASKED_WORK(plan_threads_to_build(&l->terms, &a->host));
    struct findings *f = &l->history.findings;
    int64_t start = clock_nanoseconds(CLOCK_MONOTONIC);
    bool is_exploring = false;
    *l->obstacle = '\0';
    if (f->preparing_seconds == 0 || preparing_seconds < f->preparing_seconds)
        f->preparing_seconds = preparing_seconds;
    struct step step = {a, .converted = converted};
    if (!advance(l, &step, &is_exploring)) learner_back_off(l);
    pool_release(&step.scratch);
    if (is_exploring) {
        double seconds = preparing_seconds + seconds_since(start);
        l->now.life.exploring_seconds += seconds;
        l->unsaved.exploring_seconds += seconds;
    }
    if (l->has_new_findings) learner_save_history(l);
}
