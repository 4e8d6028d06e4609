#include "select/train/timings.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "core/error.h"
#include "core/progress.h"
#include "io/input.h"
#include "manifest/json.h"
#include "select/spmv/forecast.h"

bool timings_append(const char *path, const json_t *line) {
    char *text = json_dumps(line, JSON_COMPACT | JSON_REAL_PRECISION(5));
    FILE *file = text ? fopen(path, "ae") : NULL;
    bool ok = file && fprintf(file, "%s\n", text) > 0;
    ok = file && fclose(file) == 0 && ok;
    free(text);
    return ok || fail("%s: cannot write: %s", path, strerror(errno));
}

bool timings_mend(const char *path) {
    struct bytes content = {0};
    bool ok = bytes_read(path, &content) || fail_at("%s", path);
    if (ok && content.size > 0 && content.data[content.size - 1] != '\n') {
        const char *newline = strrchr(content.data, '\n'),
                   *last = newline ? newline + 1 : content.data;
        json_auto_t *whole = json_loads(last, 0, NULL);
        ok = truncate(path, last - content.data) == 0 ||
             fail("%s: cannot write: %s", path, strerror(errno));
        if (whole)
            ok = ok && timings_append(path, whole);
        else
            progress_note("%s: an unfinished last line was dropped", path);
    }
    free(content.data);
    return ok;
}

static bool ordering_from_json(json_t *object, const struct registry *registry,
                               struct timed_ordering *timed) {
    json_t *features = NULL, *times = NULL, *value = NULL;
    const char *name = NULL;
    if (!json_take(object, "orderings", "{s:o, s:o}", "features", &features, "seconds", &times))
        return false;
    const char *ordering = json_string_value(json_object_get(object, "ordering"));
    timed->is_rcm = ordering && ordering_index(ordering) == ORDERING_RCM_INDEX;
    timed->features.count = 0;
    json_object_foreach(features, name, value) {
        if (!json_is_number(value)) return fail("the feature %s is not a number", name);
        features_add(&timed->features, json_number_value(value), "%s", name);
    }
    for (int k = 0; k < MAX_KERNELS; k++) {
        double *original = &timed->seconds[0][k], *permuted = &timed->seconds[1][k];
        *original = *permuted = timed->load_seconds[k] = NAN;
        if (k >= registry->count || registry->kernels[k]->role == ROLE_PEER) continue;
        name = registry->kernels[k]->name;
        value = json_object_get(times, name);
        if (!value && k != BASELINE_INDEX) continue;
        if (!json_take(value, name, "{s:F, s:F, s:F}", "original", original, "permuted", permuted,
                       "load", &timed->load_seconds[k]))
            return false;
        if (*original <= 0 || *permuted <= 0) return fail("a time is not positive");
    }
    return true;
}

static bool add_line(struct timings *t, const char *text, size_t length) {
    json_error_t error;
    json_auto_t *line = json_loadb(text, length, 0, &error);
    json_t *list = NULL, *machine = NULL;
    const char *name = NULL;
    if (!line) return fail("truncated or malformed JSON: %s", error.text);
    if (!json_check_version(line, TIMINGS_VERSION) ||
        !json_take(line, "timings", "{s:s, s:o, s:o}", "matrix", &name, "machine", &machine,
                   "orderings", &list))
        return false;
    if ((json_object_get(machine, "gpu") != NULL) != (t->target == LARTUNE_TARGET_CUDA))
        return fail("these timings are not of the target %s", target_names[t->target]);
    struct timed_matrix read = {.name = pool_print(&t->pool, "%s", name)};
    if (!machine_from_json(machine, &read.machine)) return false;
    read.count = (int)json_array_size(list);
    if (read.count == 0) return fail("orderings must be a list that is not empty");
    read.by_ordering = pool_take(&t->pool, read.count, sizeof *read.by_ordering);
    for (int i = 0; i < read.count; i++)
        if (t->pool.failed || !ordering_from_json(json_array_get(list, i), spmv_registry(t->target),
                                                  &read.by_ordering[i]))
            return false;
    bool is_float = features_value(&read.by_ordering->features, "value_bytes") == sizeof(float);
    read.type = is_float ? LARTUNE_F32 : LARTUNE_F64;
    struct timed_matrix *first = timings_find(t, name, read.machine.threads, read.type);
    if (first) return (first->again = pool_copy(&t->pool, &read, 1, sizeof read)) != NULL;
    t->matrices[t->count++] = read;
    return true;
}

static bool add_lines(struct timings *t, const char *text, size_t size) {
    size_t lines = 1;
    for (size_t i = 0; i < size; i++) lines += text[i] == '\n';
    t->matrices = pool_take(&t->pool, lines, sizeof *t->matrices);
    if (!t->matrices) return false;
    snprintf(t->id, sizeof t->id, "%s-%016llx", target_names[t->target],
             (unsigned long long)XXH3_64bits(text, size));
    for (size_t at = 0, length = 0, line = 1; at < size; at += length + 1, line++) {
        length = strcspn(text + at, "\n");
        if (!add_line(t, text + at, length)) return fail_at("line %zu", line);
    }
    return true;
}

bool timings_read(const char *path, lartune_target target, struct timings *timings) {
    struct bytes content = {0};
    *timings = (struct timings){.target = target};
    bool ok = bytes_read(path, &content) && add_lines(timings, content.data, content.size);
    free(content.data);
    return ok || fail_at("%s", path);
}

void timings_release(struct timings *timings) {
    pool_release(&timings->pool);
    *timings = (struct timings){0};
}

struct timed_matrix *timings_find(const struct timings *timings, const char *name, int threads,
                                  lartune_value_type type) {
    for (struct timed_matrix *m = timings->matrices; m < timings->matrices + timings->count; m++)
        if (strcmp(m->name, name) == 0 && m->machine.threads == threads && m->type == type)
            return m;
    return NULL;
}

const struct machine *timed_machine(const struct timed_matrix *matrices, int count) {
    const struct machine *widest = &matrices->machine;
    for (int i = 1; i < count; i++)
        if (matrices[i].machine.threads >= widest->threads) widest = &matrices[i].machine;
    return widest;
}

bool timings_suit_physics(const struct timed_matrix *matrices, int count) {
    for (int i = 0; i < count; i++)
        if (!features_suit_physics(&matrices[i].by_ordering->features)) return false;
    return true;
}

double timed_best(const struct timed_matrix *matrix, int first, int last, lartune_vectors vectors) {
    double best = INFINITY;
    for (int i = first; i < last; i++)
        for (int k = 0; k < MAX_KERNELS; k++)
            best = fmin(best, matrix->by_ordering[i].seconds[vectors][k]);
    return best;
}

bool timed_suits_gate(const struct timed_matrix *matrix) {
    return matrix->count > 1 && features_are_square(&matrix->by_ordering->features);
}

double timed_speedup(const struct timed_matrix *matrix, lartune_vectors vectors) {
    return timed_best(matrix, 0, 1, vectors) / timed_best(matrix, 1, matrix->count, vectors);
}
