/* One element of a manifest's "plans". Its strings are borrowed. NaN stands for a time unknown. */
#pragma once

#include "lartune.h"
#include "manifest/json.h"
#include "matrix/solve_form.h"

enum { MAX_CHOICES = 5, KEY_TEXT_LENGTH = 208 };
enum operation { OPERATION_SPMV, OPERATION_SPMM, OPERATION_SPTRSV, OPERATIONS };
/* A solver's `rewrite` parameter. */
enum strategy { STRATEGY_NONE, STRATEGY_HEURISTIC, STRATEGY_POLICY, STRATEGIES };

extern const char *const operation_names[OPERATIONS], *const target_names[2], *const type_names[2];
extern const char *const values_names[2], *const vectors_names[2], *const layout_names[2];
/* The first starts at LARTUNE_TRIANGLE_LOWER, and the second goes by unit_diagonal. */
extern const char *const triangle_names[2], *const diagonal_names[2];
extern const char *const strategy_names[STRATEGIES];

struct plan_key {
    const char *operation, *target;
    bool transposed;
    lartune_value_type type;
    int threads;
    lartune_values values;
    lartune_vectors vectors;
    int columns; /* 0, unless the operation is spmm */
    lartune_layout layout;
    struct solve_form form; /* of the matrix as stored; zero, unless the operation is sptrsv */
};

struct plan_choice {
    const char *kernel, *ordering;
    json_t *parameters; /* an object of whole numbers */
    double predicted_seconds, measured_seconds;
};

struct plan_times {
    double seconds, csr_seconds, load_seconds;
};

struct plan_entry {
    struct plan_key key;
    struct plan_choice choices[MAX_CHOICES]; /* the winner, and then the runners-up */
    int choice_count;
    const char *permutation;        /* a file name, or NULL */
    const char *column_permutation; /* likewise; only for a rectangular matrix */
    const char *rewrites;           /* likewise; the winner's */
    int32_t rewrite_count;
    const char *chosen_by; /* "model", "timing" or "user" */
    const char *gate_verdict;
    double gate_speedup;
    struct plan_times predicted, measured;
    int64_t expected_calls; /* 0 if not given */
    int64_t memory_bytes;
    json_t *machine; /* kept as JSON: other targets describe theirs with other fields */
    const char *model;
    /* These are only for people, so unchecked; NULL if absent. */
    json_t *reasons, *warnings, *locality, *tiles, *levels;
};

json_t *plan_entry_to_json(const struct plan_entry *plan);
bool plan_entry_from_json(json_t *object, struct plan_entry *plan);

/* The strategy whose rewrites it replays. One that is unknown counts as none. */
enum strategy choice_strategy(const struct plan_choice *choice);

/* What the plan was tuned on: its GPU's name, or its CPU's instruction set. NULL if unstated. */
const char *plan_hardware(const struct plan_entry *plan);

/* The key of an untransposed product. On a GPU its threads are always 1. */
struct plan_key plan_key_spmv(lartune_target target, lartune_value_type type, int threads,
                              lartune_values values, lartune_vectors vectors);
/* Makes it a key of SpMM, unless `columns` is 0. */
void plan_key_set_columns(struct plan_key *key, int64_t columns, lartune_layout layout);
/* Makes it a key of a solve, unless there is no triangle. */
void plan_key_set_form(struct plan_key *key, struct solve_form form);
/* Whether a solve can have this target, these values and these vectors; it fails with the reason.
 */
bool may_solve(lartune_target target, lartune_values values, lartune_vectors vectors);
/* Whether a transposed plan can have this target and these values; it fails with the reason. */
bool may_transpose(lartune_target target, lartune_values values);
json_t *plan_key_to_json(const struct plan_key *key);
bool plan_key_from_json(json_t *object, struct plan_key *key);
bool plan_key_equal(const struct plan_key *a, const struct plan_key *b);
/* Fills and returns text, of KEY_TEXT_LENGTH. */
const char *plan_key_text(const struct plan_key *key, char *text);
/* The products after which loading has paid for itself; infinity if it never does. */
double plan_break_even(const struct plan_times *times);
