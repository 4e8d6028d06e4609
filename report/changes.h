/* How two manifests' decisions differ. */
#pragma once

#include "manifest/manifest.h"
#include "report/remarks.h"

struct plan_pair {
    const struct plan_key *key;
    const struct plan_entry *sides[2]; /* NULL where a manifest has no plan with the key */
    json_t *changes;                   /* a list, in the form of the comparison's */
};

struct comparison {
    const struct manifest *sides[2];
    struct plan_pair *pairs; /* one for each key in either */
    int pair_count, changed_pairs;
    json_t *matrix_changes,
        *changes; /* lists of {plan, field, before, after}; the second has all */
    struct pool pool;
};

#define SCOPED_COMPARISON(name)                                                                    \
    __attribute__((cleanup(comparison_release))) struct comparison name = {0}

/* The comparison borrows the manifests. */
bool compare_manifests(const struct manifest *a, const struct manifest *b,
                       struct comparison *comparison);
void comparison_release(struct comparison *comparison);

/* The verdict, and then each pair, the changed ones first. */
void explain_comparison(struct remarks *remarks, const struct comparison *comparison);
