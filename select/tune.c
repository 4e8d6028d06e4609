#include "select/tune.h"

#include <errno.h>
#include <math.h>

#include "core/error.h"
#include "core/numeric.h"
#include "features/picture.h"
#include "features/rd/reuse.h"
#include "select/coverage.h"
#include "select/progress.h"
#include "select/reasons.h"

enum { SHORTLIST = 4 };

struct contest {
    struct candidate plain;                   /* the baseline; eligible only if it is in the list */
    struct candidate *ranked[MAX_CANDIDATES]; /* best first */
    int count;
    double gate_speedup; /* NaN for a rectangular matrix */
    enum verdict verdict;
};

static const struct arrangement *arrange(struct study *study, int index) {
    if (!study->arrangements[index]) {
        progress_show((double)index / ordering_count, "analysing, with ordering %s",
                      orderings[index]->name);
        study->arrangements[index] = arrangement_new(study->a, orderings[index],
                                                     &study->request->machine, true, &study->pool);
    }
    return study->arrangements[index];
}

struct plan_key request_key(const struct tune_request *request, lartune_value_type type,
                            lartune_values values) {
    struct plan_key key = plan_key_spmv(request->machine.target, type, request->machine.threads,
                                        values, request->vectors);
    key.transposed = request->transposed;
    return key;
}

bool tune_allows_live(const struct tune_request *request) {
    if (request->transposed) return may_transpose(request->machine.target, LARTUNE_VALUES_LIVE);
    if (request->orderings && !(request->orderings & 1U << ORDERING_NONE_INDEX))
        return fail("a live plan cannot be reordered");
    return !request->kernel || request->kernel->can_be_live ||
           fail("kernel %s cannot read live values", request->kernel->name);
}

static bool is_worth_trying(const struct study *study, int index, lartune_values values,
                            enum verdict verdict) {
    const struct tune_request *request = study->request;
    if (index != ORDERING_NONE_INDEX && values == LARTUNE_VALUES_LIVE) return false;
    if (request->orderings) return request->orderings >> index & 1;
    return index == ORDERING_NONE_INDEX ||
           (verdict_allows_ordering(verdict, request->is_static) &&
            is_tried_unasked(orderings[index], study->a, &request->machine));
}

static bool enter(struct study *study, const struct arrangement *arrangement, lartune_values values,
                  struct contest *contest) {
    const struct tune_request *request = study->request;
    const struct registry *registry = registry_of(request->machine.target);
    for (int k = 0; k < registry->count; k++) {
        const struct kernel *kernel = registry->kernels[k];
        if ((request->kernel && kernel != request->kernel) || !kernel_may_be_chosen(kernel))
            continue;
        if (!request->kernel && !arrangement_suits(arrangement, kernel, k)) continue;
        struct candidate *c = k == KERNEL_CSR_INDEX && arrangement == contest->plain.arrangement
                                  ? &contest->plain
                                  : pool_take(&study->pool, 1, sizeof *c);
        if (!c) return false;
        if (!candidate_init(c, study->a, arrangement, k, &request->machine, values,
                            request->vectors))
            continue;
        if (!candidate_predict(c, study->a, request->models)) return false;
        contest->ranked[contest->count++] = c;
    }
    return true;
}

static bool predict(struct study *study, lartune_values values, struct contest *contest) {
    const struct tune_request *request = study->request;
    const struct arrangement *original = arrange(study, ORDERING_NONE_INDEX);
    if (!original || !models_check_inputs(request->models, &original->features) ||
        !candidate_init(&contest->plain, study->a, original, KERNEL_CSR_INDEX, &request->machine,
                        values, request->vectors) ||
        !candidate_predict(&contest->plain, study->a, request->models))
        return false;
    if (!models_consult_gate(request->models, request->vectors, &original->features,
                             &contest->gate_speedup, &contest->verdict))
        return false;
    for (int i = 0; i < ordering_count; i++) {
        if (!is_worth_trying(study, i, values, contest->verdict)) continue;
        const struct arrangement *arrangement = arrange(study, i);
        if (!arrangement || !enter(study, arrangement, values, contest)) return false;
    }
    return contest->count > 0; /* or else the forced kernel has said why it declines */
}

/* The time of a product, with its share of the loading. */
static double cost_of(const struct candidate *c, int64_t calls) {
    if (!isnan(c->measured)) return c->measured + ratio(c->measured_load, (double)calls);
    return handicapped(c->predicted, c->arrangement->old_index != NULL) +
           ratio(c->predicted_load, (double)calls);
}

/* Those that were timed come first. */
static bool ranks_before(const struct candidate *a, const struct candidate *b, int64_t calls) {
    if (isnan(a->measured) != isnan(b->measured)) return isnan(b->measured);
    return cost_of(a, calls) < cost_of(b, calls);
}

static void rank(struct contest *contest, int64_t calls) {
    for (int i = 1; i < contest->count; i++) {
        struct candidate *c = contest->ranked[i];
        int at = i;
        for (; at > 0 && ranks_before(c, contest->ranked[at - 1], calls); at--)
            contest->ranked[at] = contest->ranked[at - 1];
        contest->ranked[at] = c;
    }
}

/* Times plain CSR, the best few, and the best two in the original order, which a model that
 * overrates reordering would otherwise crowd out. Another library's kernels are always timed in
 * that order, so that the plan is never the slower. An untrained estimate rules nothing out. */
static bool confirm(const struct study *study, struct contest *contest) {
    struct candidate *timed[MAX_CANDIDATES + 1] = {&contest->plain};
    int count = 1, unordered = 0, kept = 0;
    for (int i = 0; i < contest->count; i++) {
        struct candidate *c = contest->ranked[i];
        bool leads_unordered =
            !c->arrangement->old_index && (++unordered <= 2 || c->kernel->role == ROLE_LIBRARY);
        if (c != &contest->plain &&
            (i < SHORTLIST || leads_unordered || study->request->models->untrained))
            timed[count++] = c;
    }
    if (!candidates_measure(timed, count, study->a, MEASURE_SPARINGLY) ||
        !candidates_are_right(timed, count))
        return false;
    for (int i = 0; i < contest->count; i++)
        if (contest->ranked[i]->outcome <= OUTCOME_RIGHT)
            contest->ranked[kept++] = contest->ranked[i];
    if (kept == 0)
        return fail("kernel %s cannot be used: %s", contest->ranked[0]->kernel->name,
                    contest->ranked[0]->outcome == OUTCOME_ABSENT
                        ? error_message()
                        : "its product is outside the guarantees");
    contest->count = kept;
    rank(contest, study->request->calls);
    return true;
}

json_t *candidate_parameters(const struct candidate *c) {
    json_t *object = json_object();
    const char *const *names = c->kernel->parameter_names;
    for (int i = 0; i < MAX_PARAMETERS && names[i]; i++)
        json_object_set_new(object, names[i], json_integer(c->setup.parameters[i]));
    return object;
}

static json_t *kept(struct study *study, json_t *value) {
    if (!study->json) study->json = json_array();
    return json_array_append_new(study->json, value) == 0 ? value : NULL;
}

static void record(struct study *study, const struct contest *contest, lartune_values values,
                   struct new_plan *plan) {
    const struct tune_request *request = study->request;
    const struct candidate *winner = contest->ranked[0];
    bool forced = request->kernel || request->orderings;
    plan->old_index = winner->arrangement->old_index;
    plan->entry = (struct plan_entry){
        .key = request_key(request, study->a->type, values),
        .chosen_by = forced               ? "user"
                     : request->is_static ? "model"
                                          : "timing",
        .gate_verdict = verdict_names[contest->verdict],
        .gate_speedup = contest->gate_speedup,
        .predicted = {winner->predicted, contest->plain.predicted, winner->predicted_load},
        .measured = {winner->measured, contest->plain.measured, winner->measured_load},
        .expected_calls = request->calls,
        .memory_bytes = llround(winner->bytes),
        .machine = kept(study, machine_to_json(&request->machine)),
        .model = request->models->id,
    };
    /* The last place goes to the original order, for when the permutation is lost. */
    bool has_unordered = request->orderings != 0;
    for (int i = 0; i < contest->count && plan->entry.choice_count < MAX_CHOICES; i++) {
        const struct candidate *c = contest->ranked[i];
        has_unordered |= !c->arrangement->old_index;
        if (!has_unordered && plan->entry.choice_count == MAX_CHOICES - 1) continue;
        plan->entry.choices[plan->entry.choice_count++] =
            (struct plan_choice){c->kernel->name, c->arrangement->ordering->name,
                                 kept(study, candidate_parameters(c)), c->predicted, c->measured};
    }
}

/* The next best kernel on the winner's ordering, or else plain CSR; NULL if that is the winner. */
static const struct candidate *rival_of(const struct contest *contest) {
    const struct candidate *winner = contest->ranked[0];
    for (int i = 1; i < contest->count; i++)
        if (contest->ranked[i]->arrangement == winner->arrangement) return contest->ranked[i];
    return winner->index == KERNEL_CSR_INDEX ? NULL : &contest->plain;
}

static bool explain(struct study *study, const struct contest *contest, struct plan_entry *entry) {
    const struct tune_request *request = study->request;
    const struct models *models = request->models;
    const struct features *features = &contest->plain.arrangement->features;
    const struct candidate *rival = rival_of(contest);
    if (models->untrained) return true;
    bool gated = !isnan(contest->gate_speedup) && entry->key.values == LARTUNE_VALUES_COPY;
    json_auto_t *kernel =
        rival ? reasons_for_kernel(models, contest->ranked[0], rival) : json_null();
    json_auto_t *gate = gated ? reasons_for_gate(models, request->vectors, features) : json_null();
    if (!kernel || !gate) return false;
    entry->reasons = kept(study, json_pack("{s:O, s:O}", "kernel", kernel, "gate", gate));
    entry->warnings =
        kept(study, coverage_warnings(models, features, &request->machine, study->a->type));
    return true;
}

static json_t *reuse_shares(const struct features *features) {
    json_t *shares = json_array();
    int first = features_find(features, "target_rd_0");
    for (int bin = 0; first >= 0 && bin < REUSE_BINS; bin++)
        json_array_append_new(shares, json_real(round(1e4 * features->values[first + bin]) / 1e4));
    return shares;
}

/* What lets a report be drawn without the matrix. */
static bool depict(struct study *study, const struct contest *contest, struct new_plan *plan) {
    const struct arrangement *after = contest->ranked[0]->arrangement;
    bool transposed = study->request->transposed;
    if (!study->pattern) study->pattern = kept(study, picture_take(study->a, NULL, transposed));
    plan->pattern = study->pattern;
    json_t *before = reuse_shares(&contest->plain.arrangement->features);
    plan->entry.locality =
        kept(study, after->old_index
                        ? json_pack("{s:o, s:o, s:o}", "reuse_before", before, "reuse_after",
                                    reuse_shares(&after->features), "pattern_after",
                                    picture_take(study->a, after->old_index, transposed))
                        : json_pack("{s:o}", "reuse_before", before));
    return (plan->pattern && plan->entry.locality) || fail_system(ENOMEM);
}

bool tune_plan(struct study *study, lartune_values values, struct new_plan *plan) {
    struct contest contest = {0};
    if (!predict(study, values, &contest)) return false;
    rank(&contest, study->request->calls);
    if (!study->request->is_static && !confirm(study, &contest)) return false;
    record(study, &contest, values, plan);
    return explain(study, &contest, &plan->entry) && depict(study, &contest, plan);
}

void study_release(struct study *study) {
    json_decref(study->json);
    pool_release(&study->pool);
}
