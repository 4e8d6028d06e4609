#include "select/spmm/cost_model.h"

#include <unistd.h>
#include <xxhash.h>

#include "core/error.h"
#include "core/file.h"
#include "core/progress.h"
#include "manifest/json.h"
#include "select/model/estimate.h"
#include "select/model/factors.h"
#include "select/model/warnings.h"
#include "select/spmm/method.h"

enum { COST_MODEL_VERSION = 2 };

/* Round figures, and not measurements: L2 is taken to be twice as fast as memory, and L1 eight
 * times. */
static struct cost_model gpu_costs(const struct machine *machine) {
    double line = 64e9 / (double)machine->bytes_per_second;
    return (struct cost_model){.id = ESTIMATE_ID,
                               .is_additive = true,
                               .factors = {[WORK_PASSES] = 6000,
                                           [WORK_ENTRY_VECTORS] = line / 8,
                                           [WORK_TILE_COLUMN_VECTORS] = line / 4,
                                           [WORK_STAGED_VECTORS] = line / 2,
                                           [WORK_MATRIX_LINES] = line,
                                           [WORK_LINES_PAST_L1] = line / 2,
                                           [WORK_LINES_PAST_L3] = line,
                                           [WORK_Y_LINES] = line,
                                           [WORK_COPIED_LINES] = 2 * line,
                                           [WORK_SCATTERED_ELEMENTS] = line / 8},
                               .load_ns = {5, 100}};
}

static bool take_coefficient(json_t *object, const char *name, double *coefficient) {
    return json_take(object, name, "{s:F}", name, coefficient) &&
           (*coefficient >= 0 || fail("%s is negative", name));
}

/* Format 1 has one thread's nanoseconds on the machine that was timed, which simply add up. */
static bool migrate_format_1(json_t *ns, struct cost_model *costs) {
    double prices[WORK_KINDS];
    spmm_unit_prices(&costs->machine, prices);
    costs->is_additive = true;
    for (int kind = 0; kind < WORK_KINDS; kind++) {
        const char *name = spmm_terms.list[kind].name;
        if (kind >= WORK_AWAITED_LINES_PAST_L1 && !json_object_get(ns, name)) continue;
        if (!take_coefficient(ns, name, &costs->factors[kind])) return false;
        costs->factors[kind] /= prices[kind] * (kind == WORK_PASSES ? 1 : costs->machine.threads);
    }
    return true;
}

bool cost_model_from_json(json_t *root, struct cost_model *costs) {
    const char *id = NULL;
    json_t *numbers = NULL, *loads = NULL, *machine = NULL;
    bool is_format_1 = json_integer_value(json_object_get(root, "format_version")) == 1;
    *costs = (struct cost_model){0};
    if (!json_check_version(root, COST_MODEL_VERSION) ||
        !json_take(root, "factors", "{s:s, s:o, s:o, s:{s:o}}", "id", &id,
                   is_format_1 ? "ns" : "factors", &numbers, "load_ns", &loads, "origin", "machine",
                   &machine))
        return false;
    snprintf(costs->id, sizeof costs->id, "%s", id);
    return take_coefficient(loads, "csr", &costs->load_ns[0]) &&
           take_coefficient(loads, "tiled", &costs->load_ns[1]) &&
           machine_from_json(machine, &costs->machine) &&
           (is_format_1 ? migrate_format_1(numbers, costs)
                        : factors_from_json(spmm_terms, numbers, costs->factors));
}

static const char *path_in(const char *folder, struct pool *pool) {
    return folder ? pool_print(pool, "%s/cpu/spmm.json", folder) : NULL;
}

/* A GPU's coefficients follow from its bandwidth. */
static bool load(const char *folder, const struct machine *machine, struct cost_model *costs) {
    SCOPED_POOL(scratch);
    if (machine->target == LARTUNE_TARGET_CUDA) {
        *costs = gpu_costs(machine);
        return true;
    }
    const char *path = path_in(folder, &scratch);
    if (path && is_folder(folder) && access(path, F_OK) != 0) {
        progress_note("%s has no factors for SpMM, so those that came with lartune were used",
                      folder);
        folder = NULL;
    }
    if (!folder) path = path_in(path_from_command("share/lartune/models", &scratch), &scratch);
    json_auto_t *root = path ? json_file_read(path) : NULL;
    if (!root) return fail_at("cannot load the models");
    return cost_model_from_json(root, costs) || fail_at("%s", path);
}

bool cost_model_save(const char *folder, struct cost_model *costs, json_t *origin) {
    SCOPED_POOL(scratch);
    snprintf(costs->id, sizeof costs->id, "spmm-%016llx",
             (unsigned long long)XXH3_64bits(costs->factors, sizeof costs->factors));
    json_auto_t *root = json_pack("{s:i, s:s, s:O, s:o, s:{s:f, s:f}}", "format_version",
                                  COST_MODEL_VERSION, "id", costs->id, "origin", origin, "factors",
                                  factors_to_json(spmm_terms, costs->factors), "load_ns", "csr",
                                  costs->load_ns[0], "tiled", costs->load_ns[1]);
    const char *path = path_in(folder, &scratch);
    return path && json_file_write(path, root);
}

static bool predict(const struct tuning *t, struct candidate *c) {
    const struct cost_model *costs = t->predictor->model;
    bool is_split = c->setup.parameters[SPMM_DENSITY] || c->setup.parameters[SPMM_BLOCK];
    candidate_predict(c, cost_model_demand(costs, c->analysis));
    c->predicted_load = 1e-9 * costs->load_ns[is_split] * (double)csr_steps(t->a);
    return true;
}

static bool explain(const struct tuning *t, const struct candidates *all) {
    const struct cost_model *costs = t->predictor->model;
    return candidates_add_detail(all, "warnings",
                                 machine_warnings(&costs->machine, all->baseline->machine));
}

struct predictor spmm_predictor(struct cost_model *costs) {
    return (struct predictor){
        .id = costs->id, .model = costs, .predict = predict, .explain = explain};
}

bool spmm_load_predictor(const char *folder, const struct machine *machine, struct pool *pool,
                         struct predictor *predictor) {
    struct cost_model *costs = pool_take_zeroed(pool, 1, sizeof *costs);
    if (!costs || !load(folder, machine, costs)) return false;
    *predictor = spmm_predictor(costs);
    return true;
}
