/* One element of a manifest's "plans". Its strings are borrowed. NaN stands for a time unknown. */
#pragma once

#include "kernel/problem.h"
#include "manifest/plan_key.h"

enum { MAX_CHOICES = 5 };

/* A solver's `rewrite` parameter. */
enum strategy { STRATEGY_NONE, STRATEGY_HEURISTIC, STRATEGY_POLICY, STRATEGIES };
extern const char *const strategy_names[STRATEGIES];

struct plan_choice {
    const char *kernel, *ordering;
    json_t *parameters; /* an object of whole numbers */
    double predicted_seconds, measured_seconds;
};

struct plan_times {
    double seconds, csr_seconds, load_seconds;
};

/* How a plan stands against the library in the recording that it was tuned for. */
struct recorded_gain {
    double library_seconds;   /* of a pass; 0 if the plan was not weighed against a library */
    int64_t fewest_calls;     /* that one load had */
    int64_t break_even_calls; /* that repay a load */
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
    struct recorded_gain recorded;
    int64_t memory_bytes;
    json_t *machine; /* kept as JSON: other targets describe theirs with other fields */
    const char *model;
    /* An object of what is only for people, and so unchecked, such as "reasons"; or NULL. */
    json_t *details;
};

static inline json_t *plan_detail(const struct plan_entry *plan, const char *name) {
    return json_object_get(plan->details, name);
}

json_t *plan_entry_to_json(const struct plan_entry *plan);
/* An element of "gainless": the key, and the times by which the plan was left out. */
json_t *gainless_entry_to_json(const struct plan_entry *plan);
bool plan_entry_from_json(json_t *object, struct plan_entry *plan);

/* A kernel's MAX_PARAMETERS, to and from an object of them by name. One that it lacks is 0. */
json_t *parameters_to_json(const struct kernel *kernel, const int *parameters);
void parameters_from_json(const json_t *object, const struct kernel *kernel, int *parameters);

/* The strategy whose rewrites it replays. One that is unknown counts as none. */
enum strategy choice_strategy(const struct plan_choice *choice);

/* What the plan was tuned on: its GPU's name, or its CPU's instruction set. NULL if unstated. */
const char *plan_hardware(const struct plan_entry *plan);

/* The products after which loading has paid for itself; infinity if it never does. */
double plan_break_even(const struct plan_times *times);
