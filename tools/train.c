#include <omp.h>
#include <string.h>
#include <unistd.h>

#include "core/file.h"
#include "core/random.h"
#include "io/matrix_file.h"
#include "select/progress.h"
#include "select/training.h"
#include "tools/command.h"

enum { ENOUGH_TO_VALIDATE = 20, NAME_LENGTH = 64 };

struct collection {
    const char *path;
    struct timings earlier;
    struct machine machine;
    double start, seconds;
    int64_t most_nonzeros;
};

/* Shows the progress too. */
static bool has_time_for(const struct collection *c, const char *name) {
    double spent = (omp_get_wtime() - c->start) / c->seconds;
    progress_mute(0);
    progress_show(spent, "%s", name);
    progress_mute(1);
    return spent < 1;
}

static bool is_timed(const struct collection *c, const char *name) {
    for (int i = 0; i < c->earlier.count; i++)
        if (strcmp(c->earlier.matrices[i].name, name) == 0) return true;
    return false;
}

static bool add_timings(const struct collection *c, const char *name, const struct csr *a) {
    json_auto_t *line = timings_measure(name, a, &c->machine);
    return line ? timings_append(c->path, line) : fail_at("%s", name);
}

/* A pattern file stands for a matrix with values, and ones would compress to nothing. */
static void give_pattern_values(const struct csr *a) {
    double *values = (double *)a->values;
    uint64_t seed = 1;
    for (int64_t k = 0; k < a->nnz; k++)
        if (values[k] != 1) return;
    for (int64_t k = 0; k < a->nnz; k++) values[k] = 0.5 + random_unit(&seed);
}

static bool time_folder(const struct collection *c, const char *folder) {
    SCOPED_POOL(list);
    char **paths = matrix_list(folder, &list);
    for (; paths && *paths && has_time_for(c, path_name(*paths)); paths++) {
        SCOPED_POOL(pool);
        struct csr a;
        if (is_timed(c, path_name(*paths))) continue;
        if (!matrix_read(*paths, &pool, &a)) return false;
        give_pattern_values(&a);
        if (!add_timings(c, path_name(*paths), &a)) return false;
    }
    return paths != NULL;
}

static bool time_generated(const struct collection *c) {
    for (int index = 0;; index++) {
        SCOPED_POOL(pool);
        struct recipe recipe = corpus_recipe(index, c->most_nonzeros);
        struct csr a;
        char name[NAME_LENGTH];
        snprintf(name, sizeof name, "generated-%d-%s-%d", index, kind_names[recipe.kind],
                 recipe.rows);
        if (!has_time_for(c, name)) return true;
        if (!is_timed(c, name) &&
            !(generate_matrix(&recipe, &pool, &a) && add_timings(c, name, &a)))
            return false;
    }
}

static bool collect(struct collection *c, const char *matrices) {
    json_auto_t *machine = machine_to_json(&c->machine);
    bool ok = access(c->path, F_OK) != 0 || timings_read(c->path, c->machine.target, &c->earlier);
    if (ok && c->earlier.machine && !json_equal(c->earlier.machine, machine))
        ok = fail("%s: holds timings of another machine or thread count; choose another folder",
                  c->path);
    c->start = omp_get_wtime();
    ok = ok && (!matrices || time_folder(c, matrices)) && time_generated(c);
    progress_mute(0);
    timings_release(&c->earlier);
    return ok;
}

static bool fit(const struct timings *timings, const char *folder, bool as_json) {
    SCOPED_MODELS(models);
    progress_show(1, "fitting");
    models.target = timings->target;
    snprintf(models.id, sizeof models.id, "%s", timings->id);
    if (!models_fit(timings->matrices, timings->count, &models)) return false;
    json_auto_t *scores =
        timings->count < ENOUGH_TO_VALIDATE ? json_object() : models_validate(timings);
    json_auto_t *origin = json_pack("{s:O, s:i, s:O}", "machine", timings->machine, "matrices",
                                    timings->count, "cross_validation", scores);
    if (!origin || !models_save(folder, &models, origin)) return false;
    progress_clear();
    if (as_json) return json_print(stdout, origin);
    printf("Fitted model %s to %d matrices; use it with `lartune tune --target %s --models %s`\n",
           models.id, timings->count, target_names[models.target], folder);
    const char *name = NULL;
    json_t *score = NULL;
    json_object_foreach(scores, name, score) printf("  %-28s %.3f\n", name, json_real_value(score));
    return true;
}

static bool run(struct arguments *arguments) {
    SCOPED_POOL(pool);
    struct collection c = {.most_nonzeros = 32000000};
    struct tune_request request;
    lartune_value_type type = LARTUNE_F64;
    lartune_target target = LARTUNE_TARGET_CPU;
    const char *folder = NULL;
    double minutes = 30;
    if (!flag_required(arguments, "output", &folder) ||
        !flag_number(arguments, "minutes", 0, 1e5, &minutes) ||
        !flag_integer(arguments, "nonzeros", 1000, INT64_C(1) << 40, &c.most_nonzeros) ||
        !flag_target(arguments, &target))
        return false;
    const char *subfolder = pool_print(&pool, "%s/%s", folder, target_names[target]);
    c.path = pool_print(&pool, "%s/%s/timings.jsonl", folder, target_names[target]);
    c.seconds = 60 * minutes;
    if (pool.failed) return false;
    if (minutes > 0) {
        if (!request_from_flags(arguments, true, &request, &type)) return false;
        c.machine = request.machine;
        if (!folder_create(subfolder) || !collect(&c, flag_value(arguments, "matrices")))
            return false;
    }
    __attribute__((cleanup(timings_release))) struct timings timings;
    return timings_read(c.path, target, &timings) &&
           fit(&timings, folder, flag_value(arguments, "json") != NULL);
}

const struct command command_train = {
    "train",
    "-o FOLDER [--matrices FOLDER] [OPTIONS]",
    "Time every candidate on many matrices, and fit the models to this hardware",
    0,
    {
        {"output", "FOLDER", "for the timings and models; earlier timings there are kept"},
        {"matrices", "FOLDER", "matrix files to time before the generated ones"},
        {"minutes", "N", "how long to go on timing; 0 only refits (30)"},
        {"nonzeros", "N", "the size of the largest generated matrices (32000000)"},
        FLAG_TARGET,
        FLAG_THREADS,
        FLAG_JSON,
    },
    run,
};
