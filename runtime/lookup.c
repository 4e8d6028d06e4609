#include "runtime/lookup.h"

#include <math.h>
#include <string.h>

#include "core/file.h"
#include "manifest/catalogue.h"

struct search {
    const struct csr *a;
    struct matrix_identity identity; /* hashed only once a manifest has the right shape */
    bool identified, matrix_found;
    bool ran_short;            /* of memory, so that a plan may have been missed */
    struct saved_error damage; /* of a manifest that could not be read */
};

static bool may_describe_matrix(const struct label *label, void *search) {
    struct search *s = search;
    if (label->rows != s->a->rows || label->cols != s->a->cols || s->ran_short) return false;
    s->identified = s->identified || matrix_identify(s->a, &s->identity);
    s->ran_short |= !s->identified;
    return s->identified && label_fits(label, &s->identity);
}

static bool describes_matrix(struct search *s, const struct manifest *manifest) {
    struct label label = label_of(&manifest->matrix);
    return may_describe_matrix(&label, s) && matrix_identity_equal(&s->identity, &manifest->matrix);
}

static double distance(const struct plan_entry *plan, const struct plan_key *wanted,
                       const char *hardware) {
    bool same = plan_hardware(plan) && strcmp(plan_hardware(plan), hardware) == 0;
    return plan_distance(&plan->key, wanted) + (same ? 0 : 0.5);
}

const struct plan_entry *lookup_nearer(const struct manifest *manifest,
                                       const struct plan_key *wanted, const char *hardware,
                                       double *nearest) {
    const struct plan_entry *plan = NULL;
    for (int i = 0; i < manifest->plan_count; i++) {
        if (distance(&manifest->plans[i], wanted, hardware) >= *nearest) continue;
        plan = &manifest->plans[i];
        *nearest = distance(plan, wanted, hardware);
    }
    return plan;
}

bool lookup_fail(const char *place, const struct plan_key *wanted, bool matrix_found,
                 const struct saved_error *damage) {
    char key[KEY_TEXT_LENGTH];
    if (matrix_found)
        return fail_untuned("%s has no plan for %s", place, plan_key_text(wanted, key));
    if (damage->status) return restore_error(damage);
    return fail_untuned("%s has no manifest for this matrix", place);
}

bool lookup_plan(const char *place, const struct csr *a, const struct plan_key *wanted,
                 const char *hardware, struct manifest *manifest, const struct plan_entry **plan) {
    if (!place || !*place) return fail_untuned("no manifest was given");
    SCOPED_POOL(scratch);
    const char *single[] = {place, NULL};
    struct search s = {.a = a};
    const char **paths =
        is_folder(place) ? catalogue_search(place, may_describe_matrix, &s, &scratch) : single;
    if (!paths) return false;

    double nearest = INFINITY;
    for (; *paths; paths++) {
        SCOPED_MANIFEST(candidate);
        if (!manifest_read(*paths, &candidate)) {
            save_error(&s.damage);
            s.ran_short |= error_status() == LARTUNE_OUT_OF_MEMORY;
            continue;
        }
        if (!describes_matrix(&s, &candidate)) continue;
        s.matrix_found = true;
        const struct plan_entry *nearer = lookup_nearer(&candidate, wanted, hardware, &nearest);
        if (!nearer) continue;
        *plan = nearer;
        manifest_release(manifest);
        *manifest = candidate;
        candidate = (struct manifest){0};
    }
    if (s.ran_short) /* another plan could have another order, which the caller would see */
        return fail_as(LARTUNE_OUT_OF_MEMORY, "%s: out of memory in the search for a plan", place);
    return nearest < INFINITY || lookup_fail(place, wanted, s.matrix_found, &s.damage);
}
