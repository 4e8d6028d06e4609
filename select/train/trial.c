#include "select/train/trial.h"

#include "matrix/permute.h"
#include "select/spmv/method.h"
#include "select/train/timings.h"
#include "select/tune/tune.h"

static json_t *ordering_to_json(const struct reordered *reordered,
                                struct candidate *const *candidates, int count) {
    json_t *features = json_object(), *times = json_object();
    for (int i = 0; i < reordered->features.count; i++)
        json_object_set_new(features, reordered->features.names[i],
                            json_real(reordered->features.values[i]));
    for (int i = 0; i < count; i++) {
        const struct candidate *c = candidates[i];
        if (c->reordered != reordered || c->outcome != OUTCOME_RIGHT) continue;
        json_object_set_new(times, c->kernel->name,
                            json_pack("{s:f, s:f, s:f}", "original", c->measured, "permuted",
                                      reordered->old_index ? c->measured_kernel : c->measured,
                                      "load", c->measured_load));
    }
    return json_pack("{s:s, s:o, s:o}", "ordering", reordered->ordering->name, "seconds", times,
                     "features", features);
}

static bool compute_order(struct trial *trial, int index, lartune_target target) {
    return trial->orders[index] ||
           ordering_compute_for(orderings[index], trial->a, (struct ordering_use){target, 1},
                                &trial->pool, &trial->orders[index]);
}

/* On a mesh pGOrder is RCM, and `tune` then leaves it out. */
static bool repeats_rcm(const struct trial *trial, int index) {
    return index != ORDERING_RCM_INDEX &&
           permutations_match(trial->a, trial->orders[index], trial->orders[ORDERING_RCM_INDEX]);
}

static bool enter_ordering(struct tuning *t, int index, const int32_t *old_index,
                           struct candidates *all) {
    struct reordered *r = t->reordered[index] = pool_take_zeroed(&t->pool, 1, sizeof *r);
    if (!r) return false;
    r->ordering = orderings[index];
    r->old_index = old_index;
    if (!spmv_analyse(t, r, SPECTRA_ALL)) return false;
    for (int k = 0; k < request_registry(t->request)->count; k++) {
        struct candidate *c = tuning_new_candidate(t, r, k, LARTUNE_VALUES_COPY);
        if (!c) return false;
        if (spmv_kernel_suits(t, r, k)) spmv_admit(t, all, c);
    }
    return true;
}

/* Whatever a gate might say of a square matrix, and with the peers. */
static bool enter_all(struct trial *trial, struct tuning *t, struct candidates *all) {
    if (!enter_ordering(t, ORDERING_NONE_INDEX, NULL, all)) return false;
    bool may_gain = t->a->rows == t->a->cols ||
                    rectangle_may_gain(&t->reordered[ORDERING_NONE_INDEX]->features);
    bool is_wanted[MAX_ORDERINGS] = {0};
    for (int i = ORDERING_NONE_INDEX + 1; i < ordering_count; i++) {
        is_wanted[i] = tuning_wants_ordering(t, i, LARTUNE_VALUES_COPY, may_gain);
        if (is_wanted[i] && !compute_order(trial, i, t->request->machine.target)) return false;
    }
    for (int i = 0; i < ordering_count; i++)
        if (is_wanted[i] && !repeats_rcm(trial, i) && !enter_ordering(t, i, trial->orders[i], all))
            return false;
    return true;
}

json_t *trial_run(struct trial *trial, const struct machine *machine, lartune_value_type type) {
    const struct tune_request request = {.machine = *machine};
    struct csr a = *trial->a;
    SCOPED_TUNING(t) = {&a, &request, &spmv_method, .clock = &wall_clock};
    struct candidates all = {0};
    if (!csr_set_type(&a, type, &t.pool) || !enter_all(trial, &t, &all) ||
        !candidates_verify(&t, all.list, all.count, MEASURE_WITH_PARTS))
        return NULL;
    json_t *list = json_array();
    for (int i = 0; i < ordering_count; i++)
        if (t.reordered[i])
            json_array_append_new(list, ordering_to_json(t.reordered[i], all.list, all.count));
    json_t *line =
        json_pack("{s:i, s:s, s:o, s:o}", "format_version", TIMINGS_VERSION, "matrix", trial->name,
                  "machine", machine_and_rates_to_json(machine), "orderings", list);
    if (!line) error_set(LARTUNE_INVALID_INPUT, "the name is not UTF-8");
    return line;
}
