/* The plan for one class of calls on one matrix: when to build it, refresh it, record the matrix,
 * or forward to the library. A spot check compares a sample of the arrays with an earlier one. */
#pragma once

#include <time.h>

#include "shim/costs.h"
#include "shim/host_view.h"
#include "shim/record/recorder.h"
#include "shim/report.h"
#include "shim/stopwatch.h"

/* A handle that is made for a product or two would never repay its plan. */
enum { FIRST_WAIT = 3 };
/* On a GPU, this many of the library's calls are timed, to judge whether a plan would pay. */
enum { LIBRARY_LAPS = 4 };

struct cached_plan {
    struct problem problem; /* of the first call */
    int plan_class;
    struct call_stats *stats; /* the matrix's, which its other plans share */
    lartune_csr csr;          /* from the latest view, like the next four */
    int64_t nnz;
    int64_t structure_stamp, values_stamp;
    lartune_values values;
    bool is_reused; /* from the retired-plan cache, so its stamps are another handle's */

    lartune_plan *plan;
    struct plan_facts facts;
    int64_t bytes, loads; /* that it holds; its builds and refreshes */
    struct forecast forecast;
    struct sample sample; /* of the arrays, when the plan or the recording took them */
    bool has_forecast, sampled;
    bool stale;                  /* the plan has older values */
    bool may_be_another;         /* it has been reused since the last spot check */
    bool owes_spot_check;        /* on a GPU, where not every call has one */
    void *sample_scratch;        /* on a GPU */
    uint64_t structure_hash;     /* for a live plan, if the view's edits may restructure */
    const char *fallback_reason; /* until the structure changes, or it is time to retry */
    int64_t changes_to_retry; /* of the values, since those may have been the cause; 0 for never */

    int threads;               /* of the plan or the recording; 0 before there is one */
    int64_t other_count_calls; /* the latest calls in a row with another thread count */
    int checks_left;           /* calls on which the plan may yet be checked against the library */
    bool was_refreshed;
    int64_t stale_calls; /* that the matrix has had since the plan was last current */
    int times_freed;     /* for having been stale too long */
    int failed_loads;
    struct race race;

    /* These are for tuning on first use. The learner then owns the plan. */
    struct learner *learner;
    int64_t learners_builds;

    /* These are for a GPU. */
    struct stopwatch stopwatch;
    int library_laps;

    /* Calls since the latest change, between the two before, and since the structure changed. */
    int64_t calls, calls_before, age;
    struct costs costs;

    char recording[RECORDING_NAME_LENGTH]; /* empty until it is saved */
    struct recorded_counts counts;         /* not yet stored */
};

static inline double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Counts the time since `start` as lartune's own, and returns it. */
static inline double count_overhead(struct call_stats *stats, double start) {
    double seconds = clock_seconds() - start;
    stats_count_overhead(stats, seconds);
    return seconds;
}

/* For what is remembered of all matrices of one size and plan class. Those that share a slot by
 * chance only wait a little longer for their plans. */
enum { SIZE_SLOT_BITS = 10, SIZE_SLOTS = 1 << SIZE_SLOT_BITS };
static inline int size_slot(const struct cached_plan *cached) {
    const uint64_t golden = 0x9e3779b97f4a7c15U;
    uint64_t size = ((uint64_t)cached->csr.rows * golden + (uint64_t)cached->nnz) * golden;
    return (int)((size + (uint64_t)cached->plan_class) * golden >> (64 - SIZE_SLOT_BITS));
}

/* Whether two matrices have the same shape, types and structure arrays. */
bool same_arrays(const lartune_csr *a, const lartune_csr *b);

/* Whether the view has the arrays that were last seen. Its values may be elsewhere. */
bool cached_has_arrays_of(const struct cached_plan *cached, const struct host_view *view);
/* False if a GPU's arrays cannot be read. */
bool cached_sample(struct cached_plan *cached, const struct host_view *view, struct sample *sample);

/* Catches up with the view. Sets *exposed on seeing values change unannounced.
 * Returns NULL if cached->plan may take this call, and otherwise the reason. With `at_once` it does
 * not wait to see whether building will pay. */
const char *cached_prepare(struct cached_plan *cached, const struct host_view *view, bool at_once,
                           _Atomic bool *exposed);
/* The matrix has a call of another plan class, whose view may show that this plan is stale. */
void cached_see_other_call(struct cached_plan *cached, const struct host_view *view);
/* On a GPU, after cached_prepare has declined: whether to time the library's call. */
bool cached_wants_library_lap(const struct cached_plan *cached);
/* Takes the time of a pass that the plan or the library made. It may end in cached_hand_back. */
void cached_record_time(struct cached_plan *cached, enum racer racer, double seconds,
                        bool is_raced);
/* Destroys the plan, and leaves the matrix to its library until the structure changes. */
void cached_hand_back(struct cached_plan *cached, const char *reason);
/* Stores its counts and destroys its plan. Only its times remain. */
void cached_end(struct cached_plan *cached);

/* These two are for `lartune record`. The first returns why the call is forwarded. The second is
 * for the end of the matrix, or of the process. */
const char *cached_record(struct cached_plan *cached, const struct host_view *view);
void cached_store_counts(struct cached_plan *cached);

/* On a GPU a call's time is known only some calls later. So a whole round of the race is queued,
 * and until it is read the calls go to the holder: the library, until the plan has won. */
enum gpu_turn_kind { TURN_PLAN, TURN_PLAN_RACED, TURN_LIBRARY_RACED, TURN_LIBRARY };

/* Who should take the next call, once the plan is ready. */
enum gpu_turn_kind gpu_race_turn(const struct cached_plan *cached);
/* Counts a TURN_PLAN towards the next rematch. */
void gpu_race_pass(struct cached_plan *cached);
/* Takes the times that are known by now. It may end in cached_hand_back. */
void gpu_race_read(struct cached_plan *cached);
