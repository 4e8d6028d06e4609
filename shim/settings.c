#include "shim/settings.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shim/record/recorder.h"

static struct settings values;

static const char *text(const char *name) {
    const char *value = getenv(name);
    return value && *value ? strdup(value) : NULL;
}

static int64_t number(const char *name, int64_t low, int64_t high, int64_t otherwise) {
    const char *value = getenv(name);
    char *end = NULL;
    if (!value || !*value) return otherwise;
    int64_t parsed = strtoll(value, &end, 10);
    if (!*end && parsed >= low && parsed <= high) return parsed;
    fprintf(stderr, "lartune: %s is \"%s\", not a whole number from %lld to %lld; it is ignored\n",
            name, value, (long long)low, (long long)high);
    return otherwise;
}

static void read_variables(void) {
    values.manifests = text("LARTUNE_MANIFESTS");
    values.report = text("LARTUNE_REPORT");
    values.record = text("LARTUNE_RECORD");
    values.shares = values.record ? text("LARTUNE_SHARES") : NULL;
    values.summary = number("LARTUNE_SUMMARY", 0, 1, 0);
    values.repeatable = number("LARTUNE_REPEATABLE", 0, 1, 0);
    values.tunes = number("LARTUNE_TUNE", 0, 1, 0) && !values.record && !values.repeatable;
    values.assume_constant = number("LARTUNE_ASSUME_CONSTANT", 0, 1, 0);
    values.threads = (int)number("LARTUNE_THREADS", 1, 4096, 1);
    values.least_nonzeros =
        number("LARTUNE_MIN_NONZEROS", 0, RECORD_LARGEST_SETTING, RECORD_LEAST_NONZEROS);
    values.least_calls = number("LARTUNE_MIN_CALLS", 1, RECORD_LARGEST_SETTING, RECORD_LEAST_CALLS);
    values.most_bytes = number("LARTUNE_MAX_DISK", 0, RECORD_LARGEST_SETTING, RECORD_MOST_MIB)
                        << 20;
}

struct settings *settings(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_variables);
    return &values;
}
