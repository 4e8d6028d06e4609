#include "features/glossary.h"
#include "select/train/training.h"

const char *const feature_set_names[SET_COUNT] = {"size", "spectral", "spatial",
                                                  "both", "physics",  "all"};

bool feature_set_has(enum feature_set set, const char *feature) {
    enum feature_family family = feature_family(feature);
    return set == SET_ALL || family == FAMILY_SIZE ||
           (family == FAMILY_SPECTRAL && (set == SET_SPECTRAL || set == SET_BOTH)) ||
           (family == FAMILY_SPATIAL && (set == SET_SPATIAL || set == SET_BOTH));
}
