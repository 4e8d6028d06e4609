#include "select/coverage.h"

#include <math.h>
#include <string.h>

#include "core/numeric.h"
#include "core/sort.h"
#include "features/glossary.h"
#include "manifest/json.h"

enum { LEAST, TYPICAL, GREATEST };

/* Trees answer as for the nearest thing that they saw, which holds for a little way. */
static const double MARGIN = 1.5;

/* Of some 200 features, one is outside its range by chance. These few are what times depend on. */
static const struct watched {
    const char *name;
    bool has_floor;
} watched[] = {{"nnz", true},      {"x_over_l3", false},        {"csr_over_l3", false},
               {"row_mean", true}, {"longest_row_load", false}, {"density", false}};

json_t *coverage_measure(const struct timed_matrix *matrices, int count) {
    SCOPED_POOL(scratch);
    const struct features *first = &matrices->arrangements->features;
    double *values = pool_take(&scratch, count, sizeof *values);
    json_t *ranges = values ? json_object() : NULL;
    for (int f = 0; ranges && f < first->count; f++) {
        int known = 0;
        for (int i = 0; i < count; i++)
            known +=
                features_get(&matrices[i].arrangements->features, first->names[f], &values[known]);
        double typical = median(values, known);
        json_object_set_new(ranges, first->names[f],
                            json_pack("[f, f, f]", values[0], typical, values[known - 1]));
    }
    return ranges;
}

static double seen(const struct models *models, const char *feature, int which) {
    return json_number_or_nan(json_array_get(json_object_get(models->ranges, feature), which));
}

double coverage_typical(const struct models *models, const char *feature) {
    return seen(models, feature, TYPICAL);
}

static void warn_of_matrix(const struct models *models, const struct features *features,
                           json_t *warnings) {
    for (const struct watched *w = watched; w < watched + COUNT_OF(watched); w++) {
        char meaning[MEANING_LENGTH];
        double value = 0, least = seen(models, w->name, LEAST),
               most = seen(models, w->name, GREATEST);
        if (!features_get(features, w->name, &value) ||
            !(value > MARGIN * most || (w->has_floor && value < least / MARGIN)))
            continue;
        json_array_append_new(
            warnings, json_sprintf("%s is outside what the model saw: %s is %.3g, not %.3g to %.3g",
                                   feature_meaning(w->name, meaning), w->name, value, least, most));
    }
}

static bool is_like(int64_t a, int64_t b) {
    return (double)a <= MARGIN * (double)b && (double)b <= MARGIN * (double)a;
}

static void warn_of_machine(const struct machine *then, const struct machine *now,
                            json_t *warnings) {
    const char *hardware = machine_hardware(then);
    if (strcmp(then->name, now->name) != 0)
        json_array_append_new(
            warnings, json_sprintf("the model was timed on another processor: %s", then->name));
    else if (strcmp(hardware, machine_hardware(now)) != 0)
        json_array_append_new(
            warnings,
            json_sprintf("the model was timed with another instruction set: %s", hardware));
    else if (!is_like(then->l2_bytes, now->l2_bytes) || !is_like(then->l3_bytes, now->l3_bytes))
        json_array_append_new(
            warnings,
            json_sprintf("the model was timed with other caches: %lld KiB of L2 and %lld of L3",
                         (long long)then->l2_bytes / 1024, (long long)then->l3_bytes / 1024));
    if (now->target == LARTUNE_TARGET_CPU && !is_like(then->threads, now->threads))
        json_array_append_new(warnings, json_sprintf("the model was timed on %d thread%s, not %d",
                                                     then->threads, then->threads == 1 ? "" : "s",
                                                     now->threads));
}

json_t *machine_warnings(const struct machine *then, const struct machine *now) {
    json_t *warnings = json_array();
    if (then->threads > 0) warn_of_machine(then, now, warnings);
    return warnings;
}

json_t *coverage_warnings(const struct models *models, const struct features *features,
                          const struct machine *machine, lartune_value_type type) {
    json_t *warnings = json_array();
    warn_of_matrix(models, features, warnings);
    json_auto_t *of_machine = machine_warnings(&models->machine, machine);
    json_array_extend(warnings, of_machine);
    if (type != LARTUNE_F64)
        json_array_append_new(warnings, json_string("the model was timed on doubles, not floats"));
    return warnings;
}
