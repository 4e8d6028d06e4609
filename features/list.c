#include "features/list.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"

void features_add(struct features *features, double value, const char *name_format, ...) {
    if (features->count == MAX_FEATURES) return; /* features_get then reports the name */
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(features->names[features->count], FEATURE_NAME_LENGTH, name_format, arguments);
    va_end(arguments);
    features->values[features->count++] = value;
}

int features_find(const struct features *features, const char *name) {
    for (int i = 0; i < features->count; i++)
        if (strcmp(features->names[i], name) == 0) return i;
    return -1;
}

bool features_get(const struct features *features, const char *name, double *value) {
    int index = features_find(features, name);
    if (index < 0)
        return fail("the model needs the feature \"%s\", which is not among those computed", name);
    *value = features->values[index];
    return true;
}

void effects_add(struct effects *effects, const char *name, double effect) {
    int index = features_find(&effects->of, name);
    if (index < 0)
        features_add(&effects->of, effect, "%s", name);
    else
        effects->of.values[index] += effect;
}

double effects_total(const struct effects *effects) {
    double total = effects->base;
    for (int i = 0; i < effects->of.count; i++) total += effects->of.values[i];
    return total;
}
