/* A candidate is a kernel with its parameters, on the matrix under one ordering. */
#pragma once

#include <jansson.h>

#include "core/error.h"
#include "features/list.h"
#include "kernel/kernel.h"
#include "manifest/plan_entry.h"
#include "reorder/ordering.h"
#include "select/model/demand.h"
#include "select/model/gate.h"

enum { MAX_CANDIDATES = MAX_ORDERINGS * MAX_KERNELS };

/* The matrix under one ordering. The permutation is kept, with what was learnt of it. */
struct reordered {
    const struct ordering *ordering;
    const int32_t *old_index; /* NULL for ordering_none */
    double order_seconds;
    const struct csr *matrix; /* under it, if the predictor has kept that; or NULL */
    struct features features; /* of the matrix as the kernels see it; there may be none */
    struct kernel_estimate estimates[MAX_KERNELS]; /* by registry index; zero if not made */
    void *analysis;                                /* the operation's own */
};

/* Absent: another library's kernel could not be built. */
enum outcome { OUTCOME_UNTRIED, OUTCOME_RIGHT, OUTCOME_WRONG, OUTCOME_ABSENT };

/* Times are in seconds, and NaN until known. */
struct candidate {
    const struct reordered *reordered;
    const struct machine *machine;
    const struct kernel *kernel;
    int index; /* of the kernel, in the registry */
    struct kernel_setup setup;
    lartune_vectors vectors;
    bool is_guessed; /* the predictor has seen no timings of its kernel */
    void *analysis;  /* the operation's own, for its predictor */
    double predicted, predicted_load;
    struct demand demand; /* that makes up `predicted`; 0 if unknown */
    double risk;          /* as in select/model/doubt.h */
    double measured, measured_load;
    double measured_kernel; /* without permuting x and y; only if that was asked for */
    double bytes;
    /* Its parts whose risk a quiet timing does not show, such as threads that wait for each other.
     * It must be faster by a margin for each. */
    int penalties;
    enum outcome outcome;
    const char *absence; /* the cause of OUTCOME_ABSENT */
};

/* Those of one plan. */
struct candidates {
    lartune_values values;
    struct candidate *baseline; /* it is in the list only if the request allows it to win */
    struct candidate *list[MAX_CANDIDATES + 1];
    int count;
    struct saved_error declined; /* why the latest kernel to decline did so */
    double gate_speedup;         /* NaN if there is no prediction */
    double doubt;                /* of the predictions, from 0 to 1 */
    enum verdict verdict;
    json_t *details; /* an object, as in a plan_entry */
    void *space;     /* the operation's own record of what there is to search */
};

/* Lists the candidate, unless its kernel declines. Says whether it did. */
bool candidates_admit(struct candidates *all, struct candidate *candidate, const struct csr *a);

/* Takes the reference, which may be NULL for out of memory. */
static inline bool candidates_add_detail(const struct candidates *all, const char *name,
                                         json_t *value) {
    return json_object_set_new(all->details, name, value) == 0 || fail_memory();
}

static inline void candidate_predict(struct candidate *c, struct demand demand) {
    c->demand = demand;
    c->predicted = demand_seconds(demand);
}

static inline bool candidate_shuffles(const struct candidate *c) {
    return c->reordered->old_index && c->vectors == LARTUNE_VECTORS_ORIGINAL;
}

/* An ordering must be predicted to win by 5%, since some that pass the gate lose. */
static inline double with_ordering_penalty(double predicted, bool is_reordered) {
    return is_reordered ? predicted / 0.95 : predicted;
}

/* What a static choice ranks by, before any penalties and loading. */
static inline double predicted_cost(double predicted, double risk, bool is_reordered) {
    return (1 + risk) * with_ordering_penalty(predicted, is_reordered);
}

/* The time of a call with its margins, and its share of a loading that serves `calls`, or none if
 * that is 0. */
double candidate_cost(const struct candidate *c, int64_t calls);
/* By cost. Those that were timed come first. */
bool ranks_before(const struct candidate *a, const struct candidate *b, int64_t calls);
void candidates_rank(struct candidate **list, int count, int64_t calls);

/* An object of the candidate's parameters, by name. */
static inline json_t *candidate_parameters(const struct candidate *c) {
    return parameters_to_json(c->kernel, c->setup.parameters);
}
