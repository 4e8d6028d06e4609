#include "tools/recorded_flags.h"

#include <string.h>

#include "core/progress.h"

static void withdraw_flag(struct arguments *arguments, const char *name, const char *operation) {
    for (int i = 0; i < MAX_FLAGS && arguments->command->flags[i].name; i++) {
        if (!arguments->values[i] || strcmp(arguments->command->flags[i].name, name) != 0) continue;
        progress_note("%s is tuned without --%s %s", operation, name, arguments->values[i]);
        arguments->values[i] = NULL;
    }
}

/* A solver's recording has several operations, and a forced choice is for those that have it. */
static void withdraw_other_operations_choices(struct arguments *arguments,
                                              const struct plan_key *key) {
    const struct operation *own = operation_of(&key->problem);
    const char *kernel = flag_value(arguments, "kernel");
    bool is_own = false, is_known = false;
    for (int id = 0; kernel && id < OPERATIONS; id++) {
        for (int target = 0; target < 2; target++) {
            bool is_listed = kernel_find(&operations[id]->registries[target], kernel) >= 0;
            is_known |= is_listed;
            is_own |= is_listed && operations[id] == own;
        }
    }
    if (is_known && !is_own) withdraw_flag(arguments, "kernel", own->name);
    if (!own->can_be_reordered) withdraw_flag(arguments, "order", own->name);
    if (!own->can_be_rewritten) withdraw_flag(arguments, "rewrite", own->name);
}

void flags_follow_use(struct arguments *arguments, const struct recorded_use *use,
                      struct flag_texts *texts) {
    const struct problem *problem = &use->key.problem;
    const struct problem_parameter *parameters = operation_of(problem)->parameters;
    snprintf(texts->threads, sizeof texts->threads, "%d", use->key.threads);
    if (!flag_value(arguments, "op")) withdraw_other_operations_choices(arguments, &use->key);
    flag_default(arguments, "op", plan_key_operation(&use->key));
    bool is_same_operation =
        strcmp(flag_value(arguments, "op"), plan_key_operation(&use->key)) == 0;
    for (int i = 0; is_same_operation && parameters[i].name; i++) {
        const struct problem_parameter *p = &parameters[i];
        snprintf(texts->counts[i], sizeof texts->counts[i], "%d", problem_get(problem, p));
        flag_default(arguments, p->name,
                     p->choices ? p->choices[problem_get(problem, p) - p->first]
                                : texts->counts[i]);
    }
    flag_default(arguments, "target", use->key.target);
    flag_default(arguments, "type", type_names[use->key.type]);
    flag_default(arguments, "values", values_names[use->key.values]);
    if (strcmp(flag_value(arguments, "target"), target_names[LARTUNE_TARGET_CPU]) == 0)
        flag_default(arguments, "threads", texts->threads);
    if (problem->transposed) flag_default(arguments, "transposed", "");
}
