/* A learner tunes one use of one matrix while a program uses it. It owns the plans that it builds.
 * Its caller makes one call at a time, and has the matrix: the learner keeps no pointer to it.
 * None of these fails, or changes the thread's error, unless it says so. */
#pragma once

#include "runtime/first_use/budget.h"
#include "runtime/first_use/duel.h"
#include "runtime/plan.h"

enum { HISTORY_NAME_LENGTH = 48, MAX_LIBRARY_NAME = 16 };

struct learner {
    struct lartune_plan terms; /* what all its plans share; nothing is built on this one */
    struct plan_key key;
    char library[MAX_LIBRARY_NAME]; /* that is the baseline; empty if plain CSR is */
    unsigned generation;            /* of the process that opened it */
    struct pool pool;

    const char *cache;       /* NULL if nothing is remembered */
    const char *cache_fault; /* why that is, unless it was asked for */
    char history_name[HISTORY_NAME_LENGTH];
    struct matrix_identity size;
    struct history history; /* of earlier lives, but with this one's findings */
    bool has_new_findings;
    int64_t life_id;
    struct totals unsaved;

    struct situation now;
    double next_review;          /* the calls before the budget is asked again */
    char obstacle[ERROR_LENGTH]; /* to the latest attempt, if it had one */

    lartune_plan *holder;     /* NULL while the library has the calls */
    lartune_plan *challenger; /* NULL unless there is a duel */
    int challenging;          /* its candidate */
    bool is_rated;            /* the holder's share has been measured in this life */
    bool has_verdict;         /* of the duel */
    struct laps holder_laps, baseline_laps;
    struct duel duel;
    int64_t builds;
    double held_bytes;

    bool is_identified; /* findings.matrix has been checked in this life */
    json_t *pattern;    /* a picture, for the manifest */
    int ordering;       /* the latest that was computed, whose permutation follows */
    const int32_t *old_index;
    struct pool order_pool;
};

/* NULL when out of memory. `terms` has no product yet. */
struct learner *learner_open(const lartune_plan *terms, const lartune_options *options,
                             const struct first_use *use);
/* Stores the history, if the life has been worth that. */
void learner_finish(struct learner *learner);
/* The same, and destroys the plans. */
void learner_close(struct learner *learner);

/* Whether it is time for learner_advance. It is cheap enough for each call. */
bool learner_is_due(struct learner *learner);
/* Surveys the matrix, or builds a plan. `converted`, unless NULL, has arrays that a live plan
 * would borrow, and passes to that plan. The matrix took `preparing_seconds` to get. */
void learner_advance(struct learner *learner, plan_input *a, struct pool *converted,
                     double preparing_seconds);
/* Builds plain CSR, for a learner that has no library and no plan. It may fail. */
bool learner_build_baseline(struct learner *learner, plan_input *a);
/* Once: hashes the matrix as it is stored, describes the machine, and asks the cache for their
 * manifest. It may fail. */
bool learner_identify(struct learner *learner, const struct csr *a);

/* The plan that should take the next call, or NULL for the library. */
lartune_plan *learner_plan(const struct learner *learner);
/* Counts a call. Says whether there is now something for learner_settle to do. */
bool learner_record(struct learner *learner, bool by_library, const struct operands *operands,
                    double seconds);
/* Gives verdicts, and stores what is due. */
void learner_settle(struct learner *learner);
/* The values have changed. It ends any duel, and leaves the holder for the caller to update. */
void learner_see_change(struct learner *learner);
/* After that update. */
void learner_count_bytes(struct learner *learner);
/* Destroys the plans. With a share above 0, the latest to run has lost to the library so. */
void learner_drop(struct learner *learner, double lost_share);
/* Why the baseline has the calls. The text may go with the learner, unless *is_lasting is set. */
const char *learner_reason(const struct learner *learner, bool *is_lasting);

/* Stores the holder in a manifest of the caller's choice. It may fail. */
bool learner_save_manifest(struct learner *learner, const struct csr *applied, const char *path);

/* The rest is for the learner's own files. */

/* In a forked child it keeps to the plan that it has. */
static inline bool learner_is_inherited(const struct learner *l) {
    return l->generation != fork_generation();
}

/* Of a pass: by the baseline's latest calls, or else as stored. 0 if neither is known. */
static inline double learner_baseline_seconds(const struct learner *l) {
    double pace = laps_pace(&l->baseline_laps);
    return pace > 0 ? pace : l->history.pass_seconds;
}

/* Finds the cache, and reads the history. */
void learner_recall(struct learner *learner, const char *cache, const struct first_use *use);
/* Stores the calls so far and the findings. */
void learner_save_history(struct learner *learner);
/* The cache's permutation for an ordering, or NULL. */
const int32_t *learner_stored_order(struct learner *learner, int ordering, struct pool *pool);
/* Puts the holder in the cache, if it is better than what is there. With `loser` above 0 it notes
 * there that no plan gains, unless the cache has another. */
void learner_store(struct learner *learner, int loser);
/* Brings `now` up to date, and asks the budget. */
struct move learner_choose(struct learner *learner, bool is_prepared);
/* Makes a new plan the challenger, or the holder if there is none. */
void learner_enter(struct learner *learner, lartune_plan *plan, int index);
/* Keeps the thread's error as the obstacle, and waits until the calls have doubled. */
void learner_back_off(struct learner *learner);

static inline void error_put_back(const struct saved_error *saved) {
    (void)restore_error(saved);
}

/* Work that the program did not ask for leaves its thread as it was. */
#define UNASKED_WORK(threads)                                                                      \
    __attribute__((cleanup(error_put_back))) struct saved_error programs_error;                    \
    save_error(&programs_error);                                                                   \
    HOLD_TRAPS(threads)
