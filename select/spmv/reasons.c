#include "select/spmv/reasons.h"

#include <math.h>
#include <string.h>

#include "core/numeric.h"
#include "features/glossary.h"
#include "manifest/json.h"
#include "select/spmv/coverage.h"

enum { MOST_REASONS = 3 };
static const double LEAST_EFFECT = 0.01; /* in a logarithm, so 1% */

static bool is_stronger(const struct features *effects, int i, int j) {
    return fabs(effects->values[i]) > fabs(effects->values[j]);
}

/* Features that mean much the same split an effect among them. Each such group's effect goes to
 * its strongest member. */
static void pool_synonyms(struct features *effects) {
    char meanings[MAX_FEATURES][MEANING_LENGTH];
    double pooled[MAX_FEATURES] = {0};
    for (int i = 0; i < effects->count; i++) feature_meaning(effects->names[i], meanings[i]);
    for (int i = 0; i < effects->count; i++) {
        int strongest = -1;
        for (int j = 0; j < effects->count; j++)
            if (strcmp(meanings[i], meanings[j]) == 0 &&
                (strongest < 0 || is_stronger(effects, j, strongest)))
                strongest = j;
        pooled[strongest] += effects->values[i];
    }
    memcpy(effects->values, pooled, sizeof pooled);
}

/* The few largest of the effects, in either direction. It spends them. */
static json_t *leading_features(const struct models *models, const struct features *features,
                                struct features *effects) {
    json_t *list = json_array();
    pool_synonyms(effects);
    while (effects->count > 0 && json_array_size(list) < MOST_REASONS) {
        int top = 0;
        double value = 0;
        for (int i = 1; i < effects->count; i++)
            if (is_stronger(effects, i, top)) top = i;
        const char *name = effects->names[top];
        if (fabs(effects->values[top]) < LEAST_EFFECT || !features_get(features, name, &value))
            break;
        json_array_append_new(list, json_pack("{s:s, s:f, s:o, s:f}", "name", name, "value", value,
                                              "typical",
                                              json_number_or_null(coverage_typical(models, name)),
                                              "factor", exp(effects->values[top])));
        effects->values[top] = 0;
    }
    return list;
}

static json_t *demand_to_json(struct demand d) {
    return json_pack("{s:f, s:f, s:f}", "core", 1e-9 * d.ns[RESOURCE_CORE], "stream",
                     1e-9 * d.ns[RESOURCE_STREAM], "wait", 1e-9 * d.ns[RESOURCE_WAIT]);
}

json_t *reasons_for_kernel(const struct forecast *f, const struct candidate *winner,
                           const struct candidate *rival) {
    const struct models *models = f->models;
    const struct candidate *sides[] = {winner, rival};
    double trust = winner->setup.live && models->has_physics ? 0 : 1 - f->doubt;
    struct effects gain = {0}; /* of the rival's time over the winner's */
    for (int side = 0; side < 2; side++) {
        const struct trees *trees = &models->kernels[sides[side]->index];
        if (!trees->booster && !models->has_physics) return json_null();
        /* Without physics, the others are predicted over plain CSR, whose trees then cancel. */
        bool counts =
            trees->booster && (models->has_physics || sides[side]->index != BASELINE_INDEX);
        if (counts && !trees_add_effects(trees, f->features, side ? trust : -trust, &gain))
            return NULL;
    }
    double speedup = exp(effects_total(&gain)), usual = exp(gain.base);
    if (models->has_physics) {
        double shuffle = spmv_shuffle_seconds(&f->job, &models->factors);
        double corrected = ratio(rival->predicted - candidate_shuffles(rival) * shuffle,
                                 winner->predicted - candidate_shuffles(winner) * shuffle);
        usual *= corrected / speedup;
        speedup = corrected;
    }
    json_t *reasons = json_pack("{s:s, s:f, s:f, s:o}", "rival", rival->kernel->name, "speedup",
                                speedup, "usual_speedup", usual, "features",
                                leading_features(models, f->features, &gain.of));
    if (models->has_physics)
        json_put(
            &reasons, "demands",
            json_pack("[o, o]", demand_to_json(winner->demand), demand_to_json(rival->demand)));
    return reasons;
}

/* The score's effects are scaled to add up to the logarithm's. */
json_t *reasons_for_gate(const struct models *models, lartune_vectors vectors,
                         const struct features *features) {
    const struct gate *gate = &models->gates[vectors];
    struct effects gain = {0};
    if (!models_add_gate_effects(models, vectors, features, &gain)) return NULL;
    double score = effects_total(&gain), usual = gate_speedup(gate, gain.base);
    double rise = log(gate_speedup(gate, score) / usual);
    for (int i = 0; score != gain.base && i < gain.of.count; i++)
        gain.of.values[i] *= rise / (score - gain.base);
    return json_pack("{s:f, s:o}", "usual_speedup", usual, "features",
                     leading_features(models, features, &gain.of));
}
