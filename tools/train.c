#include "core/file.h"
#include "core/numeric.h"
#include "core/progress.h"
#include "select/timing/probe.h"
#include "select/train/collect.h"
#include "select/train/spmm.h"
#include "select/train/training.h"
#include "tools/command.h"
#include "tools/scorecard.h"

enum step { STEP_COLLECT, STEP_FIT, STEP_BOTH };
static const char *const step_names[] = {"collect", "fit"};

static bool flags_suit(const struct arguments *arguments, enum step step) {
    static const char *const collecting[] = {"matrices", "minutes", "nonzeros", "generated",
                                             "repeat",   "type",    "mixed"};
    static const char *const fitting[] = {"folds", "ablation"};
    if (step == STEP_FIT)
        return flags_absent(arguments, collecting, COUNT_OF(collecting), "--only fit");
    return step == STEP_BOTH ||
           flags_absent(arguments, fitting, COUNT_OF(fitting), "--only collect");
}

static bool collect(const struct arguments *arguments, struct collection *c, int *timed) {
    SCOPED_POOL(pool);
    SCOPED_FOLDER_LOCK(lock);
    const char *folder = path_folder(c->path, &pool);
    if (!folder || !machine_from_flags(arguments, true, &c->machine)) return false;
    c->matrices = flag_value(arguments, "matrices");
    int type = LARTUNE_F64;
    c->mixes = flag_value(arguments, "mixed") != NULL;
    if (!flag_choice(arguments, "type", type_names, 2, &type) ||
        (c->mixes && !flags_absent(arguments, (const char *[]){"type"}, 1, "--mixed")))
        return false;
    c->type = type;
    c->repeats = flag_value(arguments, "repeat") != NULL;
    return folder_create(folder) && folder_check_writable(folder) && folder_lock(folder, &lock) &&
           collect_timings(c, timed);
}

static bool report_collection(const char *path, int timed, bool as_json) {
    json_auto_t *report = json_pack("{s:i}", "timed", timed);
    progress_clear();
    return as_json
               ? json_print(stdout, report)
               : printf("Added %d timings to %s; `--only fit` makes the models\n", timed, path) > 0;
}

static bool fit(const struct timings *timings, const char *folder, struct validation validation,
                bool as_json) {
    SCOPED_MODELS(models);
    progress_show(0, "fitting");
    models.target = timings->target;
    snprintf(models.id, sizeof models.id, "%s", timings->id);
    if (!models_fit(timings->matrices, timings->count, SET_ALL, &models)) return false;
    if (models.target == LARTUNE_TARGET_CPU && !models.has_physics)
        progress_note("some timings lack the counts of work, so the models are trees alone");
    json_auto_t *origin =
        json_pack("{s:o, s:i, s:{}}", "machine",
                  machine_and_rates_to_json(timed_machine(timings->matrices, timings->count)),
                  "matrices", timings->count, "cross_validation");
    if (!origin) return fail_memory();
    if (!scorecard_fill(timings, validation, origin) || !models_save(folder, &models, origin))
        return false;
    progress_clear();
    if (as_json) return json_print(stdout, origin);
    printf("Fitted model %s to %d matrices; use it with `lartune tune --target %s --models %s`\n",
           models.id, timings->count, target_names[models.target], folder);
    scorecard_print(origin);
    return true;
}

static bool train_spmm(const struct arguments *arguments, const char *folder,
                       struct collection *c) {
    static const char *const others[] = {"only",     "matrices", "repeat", "folds",
                                         "ablation", "type",     "mixed"};
    SCOPED_POOL(pool);
    struct cost_model costs;
    const char *own = pool_print(&pool, "%s/%s", folder, target_names[LARTUNE_TARGET_CPU]);
    if (!own || !flags_absent(arguments, others, COUNT_OF(others), "--op spmm") ||
        !machine_from_flags(arguments, true, &c->machine))
        return false;
    if (c->seconds == 0 || c->generated == 0)
        return fail("--op spmm keeps no timings, so it must take some");
    json_auto_t *origin =
        folder_create(own) && folder_check_writable(own) && machine_measure_if_unrated(&c->machine)
            ? cost_model_train(c, folder, &costs)
            : NULL;
    if (!origin) return false;
    progress_clear();
    if (flag_value(arguments, "json")) return json_print(stdout, origin);
    double over_best = json_number_or_nan(
        json_object_get(json_object_get(origin, "cross_validation"), "over_best"));
    printf("Fitted factors %s; use them with `lartune tune --op spmm --models %s`\n", costs.id,
           folder);
    return !(over_best > 0) ||
           printf("On matrices left out, their choice took %.2fx the best time\n", over_best) > 0;
}

static bool run(struct arguments *arguments) {
    SCOPED_POOL(pool);
    struct collection c = {.most_nonzeros = 32000000, .generated = INT32_MAX};
    lartune_target target = LARTUNE_TARGET_CPU;
    const char *folder = NULL;
    bool as_json = flag_value(arguments, "json") != NULL;
    enum operation_id operation = OPERATION_SPMV;
    if (!flag_operation(arguments, &operation)) return false;
    if (operation == OPERATION_SPTRSV)
        return fail(
            "solves have no model to fit here; models/train_rewriting.py trains their policy");
    if (operation != OPERATION_SPMV && operation != OPERATION_SPMM)
        return fail("--op %s has no model to fit", operations[operation]->name);
    double minutes = operation == OPERATION_SPMM ? 5 : 30;
    struct validation validation = {.folds = 5,
                                    .ablation = flag_value(arguments, "ablation") != NULL};
    int step = STEP_BOTH, timed = 0;
    if (!flag_required(arguments, "output", &folder) ||
        !flag_choice(arguments, "only", step_names, STEP_BOTH, &step) ||
        !flag_number(arguments, "minutes", 0, 1e5, &minutes) ||
        !flag_integer(arguments, "nonzeros", 1000, INT64_C(1) << 40, &c.most_nonzeros) ||
        !flag_integer(arguments, "generated", 0, INT32_MAX, &c.generated) ||
        !flag_integer(arguments, "folds", 0, MAX_FOLDS, &validation.folds) ||
        !flag_target(arguments, &target) || !flags_suit(arguments, step))
        return false;
    if (validation.folds < 2 && (validation.folds == 1 || validation.ablation))
        return fail("cross-validation needs --folds of 2 or more");
    c.seconds = 60 * minutes;
    if (operation == OPERATION_SPMM)
        return target == LARTUNE_TARGET_CPU ? train_spmm(arguments, folder, &c)
                                            : fail("--op spmm can be trained only for a CPU");
    c.path = pool_print(&pool, "%s/%s/timings.jsonl", folder, target_names[target]);
    validation.kinds_path = pool_print(&pool, "%s/kinds.json", folder);
    if (pool.failed || (step != STEP_FIT && minutes > 0 && !collect(arguments, &c, &timed)))
        return false;
    if (step == STEP_COLLECT) return report_collection(c.path, timed, as_json);
    __attribute__((cleanup(timings_release))) struct timings timings;
    return timings_read(c.path, target, &timings) && fit(&timings, folder, validation, as_json);
}

const struct command command_train = {
    "train",
    "-o FOLDER [--matrices FOLDER] [OPTIONS]",
    "Time every candidate on many matrices, and fit the models to this hardware",
    0,
    {
        {"output", "FOLDER", "for the timings and models; earlier timings there are kept"},
        {"only", "collect|fit", "do one step: they can run on different machines (both)"},
        {"matrices", "FOLDER", "matrix files to time before the generated ones"},
        {"minutes", "N", "how long to go on timing; 0 only refits (30; 5 for spmm)"},
        {"nonzeros", "N", "the size of the largest generated matrices (32000000)"},
        {"generated", "N", "stop after this many generated matrices (no limit)"},
        {"mixed", NULL, "time one thread as well as all, and floats as well as doubles"},
        {"repeat", NULL, "time again what was timed once, to learn how far timings agree"},
        {"folds", "N", "of the cross-validation; 0 for no scores (5)"},
        {"ablation", NULL, "also score selectors that read only some of the features"},
        {"op", "spmv|spmm", "whose models to fit (spmv)"},
        FLAG_TARGET,
        FLAG_TYPE,
        FLAG_THREADS,
        FLAG_JSON,
    },
    run,
};
