/* NAME.lartune.json and the files beside it. docs/manifest.md gives the format. */
#pragma once

#include "manifest/plan_entry.h"
#include "manifest/sweep.h"
#include "matrix/fingerprint.h"

#define MANIFEST_SUFFIX ".lartune.json"

enum { MANIFEST_VERSION = 1 };

struct manifest {
    const char *path;
    json_t *root;
    struct matrix_identity matrix;
    struct plan_entry *plans;
    int plan_count;
    struct plan_key *gainless; /* the uses for which tuning found that no plan would gain */
    int gainless_count;
    struct pool pool;
};

#define SCOPED_MANIFEST(name) __attribute__((cleanup(manifest_release))) struct manifest name = {0}

/* Reads and checks all of it. Release it after a failure too. */
bool manifest_read(const char *path, struct manifest *manifest);
void manifest_release(struct manifest *manifest);
/* Tells only which matrix it is of, and much sooner. */
bool manifest_read_identity(const char *path, struct matrix_identity *matrix);

json_t *identity_to_json(const struct matrix_identity *matrix);
/* From the root's "matrix". */
bool identity_from_json(json_t *root, struct matrix_identity *matrix);

/* The index of the plan, or of the gainless use, with this key; or -1. */
int manifest_find_plan(const struct manifest *manifest, const struct plan_key *key);
int manifest_find_gainless(const struct manifest *manifest, const struct plan_key *key);

/* The lengths of y and x. */
static inline int32_t plan_rows(const struct matrix_identity *matrix, const struct plan_key *key) {
    return (int32_t)(key->problem.transposed ? matrix->cols : matrix->rows);
}

static inline int32_t plan_cols(const struct matrix_identity *matrix, const struct plan_key *key) {
    return (int32_t)(key->problem.transposed ? matrix->rows : matrix->cols);
}

/* Sets *old_index to the plan's checked permutation (see matrix/permute.h), or to NULL for none. */
bool manifest_permutation(const struct manifest *manifest, const struct plan_entry *plan,
                          struct pool *pool, const int32_t **old_index);

/* Reads the winner's rewrites, of which there may be none. They are checked when replayed. */
bool manifest_rewrites(const struct manifest *manifest, const struct plan_entry *plan,
                       struct pool *pool, struct rewrites *rewrites);

struct new_plan {
    struct plan_entry entry; /* its files' names are filled in when it is stored */
    const int32_t *old_index;
    struct rewrites rewrites;
    json_t *pattern;  /* a picture of the matrix as stored, or NULL */
    bool is_gainless; /* so only its key is stored, and any plan with that key is removed */
};

/* Fails if storing would destroy something: a damaged manifest, or another matrix's. */
bool manifest_check_replaceable(const char *path, const struct matrix_identity *matrix);
/* Adds the plan, replacing one with the same key. A crash leaves the old files or the new. */
bool manifest_store(const char *path, const struct matrix_identity *matrix,
                    const struct new_plan *plan);
/* As one of many stores, which share the sweep of their folder. The caller finishes that. */
bool manifest_store_among(struct sweep *sweep, const char *path,
                          const struct matrix_identity *matrix, const struct new_plan *plan);
