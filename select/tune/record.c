#include "select/tune/tune.h"

#include <math.h>

#include "features/picture.h"
#include "features/rd/reuse.h"

bool record_choice(struct tuning *tuning, const struct candidates *all, struct new_plan *plan) {
    const struct tune_request *request = tuning->request;
    const struct candidate *winner = all->list[0];
    bool forced = request_is_forced(request);
    *plan = (struct new_plan){.old_index = winner->reordered->old_index,
                              .rewrites = winner->setup.rewrites};
    plan->entry = (struct plan_entry){
        .key = request_key(request, tuning->a->type, all->values),
        .chosen_by = forced          ? "user"
                     : tuning->clock ? "timing"
                                     : "model",
        .gate_verdict = verdict_names[all->verdict],
        .gate_speedup = all->gate_speedup,
        .predicted = {winner->predicted, all->baseline->predicted, winner->predicted_load},
        .measured = {winner->measured, all->baseline->measured, winner->measured_load},
        .expected_calls = request->usage.calls ? request->usage.calls : request->calls,
        .memory_bytes = llround(winner->bytes),
        .machine = tuning_keep(tuning, machine_to_json(&request->machine)),
        .model = tuning->predictor->id,
        .details = all->details,
    };
    /* The last place goes to the original order, for when the permutation is lost, or a peer has
     * won and there is none. */
    bool has_unordered = request->orderings && winner->kernel->role != ROLE_PEER;
    for (int i = 0; i < all->count && plan->entry.choice_count < MAX_CHOICES; i++) {
        const struct candidate *c = all->list[i];
        has_unordered |= !c->reordered->old_index && c->kernel->role != ROLE_PEER;
        if (!has_unordered && plan->entry.choice_count == MAX_CHOICES - 1) continue;
        plan->entry.choices[plan->entry.choice_count++] = (struct plan_choice){
            c->kernel->name, c->reordered->ordering->name,
            tuning_keep(tuning, candidate_parameters(c)), c->predicted, c->measured};
    }
    if (!tuning->pattern)
        tuning->pattern =
            tuning_keep(tuning, picture_take(tuning->a, NULL, request->problem.transposed));
    plan->pattern = tuning->pattern;
    return plan->pattern || fail_memory();
}

static json_t *reuse_shares(const struct features *features) {
    json_t *shares = json_array();
    int first = features_find(features, "target_rd_0");
    for (int bin = 0; first >= 0 && bin < REUSE_BINS; bin++)
        json_array_append_new(shares, json_real(round(1e4 * features->values[first + bin]) / 1e4));
    return shares;
}

bool record_locality(const struct tuning *tuning, const struct candidates *all) {
    const struct reordered *after = all->list[0]->reordered;
    json_t *locality =
        json_pack("{s:o}", "reuse_before", reuse_shares(&all->baseline->reordered->features));
    if (after->old_index) {
        json_put(&locality, "reuse_after", reuse_shares(&after->features));
        json_put(&locality, "pattern_after",
                 picture_take(tuning->a, after->old_index, tuning->request->problem.transposed));
    }
    return candidates_add_detail(all, "locality", locality);
}
