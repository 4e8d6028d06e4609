#include "select/spmv/forecast.h"

#include "select/spmv/coverage.h"

static double numbered(const struct features *features, const char *stem, int number) {
    char name[FEATURE_NAME_LENGTH];
    snprintf(name, sizeof name, "%s_%d", stem, number);
    return features_value(features, name);
}

static double per_step(const struct features *features, const char *kernel, const char *count) {
    char name[FEATURE_NAME_LENGTH];
    snprintf(name, sizeof name, "%s_%s_per_step", kernel, count);
    return features_value(features, name);
}

bool features_suit_physics(const struct features *features) {
    return features_find(features, "random_reads_0") >= 0;
}

struct spmv_job features_job(const struct features *f, const struct machine *machine) {
    double steps = features_steps(f);
    struct spmv_shape shape = {.rows = features_value(f, "rows"),
                               .cols = features_value(f, "cols"),
                               .nnz = features_value(f, "nnz"),
                               .value_bytes = features_value(f, "value_bytes"),
                               .new_lengths = steps * features_value(f, "new_lengths_per_step"),
                               .chained = steps * features_value(f, "chained_per_step")};
    for (int octave = 0; octave < OCTAVES; octave++) {
        shape.reads.strided[octave] = numbered(f, "strided_reads", octave);
        shape.reads.random[octave] = numbered(f, "random_reads", octave);
    }
    return spmv_job_of(&shape, machine);
}

struct kernel_estimate features_estimate(const struct features *f, int kernel) {
    const struct kernel *own = spmv_registry(LARTUNE_TARGET_CPU)->kernels[kernel];
    const char *name = own->name;
    double steps = features_steps(f), pieces = steps * per_step(f, name, "pieces");
    return (struct kernel_estimate){.moved_bytes = steps * per_step(f, name, "bytes"),
                                    .indexed = steps * per_step(f, name, "indexed"),
                                    .contiguous = steps * per_step(f, name, "contiguous"),
                                    .pieces = pieces,
                                    .x_lines = own == &kernel_onephase ? pieces : 0};
}

struct forecast forecast_of(const struct models *models, const struct features *features,
                            const struct machine *machine) {
    struct forecast forecast = {.models = models, .features = features};
    struct machine rated = *machine;
    if (!rated.alone.threads && machine_is_same(machine, &models->machine))
        machine_take_rates(&rated, &models->machine);
    if (machine->target == LARTUNE_TARGET_CPU) forecast.job = features_job(features, &rated);
    if (models->has_physics) forecast.doubt = coverage_doubt(models, features, machine);
    return forecast;
}

struct demand forecast_physics(const struct forecast *f, int kernel) {
    struct kernel_estimate estimate = features_estimate(f->features, kernel);
    return spmv_demand(&f->job, &estimate, f->models->factors.kernels[kernel]);
}

/* A kernel that has no trees is judged by the bytes that it moves. */
static bool relative_label(const struct forecast *f, int kernel, double *label) {
    const struct kernel *const *kernels = spmv_registry(f->models->target)->kernels;
    const struct trees *trees = &f->models->kernels[kernel];
    if (trees->booster) return trees_predict(trees, f->features, label);
    double own = per_step(f->features, kernels[kernel]->name, "bytes"),
           plain = per_step(f->features, kernels[BASELINE_INDEX]->name, "bytes");
    *label = own > 0 && plain > 0 ? log(own / plain) : 0;
    return true;
}

static bool by_trees_alone(const struct forecast *f, int kernel, bool shuffles, struct demand *d) {
    double plain = 0, relative = 0, shuffle = 0;
    if (!trees_predict(&f->models->kernels[BASELINE_INDEX], f->features, &plain) ||
        (kernel != BASELINE_INDEX && !relative_label(f, kernel, &relative)) ||
        (shuffles && !trees_predict(&f->models->shuffle, f->features, &shuffle)))
        return false;
    *d = (struct demand){
        {[RESOURCE_CORE] = exp(plain + relative) * features_steps_per_thread(f->features),
         [RESOURCE_EXTRA] = shuffles * exp(shuffle) * features_rows_per_thread(f->features)}};
    return true;
}

bool forecast_kernel(const struct forecast *f, int kernel, bool shuffles, struct demand *d) {
    const struct trees *trees = &f->models->kernels[kernel];
    double correction = 0;
    if (!f->models->has_physics) return by_trees_alone(f, kernel, shuffles, d);
    if (trees->booster && !trees_predict(trees, f->features, &correction)) return false;
    *d = demand_times(forecast_physics(f, kernel), exp((1 - f->doubt) * correction));
    if (shuffles) d->ns[RESOURCE_EXTRA] += 1e9 * spmv_shuffle_seconds(&f->job, &f->models->factors);
    return true;
}

double forecast_margin(const struct forecast *f, int kernel) {
    const double GUESS_MARGIN = 1.1;
    bool is_guessed = !f->models->kernels[kernel].booster;
    return is_guessed && f->models->target == LARTUNE_TARGET_CPU ? GUESS_MARGIN : 1;
}
