/* The tuning pass: features, gate, orderings, selector, and confirmation by timing. */
#pragma once

#include "manifest/manifest.h"
#include "select/candidate.h"

struct tune_request {
    struct machine machine; /* with the threads to tune for */
    const struct models *models;
    const struct rates *rates; /* in their place, for SpMM */
    int64_t columns;           /* 0 for SpMV */
    lartune_layout layout;
    struct solve_form form; /* of the matrix as stored; these four are for solves */
    const struct policy *policy;
    unsigned strategies; /* a bit for each that is forced */
    double thin;         /* scales the cost below which a level is rewritten */
    lartune_vectors vectors;
    bool transposed;    /* the study is given the transpose, and its plans say so */
    int64_t calls;      /* expected for each load; 0 for so many that loading does not count */
    bool is_static;     /* run no kernel */
    unsigned orderings; /* a bit for each that is forced, by registry index */
    const struct kernel *kernel; /* forced, or NULL */
};

/* One matrix under study. Start it zeroed but for the first two fields. Arrangements are made when
 * first needed, and serve every plan. */
struct study {
    const struct csr *a;
    const struct tune_request *request;
    struct arrangement *arrangements[MAX_ORDERINGS];
    struct survey *surveys[MAX_ORDERINGS]; /* in their place, for SpMM */
    json_t *pattern;                       /* a picture of the matrix as stored */
    json_t *json;                          /* owns the JSON that the plans borrow */
    struct pool pool;
};

struct plan_key request_key(const struct tune_request *request, lartune_value_type type,
                            lartune_values values);
/* Whether the forced choices allow a plan with live values. */
bool tune_allows_live(const struct tune_request *request);
/* The plan borrows from the study. */
bool tune_plan(struct study *study, lartune_values values, struct new_plan *plan);
/* What it does for a request with columns. */
bool tune_spmm_plan(struct study *study, lartune_values values, struct new_plan *plan);
/* And for one with a triangle. */
bool tune_sptrsv_plan(struct study *study, lartune_values values, struct new_plan *plan);
void study_release(struct study *study);

/* An object of the candidate's parameters, by name. */
json_t *candidate_parameters(const struct candidate *candidate);
