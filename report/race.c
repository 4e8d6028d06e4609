#include "report/race.h"

#include <math.h>

#include "manifest/plan_entry.h"
#include "report/units.h"

/* The time of cuSPARSE's fastest variant in the matrix's own order; NaN if none ran. */
static double library_seconds(const struct candidates *all) {
    double best = NAN;
    for (int i = 0; i < all->count; i++)
        if (all->list[i]->kernel->role != ROLE_OWN && !all->list[i]->reordered->old_index)
            best = fmin(best, all->list[i]->measured);
    return best;
}

static json_t *candidate_to_json(const struct candidates *all, const struct candidate *c) {
    json_t *line = json_object();
    json_put(&line, "kernel", json_string(c->kernel->name));
    json_put(&line, "ordering", json_string(c->reordered->ordering->name));
    json_put(&line, "parameters", candidate_parameters(c));
    json_put(&line, "right", json_boolean(c->outcome == OUTCOME_RIGHT));
    json_put(&line, "seconds", json_number_or_null(c->measured));
    json_put(&line, "speedup", json_number_or_null(all->baseline->measured / c->measured));
    json_put(&line, "order_seconds", json_real(c->reordered->order_seconds));
    json_put(&line, "load_seconds", json_real(c->measured_load));
    json_put(&line, "memory_bytes", json_integer((json_int_t)c->bytes));
    json_put(&line, "predicted_seconds", json_number_or_null(c->predicted));
    if (c->machine->target == LARTUNE_TARGET_CUDA)
        json_put(&line, "over_cusparse", json_number_or_null(library_seconds(all) / c->measured));
    return line;
}

bool race_print_json(const struct candidates *all) {
    json_auto_t *list = json_array();
    for (int i = 0; i < all->count; i++)
        if (all->list[i]->outcome != OUTCOME_ABSENT &&
            json_array_append_new(list, candidate_to_json(all, all->list[i])))
            return fail_memory();
    json_auto_t *root = json_pack("{s:o, s:O}", "machine", machine_to_json(all->baseline->machine),
                                  "candidates", list);
    json_object_update(root, all->details);
    return json_print(stdout, root);
}

/* What tells apart the solvers of one name. */
static struct short_text rewriting_text(const struct candidate *c) {
    struct short_text result;
    json_auto_t *parameters = candidate_parameters(c);
    const char *name =
        strategy_names[choice_strategy(&(struct plan_choice){.parameters = parameters})];
    int grain = (int)json_integer_value(json_object_get(parameters, "grain"));
    bool is_sorted = json_integer_value(json_object_get(parameters, "sorted"));
    bool is_sliced = json_integer_value(json_object_get(parameters, "sliced"));
    if (grain)
        snprintf(result.text, sizeof result.text, "%-9s %6d %s", name, grain,
                 is_sliced   ? "sliced"
                 : is_sorted ? "sorted"
                             : "");
    else
        snprintf(result.text, sizeof result.text, "%s", name);
    return result;
}

void race_print_table(const struct candidates *all) {
    const struct operation *operation = operation_of(&all->baseline->setup.problem);
    double library = library_seconds(all);
    bool rewrites = operation->can_be_rewritten;
    int width = rewrites ? 23 : 10;
    printf("%-13s %-*s %10s %9s%s %10s %10s  %s\n", "kernel", width,
           rewrites ? "rewrite    grain" : "ordering", operation->call_name, "speed-up",
           isnan(library) ? "" : " over cuSPARSE", "load", "memory", "check");
    for (int i = 0; i < all->count; i++) {
        const struct candidate *c = all->list[i];
        if (c->outcome == OUTCOME_ABSENT) continue;
        printf("%-13s %-*s %10s %8.2fx", c->kernel->name, width,
               rewrites ? rewriting_text(c).text : c->reordered->ordering->name,
               seconds_text(c->measured).text, all->baseline->measured / c->measured);
        if (!isnan(library)) printf(" %12.2fx", library / c->measured);
        printf(" %10s %10s  %s\n", seconds_text(c->measured_load).text, bytes_text(c->bytes).text,
               c->outcome == OUTCOME_RIGHT ? "right" : "WRONG");
    }
}
