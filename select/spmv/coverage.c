#include "select/spmv/coverage.h"

#include "core/numeric.h"
#include "features/glossary.h"
#include "manifest/json.h"
#include "select/model/warnings.h"

enum { LEAST, TYPICAL, GREATEST };

/* Doubt is whole this many times beyond what was seen. Much of what the trees learn is one
 * processor's own. */
static const double FAR = 4, DOUBT_ELSEWHERE = 0.5;

/* Of some 300 features, one is outside its range by chance. These few are what times depend on. */
static const struct watched {
    const char *name;
    bool has_floor;
} watched[] = {{"nnz", true},      {"x_over_l3", false},        {"csr_over_l3", false},
               {"row_mean", true}, {"longest_row_load", false}, {"density", false}};

static double seen(const struct models *models, const char *feature, int which) {
    return json_number_or_nan(json_array_get(json_object_get(models->ranges, feature), which));
}

double coverage_typical(const struct models *models, const char *feature) {
    return seen(models, feature, TYPICAL);
}

/* By what factor it lies outside the range that was seen; at most 1 inside it. */
static double excess_of(const struct models *models, const struct features *features,
                        const struct watched *w) {
    double value = features_value(features, w->name);
    double above = value / seen(models, w->name, GREATEST),
           below = w->has_floor ? seen(models, w->name, LEAST) / value : 0;
    return fmax(fmax(above, below), 0); /* which drops the NaNs of a range that is unknown */
}

/* The machine that was timed, with the threads that are nearest to these. */
static struct machine nearest_timed(const struct models *models, const struct machine *machine) {
    struct machine timed = models->machine;
    double least = seen(models, "threads", LEAST);
    if (machine->target == LARTUNE_TARGET_CPU && machine->threads < timed.threads && least >= 1)
        timed.threads = (int)fmax(fmin(least, timed.threads), machine->threads);
    return timed;
}

static bool has_seen_type(const struct models *models, const struct features *features) {
    double size = features_value(features, "value_bytes"),
           least = seen(models, "value_bytes", LEAST);
    return isnan(least) ? size == sizeof(double)
                        : size == least || size == seen(models, "value_bytes", GREATEST);
}

double coverage_doubt(const struct models *models, const struct features *features,
                      const struct machine *machine) {
    struct machine timed = nearest_timed(models, machine);
    double threads = ratio(machine->threads, timed.threads);
    double excess = fmax(threads, ratio(1, threads));
    for (const struct watched *w = watched; w < watched + COUNT_OF(watched); w++)
        excess = fmax(excess, excess_of(models, features, w));
    bool is_alike = machine_is_same(&timed, machine) && has_seen_type(models, features);
    return fmin(fmax(log(excess) / log(FAR), is_alike ? 0 : DOUBT_ELSEWHERE), 1);
}

static void warn_of_matrix(const struct models *models, const struct features *features,
                           json_t *warnings) {
    for (const struct watched *w = watched; w < watched + COUNT_OF(watched); w++) {
        char meaning[MEANING_LENGTH];
        if (excess_of(models, features, w) <= LIKENESS) continue;
        json_array_append_new(
            warnings, json_sprintf("%s is outside what the model saw: %s is %.3g, not %.3g to %.3g",
                                   feature_meaning(w->name, meaning), w->name,
                                   features_value(features, w->name), seen(models, w->name, LEAST),
                                   seen(models, w->name, GREATEST)));
    }
}

json_t *coverage_warnings(const struct models *models, const struct features *features,
                          const struct machine *machine) {
    json_t *warnings = json_array();
    struct machine timed = nearest_timed(models, machine);
    bool is_double = features_value(features, "value_bytes") == sizeof(double);
    warn_of_matrix(models, features, warnings);
    json_auto_t *of_machine = machine_warnings(&timed, machine);
    json_array_extend(warnings, of_machine);
    if (!has_seen_type(models, features))
        json_array_append_new(
            warnings, json_sprintf("the model was timed on %s",
                                   is_double ? "floats, not doubles" : "doubles, not floats"));
    return warnings;
}
