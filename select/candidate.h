/* A candidate is a kernel on an arrangement: the matrix under one ordering. */
#pragma once

#include "features/list.h"
#include "reorder/ordering.h"
#include "select/models.h"
#include "spmv/kernel.h"

enum { MAX_CANDIDATES = MAX_ORDERINGS * MAX_KERNELS };

struct arrangement {
    const struct ordering *ordering;
    const int32_t *old_index; /* NULL for ordering_none */
    struct features features; /* of the matrix as the kernels see it; none if only timed */
    struct kernel_estimate estimates[MAX_KERNELS]; /* likewise, by registry index */
    double order_seconds;
};

/* Absent: another library's kernel could not be built. */
enum outcome { OUTCOME_UNTRIED, OUTCOME_RIGHT, OUTCOME_WRONG, OUTCOME_ABSENT };

/* Times are in seconds, and NaN until known. */
struct candidate {
    const struct arrangement *arrangement;
    const struct machine *machine;
    const struct kernel *kernel;
    int index; /* of the kernel, in the registry */
    struct kernel_setup setup;
    lartune_vectors vectors;
    double predicted, predicted_load;
    double measured, measured_load;
    double measured_kernel; /* without permuting x and y; only if that was asked for */
    double bytes;
    int burdens; /* a solver's threads and rewrites: each must win clearly to be kept */
    enum outcome outcome;
};

/* Fills the estimates by registry index, and adds the features that come from them. */
void add_kernel_estimates(const struct csr *a, const struct machine *machine,
                          struct features *features, struct kernel_estimate *estimates);

/* Orders the matrix, and then takes its features and each kernel's estimate. */
struct arrangement *arrangement_new(const struct csr *a, const struct ordering *ordering,
                                    const struct machine *machine, bool with_features,
                                    struct pool *pool);

bool is_tried_unasked(const struct ordering *ordering, const struct csr *a,
                      const struct machine *machine);

/* Whether the kernel, at this index of its registry, is tried on it unasked. */
static inline bool arrangement_suits(const struct arrangement *arrangement,
                                     const struct kernel *kernel, int index) {
    return !arrangement->estimates[index].unsuited &&
           !(kernel->only_unordered && arrangement->old_index);
}

/* Fails, with the reason, if the kernel declines or a live plan would need reordering. */
bool candidate_init(struct candidate *candidate, const struct csr *a,
                    const struct arrangement *arrangement, int index, const struct machine *machine,
                    lartune_values values, lartune_vectors vectors);
bool candidate_predict(struct candidate *candidate, const struct csr *a,
                       const struct models *models);

static inline bool candidate_shuffles(const struct candidate *c) {
    return c->arrangement->old_index && c->vectors == LARTUNE_VECTORS_ORIGINAL;
}

/* What predictions are ranked by. An ordering must win by 5%, since some that pass the gate lose.
 */
static inline double handicapped(double predicted, bool reordered) {
    return reordered ? predicted / 0.95 : predicted;
}

enum measuring {
    MEASURE_SPARINGLY,  /* hold only a few large plans at a time */
    MEASURE_TOGETHER,   /* hold as many as the machine allows */
    MEASURE_WITH_PARTS, /* the same, and each kernel without its permuting too; losers roughly */
    MEASURE_BRIEFLY,    /* as many as the machine allows, in few rounds; losers roughly */
};

/* Builds the candidates, checks their products, and times them in turn. */
bool candidates_measure(struct candidate *const *candidates, int count, const struct csr *a,
                        enum measuring how);
/* Fails if one of lartune's own kernels gave a wrong product. */
bool candidates_are_right(struct candidate *const *candidates, int count);
