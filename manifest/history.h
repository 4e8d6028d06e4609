/* What tuning on first use remembers of one use of a matrix, from run to run. docs/first-use.md
 * gives the format. The baseline is the program's library, or plain CSR where there is none. */
#pragma once

#include "manifest/plan_key.h"
#include "matrix/fingerprint.h"

enum { HISTORY_VERSION = 1, MAX_NOTED = 24, KEPT_LIVES = 8, NONE_STORED = -1 };

/* A share is its time for a pass, over the baseline's. */
struct noted_candidate {
    const struct kernel *kernel; /* NULL stands for the best of an ordering not yet computed */
    int ordering, trials;
    int parameters[MAX_PARAMETERS];
    double predicted_share, measured_share; /* the second is 0 until its first trial */
    double load_seconds, order_seconds, bytes;
};

static inline double noted_share(const struct noted_candidate *c) {
    return c->trials ? c->measured_share : c->predicted_share;
}

struct findings {
    struct matrix_identity matrix;                /* its fingerprint is empty until it is hashed */
    struct noted_candidate candidates[MAX_NOTED]; /* the baseline first */
    int count;
    int stored; /* the candidate that the cache's manifest has, or NONE_STORED */
    bool is_surveyed;
    double preparing_seconds; /* to have the matrix in hand for a build; 0 until it was */
};

/* A life lasts from a matrix's first call until its structure changes or its program ends. */
struct life {
    int64_t id, calls;
};

struct totals {
    double calls, passes, changes;     /* the last are of the values */
    double seconds, exploring_seconds; /* in the calls, and on candidates that promised little */
};

struct history {
    struct findings findings;
    double pass_seconds; /* of the baseline; 0 until it is timed */
    struct totals totals;
    struct life lives[KEPT_LIVES]; /* the latest, oldest first */
    int life_count;
};

/* That of a matrix of which only the size is known. */
struct history history_start(const struct matrix_identity *size, const struct plan_key *key);
/* Leaves a started history as it is, unless all of the JSON is sound. `root` may be NULL. */
void history_from_json(json_t *root, const struct plan_key *key, struct history *history);
json_t *history_to_json(const struct history *history, const struct plan_key *key);

/* Adds the life, or brings it up to date. */
void history_note_life(struct history *history, struct life life);
/* The index of the candidate with that kernel, ordering and parameters, which is added if need be.
 * -1 if there is no room. */
int findings_note(struct findings *findings, const struct noted_candidate *candidate);

static inline struct totals totals_sum(struct totals a, struct totals b) {
    return (struct totals){a.calls + b.calls, a.passes + b.passes, a.changes + b.changes,
                           a.seconds + b.seconds, a.exploring_seconds + b.exploring_seconds};
}
