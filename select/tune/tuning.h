/* The tuning context: one matrix, what is asked of it, and the three parts that the tuner is given.
 */
#pragma once

#include "manifest/manifest.h"
#include "select/timing/timing.h"
#include "select/tune/candidate.h"
#include "select/tune/usage.h"

struct tune_request {
    struct problem problem; /* if it is transposed, the tuner is given the transpose */
    struct machine machine; /* with the threads to tune for */
    lartune_vectors vectors;
    int64_t calls;      /* expected for each build; 0 for so many that loading does not count */
    struct usage usage; /* from a recording, if there is one */
    bool is_exhaustive; /* enumerate even what the gate or a kernel's estimate would rule out */
    bool is_brief;      /* a survey inside a program: it reads only samples, and prints nothing */
    const struct kernel *kernel;    /* forced, or NULL */
    unsigned orderings, strategies; /* a bit for each that is forced */
    double thin;                    /* scales the cost below which a level is rewritten */
};

struct tuning;

/* What stands in for timing. Every function but `predict` may be NULL. */
struct predictor {
    const char *id;
    bool is_rough; /* no timings lie behind it, so it rules no candidate out of a timed run */
    void *model;   /* the operation's own */
    /* Fills the features and the estimates. */
    bool (*analyse)(struct tuning *tuning, struct reordered *reordered);
    /* Sets the verdict on reordering, and its speed-up, from the baseline. */
    bool (*consult_gate)(const struct tuning *tuning, struct candidates *all);
    bool (*predict)(const struct tuning *tuning, struct candidate *candidate);
    /* Once all are predicted: sets the doubt, and each one's risk. */
    void (*weigh_risks)(const struct tuning *tuning, struct candidates *all);
    /* For a survey in the original order. It starts as a copy of the baseline, and is given the
     * predictions and bytes of the best plan under an ordering that brings neighbours together. */
    bool (*hope)(const struct tuning *tuning, const struct candidates *all,
                 struct candidate *hoped);
    double reordered_step; /* with `hope`: nanoseconds to survey under a computed ordering */
    /* Adds the details "reasons" and "warnings". */
    bool (*explain)(const struct tuning *tuning, const struct candidates *all);
    void (*release)(void *model);
};

/* What an operation supplies to the tuner. A function that is marked optional may be NULL. */
struct tuning_method {
    /* Sets the baseline, and lists what the request allows, with predictions. */
    bool (*enumerate)(struct tuning *tuning, struct candidates *all);
    /* From a list that is ranked by prediction, times the baseline and the promising. */
    bool (*search)(struct tuning *tuning, struct candidates *all);
    /* Optional. Leaves the winner, and then the runners-up in the order to store them. */
    bool (*shortlist)(struct candidates *all);
    /* Optional. The same, once the winner has been confirmed by fresh timings. */
    bool (*prune)(struct candidates *all);
    /* Optional. Adds the details that its report shows. */
    bool (*describe)(const struct tuning *tuning, const struct candidates *all);
    /* Optional. Whether y is right for this x, if that is not whether it is A x. */
    bool (*is_right)(const struct tuning *tuning, const struct candidate *candidate, const void *x,
                     const void *y);
};

/* Start it zeroed but for the first five fields. It serves any number of plans. */
struct tuning {
    const struct csr *a;
    const struct tune_request *request;
    const struct tuning_method *method;
    const struct predictor *predictor;
    const struct clock *clock; /* NULL to choose by prediction alone, and run no kernel */
    struct reordered *reordered[MAX_ORDERINGS]; /* each is made when first needed */
    json_t *pattern;                            /* a picture of the matrix as stored */
    json_t *json;                               /* owns the JSON that the plans borrow */
    struct pool pool;
};

#define SCOPED_TUNING(name) __attribute__((cleanup(tuning_release))) struct tuning name
void tuning_release(struct tuning *tuning);

/* Gives the context a new reference to own. Returns it, or NULL. */
json_t *tuning_keep(struct tuning *tuning, json_t *value);

static inline const struct registry *request_registry(const struct tune_request *request) {
    return problem_registry(&request->problem, request->machine.target);
}

static inline bool request_is_forced(const struct tune_request *request) {
    return request->kernel || request->orderings || request->strategies;
}

/* Tunes for this use of the matrix, and sets the calls by it. */
static inline void request_follow(struct tune_request *request, struct usage usage) {
    request->usage = usage;
    request->calls = usage_passes_per_build(&usage, &request->problem);
}

struct plan_key request_key(const struct tune_request *request, lartune_value_type type,
                            lartune_values values);

/* Fails, with the reason, if the problem or a forced choice rules out these values. */
bool request_allows(const struct tune_request *request, lartune_values values);

/* Whether to try the ordering of this index. `may_gain` says that reordering is worth its time. */
bool tuning_wants_ordering(const struct tuning *tuning, int index, lartune_values values,
                           bool may_gain);

/* The matrix under that ordering, as the predictor analyses it. NULL on failure. */
struct reordered *tuning_reorder(struct tuning *tuning, int index);

/* The kernel of this index, with the parameters that it suggests. NULL when out of memory. */
struct candidate *tuning_new_candidate(struct tuning *tuning, const struct reordered *reordered,
                                       int index, lartune_values values);
