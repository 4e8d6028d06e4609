/* NAME.recording.json, which says how programs used the matrix in NAME.petsc. docs/manifest.md
 * gives the format. */
#pragma once

#include "manifest/plan_entry.h"
#include "matrix/fingerprint.h"

#define RECORDING_SUFFIX ".recording.json"
#define RECORDED_MATRIX_SUFFIX ".petsc"
#define RECORDED_FACTORS_MARK "-factors" /* ends the NAME of an LU */

enum { RECORDING_VERSION = 1 };

struct recorded_use {
    struct plan_key key;
    const char *library;
    int64_t calls, loads, value_changes;
    int64_t brief_changes;  /* of those, the ones that came within a call or two of the last */
    int64_t fewest_calls;   /* that one load had; 0 until one has ended */
    double seconds, passes; /* the library's time, and the work that it did in that time */
};

struct recording {
    json_t *root; /* owns the strings */
    struct matrix_identity matrix;
    struct recorded_use *uses;
    int use_count;
    struct pool pool;
};

#define SCOPED_RECORDING(name)                                                                     \
    __attribute__((cleanup(recording_release))) struct recording name = {0}

/* Where a matrix file's recording would be. */
const char *recording_path(const char *matrix_path, struct pool *pool);
/* Release it after a failure too. */
bool recording_read(const char *path, struct recording *recording);
void recording_release(struct recording *recording);

/* The caller holds the folder's lock for these. The second sums the counts of uses with one key. */
bool recording_create(const char *path, const struct matrix_identity *matrix);
bool recording_add(const char *path, const struct recorded_use *use);
