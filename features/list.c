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

bool features_get(const struct features *features, const char *name, double *value) {
    for (int i = 0; i < features->count; i++) {
        if (strcmp(features->names[i], name) != 0) continue;
        *value = features->values[i];
        return true;
    }
    return fail("the model needs the feature \"%s\", which is not among those computed", name);
}
