#include "select/spmv/models.h"

#include <math.h>

#include "core/error.h"
#include "core/file.h"
#include "manifest/plan_entry.h"
#include "select/model/estimate.h"

static const char FACTORS_NAME[] = "spmv.json";
static const char *const correction_names[] = {"gate-original", "gate-permuted"};

static const char *kernel_name(const struct models *models, int kernel) {
    return spmv_registry(models->target)->kernels[kernel]->name;
}

static const char *trees_path(const char *folder, const char *name, struct pool *pool) {
    return pool_print(pool, "%s/trees-%s.json", folder, name);
}

/* The build packs the shipped trees. With the id in their names, other models never meet them. */
static bool load_trees(const char *folder, bool shipped, const char *id, const char *name,
                       struct trees *trees) {
    SCOPED_POOL(scratch);
    const char *path = trees_path(folder, name, &scratch);
    const char *packed = pool_print(&scratch, "%s/trees-%s.%s.ubj", folder, name, id);
    if (scratch.failed) return false;
    if (shipped) return trees_load(trees, is_regular_file(packed) ? packed : path);
    json_auto_t *well_formed = json_file_read(path); /* its errors are clearer than XGBoost's */
    return well_formed && trees_load(trees, path);
}

static bool load_factors(const char *folder, struct spmv_factors *factors) {
    SCOPED_POOL(scratch);
    const char *path = path_join(folder, FACTORS_NAME, &scratch);
    json_auto_t *root = path ? json_file_read(path) : NULL;
    return root && (spmv_factors_from_json(root, factors) || fail_at("%s", path));
}

static bool save_factors(const char *folder, const struct spmv_factors *factors) {
    SCOPED_POOL(scratch);
    const char *path = path_join(folder, FACTORS_NAME, &scratch);
    json_auto_t *root = spmv_factors_to_json(factors);
    return path && (root || fail_memory()) && json_file_write(path, root);
}

/* Sets *loads to the object of the kernels that have trees. */
static bool parse_index(json_t *root, struct models *models, json_t **loads) {
    const char *id = NULL;
    json_t *gates = NULL;
    if (!json_check_version(root, MODELS_VERSION) ||
        !json_take(root, "model", "{s:s, s:o, s:o, s:F}", "id", &id, "gates", &gates, "load_ns",
                   loads, "reorder_load_ns", &models->reorder_load_ns))
        return false;
    snprintf(models->id, sizeof models->id, "%s", id);
    json_t *machine = json_object_get(json_object_get(root, "origin"), "machine");
    if (machine && !machine_from_json(machine, &models->machine)) return false;
    models->has_physics =
        models->target == LARTUNE_TARGET_CPU && json_is_true(json_object_get(root, "has_physics"));
    models->ranges = json_incref(json_object_get(root, "ranges"));
    for (int vectors = 0; vectors < 2; vectors++)
        if (!gate_from_json(json_object_get(gates, vectors_names[vectors]),
                            &models->gates[vectors]))
            return false;
    return json_object_get(*loads, kernel_name(models, BASELINE_INDEX)) ||
           fail("the model lacks plain CSR");
}

bool models_load(const char *folder, lartune_target target, struct models *models) {
    SCOPED_POOL(scratch);
    bool shipped = !folder;
    models->target = target;
    folder = shipped ? path_from_command("share/lartune/models", &scratch) : folder;
    folder = folder ? pool_print(&scratch, "%s/%s", folder, target_names[target]) : NULL;
    if (folder && shipped && target == LARTUNE_TARGET_CUDA && !is_folder(folder)) {
        *models = (struct models){target, ESTIMATE_ID, .untrained = true,
                                  .gates = {published_gate, published_gate}};
        return true;
    }
    const char *path = folder ? pool_print(&scratch, "%s/model.json", folder) : NULL;
    json_auto_t *root = path ? json_file_read(path) : NULL;
    json_t *loads = NULL;
    if (!root) return fail_at("cannot load the models");
    if (!parse_index(root, models, &loads)) return fail_at("%s", path);
    for (int k = 0; k < spmv_registry(models->target)->count; k++) {
        const json_t *load = json_object_get(loads, kernel_name(models, k));
        models->load_ns[k] = json_number_value(
            load ? load : json_object_get(loads, kernel_name(models, BASELINE_INDEX)));
        if (load &&
            !load_trees(folder, shipped, models->id, kernel_name(models, k), &models->kernels[k]))
            return false;
    }
    for (int v = 0; json_is_true(json_object_get(root, "gates_have_trees")) && v < 2; v++)
        if (!load_trees(folder, shipped, models->id, correction_names[v], &models->corrections[v]))
            return false;
    if (models->has_physics) return load_factors(folder, &models->factors);
    return load_trees(folder, shipped, models->id, "shuffle", &models->shuffle) &&
           (target != LARTUNE_TARGET_CPU || spmv_factors_shipped(&models->factors));
}

static bool save_trees(const char *folder, const char *name, const struct trees *trees) {
    SCOPED_POOL(scratch);
    const char *path = trees_path(folder, name, &scratch);
    return path && trees_save(trees, path);
}

bool models_save(const char *folder, const struct models *models, json_t *origin) {
    SCOPED_POOL(scratch);
    folder = pool_print(&scratch, "%s/%s", folder, target_names[models->target]);
    const char *path = folder ? pool_print(&scratch, "%s/model.json", folder) : NULL;
    if (!path || !folder_create(folder) ||
        !(models->has_physics ? save_factors(folder, &models->factors)
                              : save_trees(folder, "shuffle", &models->shuffle)))
        return false;
    for (int v = 0; v < 2; v++)
        if (!save_trees(folder, correction_names[v], &models->corrections[v])) return false;
    json_auto_t *loads = json_object();
    for (int k = 0; k < spmv_registry(models->target)->count; k++) {
        if (!models->kernels[k].booster) continue;
        if (!save_trees(folder, kernel_name(models, k), &models->kernels[k])) return false;
        json_object_set_new(loads, kernel_name(models, k), json_real(models->load_ns[k]));
    }
    // clang-format off
    json_auto_t *root = json_pack("{s:i, s:s, s:O, s:O, s:f, s:{s:o, s:o}, s:b, s:b, s:O*}",
        "format_version", MODELS_VERSION,
        "id", models->id,
        "origin", origin,
        "load_ns", loads,
        "reorder_load_ns", models->reorder_load_ns,
        "gates", vectors_names[0], gate_to_json(&models->gates[0]),
                 vectors_names[1], gate_to_json(&models->gates[1]),
        "gates_have_trees", true,
        "has_physics", models->has_physics,
        "ranges", models->ranges);
    // clang-format on
    return json_file_write(path, root);
}

void models_release(struct models *models) {
    for (int k = 0; k < MAX_KERNELS; k++) trees_release(&models->kernels[k]);
    for (int v = 0; v < 2; v++) trees_release(&models->corrections[v]);
    trees_release(&models->shuffle);
    json_decref(models->ranges);
    models->ranges = NULL;
}

bool models_check_inputs(const struct models *models, const struct features *features) {
    bool ok = trees_check_inputs(&models->shuffle, features);
    for (int v = 0; ok && v < 2; v++) ok = trees_check_inputs(&models->corrections[v], features);
    for (int k = 0; ok && k < MAX_KERNELS; k++)
        ok = trees_check_inputs(&models->kernels[k], features);
    return ok;
}

bool models_consult_gate(const struct models *models, lartune_vectors vectors,
                         const struct features *features, double *speedup, enum verdict *verdict) {
    if (!features_are_square(features)) {
        /* A caller with permuted vectors may count on a rectangle keeping its order. */
        bool may_gain = vectors == LARTUNE_VECTORS_ORIGINAL && rectangle_may_gain(features);
        *speedup = NAN;
        *verdict = may_gain ? VERDICT_UNCERTAIN : VERDICT_SKIP;
        return true;
    }
    const struct trees *trees = &models->corrections[vectors];
    struct effects linear = {0};
    double correction = 0;
    if (!gate_add_effects(&models->gates[vectors], features, &linear) ||
        (trees->booster && !trees_predict(trees, features, &correction)))
        return false;
    *speedup = gate_speedup(&models->gates[vectors], effects_total(&linear) + correction);
    *verdict = gate_verdict(*speedup);
    return true;
}

bool models_add_gate_effects(const struct models *models, lartune_vectors vectors,
                             const struct features *features, struct effects *effects) {
    const struct trees *trees = &models->corrections[vectors];
    return gate_add_effects(&models->gates[vectors], features, effects) &&
           (!trees->booster || trees_add_effects(trees, features, 1, effects));
}

bool features_are_square(const struct features *features) {
    return features_value(features, "rows") == features_value(features, "cols");
}

double features_steps(const struct features *features) {
    return fmax(features_value(features, "rows") + features_value(features, "nnz"), 1);
}

double features_steps_per_thread(const struct features *features) {
    return fmax(features_value(features, "steps_per_thread"), 1);
}

double features_rows_per_thread(const struct features *features) {
    return fmax(features_value(features, "row_share") * features_steps_per_thread(features), 1);
}
