#include "report/folder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/file.h"
#include "core/numeric.h"
#include "core/plain_text.h"
#include "report/explain.h"

static size_t name_length(const char *path) {
    const char *suffix = has_suffix(path, MANIFEST_SUFFIX) ? MANIFEST_SUFFIX : RECORDING_SUFFIX;
    return strlen(path_name(path)) - strlen(suffix);
}

static int largest_first(const void *first, const void *second) {
    const struct listed_matrix *a = first, *b = second;
    if (a->matrix.nnz == b->matrix.nnz) return strcmp(a->path, b->path);
    return a->matrix.nnz < b->matrix.nnz ? 1 : -1;
}

static bool read_identity(const char *path, struct matrix_identity *matrix) {
    if (has_suffix(path, MANIFEST_SUFFIX)) return manifest_read_identity(path, matrix);
    SCOPED_RECORDING(recording);
    if (!recording_read(path, &recording)) return false;
    *matrix = recording.matrix;
    return true;
}

bool listing_read(const char *folder, const char *suffix, struct pool *pool,
                  struct listing *listing) {
    enum { WIDEST_COLUMN = 48 };
    char **paths = folder_list(folder, suffix, pool);
    *listing = (struct listing){.name_width = (int)strlen("matrix")};
    while (paths && paths[listing->count]) listing->count++;
    listing->matrices = pool_take(pool, listing->count, sizeof *listing->matrices);
    if (!paths || !listing->matrices) return false;
    for (int i = 0; i < listing->count; i++) {
        listing->matrices[i].path = paths[i];
        if (!read_identity(paths[i], &listing->matrices[i].matrix)) return false;
        listing->name_width =
            (int)max64(listing->name_width, min64((int64_t)name_length(paths[i]), WIDEST_COLUMN));
    }
    qsort(listing->matrices, listing->count, sizeof *listing->matrices, largest_first);
    return true;
}

enum likeness { SAME_MATRIX_AND_NAME, SAME_MATRIX, SAME_NAME, LIKENESSES };

static bool is_like(const struct listed_matrix *a, const struct listed_matrix *b,
                    enum likeness likeness) {
    return (likeness == SAME_NAME || matrix_identity_equal(&a->matrix, &b->matrix)) &&
           (likeness == SAME_MATRIX || strcmp(path_name(a->path), path_name(b->path)) == 0);
}

int *listing_match(const struct listing *a, const struct listing *b, struct pool *pool) {
    int *match = pool_take(pool, a->count, sizeof *match);
    bool *is_matched = pool_take_zeroed(pool, b->count, sizeof *is_matched);
    if (!match || !is_matched) return NULL;
    for (int i = 0; i < a->count; i++) match[i] = -1;
    for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++)
        for (int i = 0; i < a->count; i++)
            for (int j = 0; j < b->count && match[i] < 0; j++) {
                if (is_matched[j] || !is_like(&a->matrices[i], &b->matrices[j], likeness)) continue;
                match[i] = j;
                is_matched[j] = true;
            }
    return match;
}

static void print_text(const char *before, const char *text) {
    fputs(before, stdout);
    plain_text_write(stdout, text, strlen(text));
}

void print_heading(int name_width, const char *last_column) {
    printf("%-*s %11s %13s  %s\n", name_width, "matrix", "rows", "nonzeros", last_column);
}

void print_line_start(int name_width, const struct listed_matrix *listed) {
    size_t length = name_length(listed->path);
    plain_text_write(stdout, path_name(listed->path), length);
    printf("%*s %11s %13s  ", (int)max64(name_width - (int64_t)length, 0), "",
           count_text((double)listed->matrix.rows).text,
           count_text((double)listed->matrix.nnz).text);
}

/* The operation, and whichever of the key's usual variations it has. */
static void print_key(const char *before, const struct plan_key *key) {
    print_text(before, plan_key_operation(key));
    if (key->problem.transposed) fputs(" transposed", stdout);
    if (key->problem.form.triangle)
        fputs(key->problem.form.triangle == LARTUNE_TRIANGLE_LOWER ? " lower" : " upper", stdout);
    if (key->problem.columns) printf(" %d columns", key->problem.columns);
    if (key->values == LARTUNE_VALUES_LIVE) fputs(" live", stdout);
    if (key->type == LARTUNE_F32) fputs(" f32", stdout);
    if (key->threads > 1) printf(" %d threads", key->threads);
    if (strcmp(key->target, target_names[LARTUNE_TARGET_CPU]) != 0) print_text(" ", key->target);
    fputs(": ", stdout);
}

static void print_choice(const struct plan_entry *plan) {
    print_text("", plan ? plan->choices[0].kernel : "no plan");
    if (!plan) return;
    const char *variant = variant_name(plan, plan->choices);
    double gain = best_known_times(plan)->csr_seconds / best_known_times(plan)->seconds;
    if (strcmp(variant, "none") != 0) print_text("+", variant);
    if (!(gain > 0 && gain < 1e9)) return;
    printf(" %s%.2fx", isnan(plan->measured.seconds) ? "~" : "", gain);
    if (rival_library(plan)) print_text(" over ", rival_library(plan));
}

void print_plans_briefly(const struct manifest *manifest) {
    for (int i = 0; i < manifest->plan_count; i++) {
        print_key(i ? "; " : "", &manifest->plans[i].key);
        print_choice(&manifest->plans[i]);
    }
    for (int i = 0; i < manifest->gainless_count; i++) {
        print_key(i + manifest->plan_count ? "; " : "", &manifest->gainless[i]);
        fputs("no gain", stdout);
    }
    puts(manifest->plan_count + manifest->gainless_count ? "" : "no plans");
}

void print_uses_briefly(const struct recording *recording) {
    for (int i = 0; i < recording->use_count; i++) {
        const struct recorded_use *use = &recording->uses[i];
        print_key(i ? "; " : "", &use->key);
        printf("%s in %s", count_text((double)use->calls).text, seconds_text(use->seconds).text);
    }
    puts(recording->use_count ? "" : "no uses");
}

static bool has_same_choice(const struct plan_pair *pair) {
    const struct plan_entry *a = pair->sides[0], *b = pair->sides[1];
    return a && b && strcmp(a->choices[0].kernel, b->choices[0].kernel) == 0 &&
           strcmp(variant_name(a, a->choices), variant_name(b, b->choices)) == 0;
}

void print_changes_briefly(const struct comparison *c) {
    bool has_printed = json_array_size(c->matrix_changes) > 0;
    if (has_printed) fputs("another matrix", stdout);
    for (const struct plan_pair *pair = c->pairs; pair < c->pairs + c->pair_count; pair++) {
        const json_t *first = json_array_get(pair->changes, 0);
        if (!first) continue;
        print_key(has_printed ? "; " : "", pair->key);
        print_choice(pair->sides[0]);
        fputs(" -> ", stdout);
        print_choice(pair->sides[1]);
        if (has_same_choice(pair))
            printf(" (%s changed)", json_string_value(json_object_get(first, "field")));
        has_printed = true;
    }
    puts(has_printed ? "" : "same");
}
