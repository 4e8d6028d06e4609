#include "report/explain.h"

#include <math.h>
#include <string.h>

#include "core/file.h"
#include "features/glossary.h"
#include "select/model/estimate.h"
#include "select/operations.h"

static bool is_untrained(const struct plan_entry *plan) {
    return strcmp(plan->model, ESTIMATE_ID) == 0;
}

bool is_from_first_use(const struct plan_entry *plan) {
    return json_is_object(plan_detail(plan, "first_use"));
}

const char *rival_library(const struct plan_entry *plan) {
    const char *name =
        json_string_value(json_object_get(plan_detail(plan, "first_use"), "against"));
    return name && strcmp(name, plan_key_registry(&plan->key)->baseline_title) != 0 ? name : NULL;
}

const struct plan_times *best_known_times(const struct plan_entry *plan) {
    return isnan(plan->measured.seconds) ? &plan->predicted : &plan->measured;
}

const char *times_source(const struct plan_entry *plan) {
    if (!isnan(plan->measured.seconds))
        return is_from_first_use(plan) ? "measured in use" : "measured";
    if (isnan(plan->predicted.seconds)) return "not timed";
    return is_untrained(plan) ? "estimated from bytes moved" : "predicted";
}

const char *call_name(const struct plan_entry *plan) {
    return operation_of(&plan->key.problem)->call_name;
}

const char *baseline_name(const struct plan_entry *plan) {
    const char *library = rival_library(plan);
    return library ? library : plan_key_registry(&plan->key)->baseline_title;
}

const char *variant_kind(const struct plan_entry *plan) {
    return operation_of(&plan->key.problem)->can_be_rewritten ? "rewriting" : "ordering";
}

const char *variant_name(const struct plan_entry *plan, const struct plan_choice *choice) {
    return operation_of(&plan->key.problem)->can_be_rewritten
               ? strategy_names[choice_strategy(choice)]
               : choice->ordering;
}

const char *kernel_title(const struct plan_entry *plan, const struct plan_choice *choice) {
    const struct registry *registry = plan_key_registry(&plan->key);
    bool has_namesake = false;
    for (const struct plan_choice *c = plan->choices; c < plan->choices + plan->choice_count; c++)
        has_namesake |= strcmp(c->kernel, choice->kernel) == 0 &&
                        !json_equal(c->parameters, choice->parameters);
    bool is_baseline = strcmp(choice->kernel, registry->kernels[BASELINE_INDEX]->name) == 0 &&
                       choice->measured_seconds == plan->measured.csr_seconds;
    return is_from_first_use(plan) && has_namesake && is_baseline ? registry->baseline_title
                                                                  : choice->kernel;
}

/* Such as "prefetch 8, stream 1". Those that are 0 are off, and left out. */
static const char *parameters_text(const struct plan_choice *choice, struct pool *pool) {
    const char *text = "", *name = NULL;
    json_t *value = NULL;
    json_object_foreach(choice->parameters, name, value) {
        if (text && json_integer_value(value))
            text = pool_print(pool, "%s%s%s %d", text, *text ? ", " : "", name,
                              (int)json_integer_value(value));
    }
    return text ? text : "";
}

struct short_text gain_text(const struct plan_entry *plan) {
    struct short_text result = {"gain unknown"};
    double gain = best_known_times(plan)->csr_seconds / best_known_times(plan)->seconds;
    if (!(gain > 0 && gain < 1e9)) return result;
    const char *name = baseline_name(plan);
    int used = snprintf(result.text, sizeof result.text, "%.2fx ", gain);
    size_t room = sizeof result.text - used;
    snprintf(result.text + used, room, "%.*s", (int)whole_characters(name, room - 1), name);
    return result;
}

void explain_matrix(struct remarks *r, enum urgency urgency, const struct matrix_identity *matrix) {
    remark(r, urgency, "matrix", "%s x %s, with %s nonzeros", count_text((double)matrix->rows).text,
           count_text((double)matrix->cols).text, count_text((double)matrix->nnz).text);
    remark(r, FINE_PRINT, "", "fingerprint %s", matrix->fingerprint);
}

void explain_decision(struct remarks *r, const struct plan_entry *plan) {
    char key[KEY_TEXT_LENGTH];
    remark(r, ESSENTIAL, NULL, "kernel %s, %s %s: %s (%s)", plan->choices[0].kernel,
           variant_kind(plan), variant_name(plan, plan->choices), gain_text(plan).text,
           times_source(plan));
    remark(r, ESSENTIAL, "for", "%s", plan_key_text(&plan->key, key));
    remark_attach(r);
}

void explain_gainless_uses(struct remarks *r, const struct manifest *manifest) {
    char key[KEY_TEXT_LENGTH];
    for (int i = 0; i < manifest->gainless_count; i++) {
        remark(r, ESSENTIAL, NULL, "no plan: none would gain on the library in the recorded calls");
        remark(r, ESSENTIAL, "for", "%s", plan_key_text(&manifest->gainless[i], key));
        remark_attach(r);
    }
}

/* In a recording, the rival is the program's own library. */
static void explain_library(struct remarks *r, const struct plan_entry *plan) {
    if (!(plan->recorded.library_seconds > 0 && plan->measured.seconds > 0)) return;
    remark(r, IMPORTANT, "library", "%.2fx its recorded speed; a load is repaid after %s calls",
           plan->recorded.library_seconds / plan->measured.seconds,
           count_text((double)plan->recorded.break_even_calls).text);
}

/* Only relaxation and LU have diagonal blocks. */
static void explain_sweep_order(struct remarks *r, const struct plan_entry *plan) {
    if (plan->key.problem.block_size > 0 && plan->permutation)
        remark(r, USEFUL, "ordering",
               "each row still follows those that it needs, so only rounding changes");
}

static void explain_cost(struct remarks *r, const struct plan_entry *plan) {
    const struct plan_times *times = best_known_times(plan);
    double calls = plan_break_even(times);
    char repaid[64] = "", expected[64] = "";
    if (isnan(times->seconds)) return;
    if (isfinite(calls))
        snprintf(repaid, sizeof repaid, ", repaid after %s %s%s", count_text(calls).text,
                 call_name(plan), calls == 1 ? "" : "s");
    if (plan->expected_calls > 0)
        snprintf(expected, sizeof expected, "; tuned for %s",
                 count_text((double)plan->expected_calls).text);
    remark(r, IMPORTANT, "cost", "%s a %s, and %s of memory", seconds_text(times->seconds).text,
           call_name(plan), bytes_text((double)plan->memory_bytes).text);
    remark(r, IMPORTANT, "", "%s to load%s%s", seconds_text(times->load_seconds).text, repaid,
           expected);
    remark_attach(r);
}

static double number_in(const json_t *object, const char *key) {
    return json_number_or_nan(json_object_get(object, key));
}

static void explain_first_use(struct remarks *r, const struct plan_entry *plan) {
    double calls = number_in(plan_detail(plan, "first_use"), "calls");
    char after[64] = "";
    if (calls >= 0)
        snprintf(after, sizeof after, ", after %s call%s", count_text(calls).text,
                 calls == 1 ? "" : "s");
    remark(r, IMPORTANT, "tuned", "on first use%s; `lartune tune` searches further", after);
    const char *parameters = parameters_text(plan->choices, &r->pool);
    if (*parameters) remark(r, USEFUL, "parameters", "%s", parameters);
}

static void explain_features(struct remarks *r, const json_t *reasons) {
    const json_t *list = json_object_get(reasons, "features");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *feature = json_array_get(list, i);
        const char *name = json_string_value(json_object_get(feature, "name"));
        char meaning[MEANING_LENGTH], usually[32] = "";
        if (!name) continue;
        if (!isnan(number_in(feature, "typical")))
            snprintf(usually, sizeof usually, ", usually %.3g", number_in(feature, "typical"));
        remark(r, i == 0 ? DETAIL : FINE_PRINT, "", "%.2fx for %s (%s %.3g%s)",
               number_in(feature, "factor"), feature_meaning(name, meaning), name,
               number_in(feature, "value"), usually);
    }
}

static void explain_demand(struct remarks *r, const char *kernel, const json_t *demand) {
    if (!json_is_object(demand)) return;
    remark(r, FINE_PRINT, "", "%s computes for %s while it streams for %s, and waits %s for x",
           kernel, seconds_text(number_in(demand, "core")).text,
           seconds_text(number_in(demand, "stream")).text,
           seconds_text(number_in(demand, "wait")).text);
}

static void explain_kernel(struct remarks *r, const struct plan_entry *plan) {
    const json_t *reasons = json_object_get(plan_detail(plan, "reasons"), "kernel");
    const char *rival = json_string_value(json_object_get(reasons, "rival"));
    if (!rival) return;
    const json_t *demands = json_object_get(reasons, "demands");
    remark(r, USEFUL, "kernel",
           demands ? "predicted to be %.2fx as fast as %s (%.2fx by the machine's rates)"
                   : "predicted to be %.2fx as fast as %s (usually %.2fx)",
           number_in(reasons, "speedup"), rival, number_in(reasons, "usual_speedup"));
    explain_demand(r, plan->choices->kernel, json_array_get(demands, 0));
    explain_demand(r, rival, json_array_get(demands, 1));
    explain_features(r, reasons);
}

static void explain_gate(struct remarks *r, const struct plan_entry *plan) {
    const json_t *reasons = json_object_get(plan_detail(plan, "reasons"), "gate");
    char usually[32] = "";
    bool had_model = tuner_of(&plan->key.problem)->has_gate_model && !is_from_first_use(plan);
    if (!had_model && isnan(plan->gate_speedup)) return;
    if (json_is_object(reasons))
        snprintf(usually, sizeof usually, " (usually %.2fx)", number_in(reasons, "usual_speedup"));
    if (isnan(plan->gate_speedup))
        remark(r, USEFUL, "gate", "%s: there is no model for a rectangular matrix",
               plan->gate_verdict);
    else
        remark(r, USEFUL, "gate", "%s: reordering is predicted to give %.2fx%s%s",
               plan->gate_verdict, plan->gate_speedup,
               plan->key.values == LARTUNE_VALUES_LIVE ? " to a copy plan" : "", usually);
    explain_features(r, reasons);
}

static int parameter_of(const struct plan_entry *plan, const char *name) {
    return (int)json_integer_value(json_object_get(plan->choices[0].parameters, name));
}

static void explain_tiles(struct remarks *r, const struct plan_entry *plan) {
    const json_t *tiles = plan_detail(plan, "tiles");
    double before = 100 * number_in(tiles, "density_before"),
           share = 100 * number_in(tiles, "share");
    int density = parameter_of(plan, "density"), panel = parameter_of(plan, "panel"),
        block = parameter_of(plan, "block");
    char after[48] = ", and not reordered";
    if (isnan(before)) return;
    if (plan->permutation)
        snprintf(after, sizeof after, " before reordering, and %.3g%% after",
                 100 * number_in(tiles, "density_after"));
    remark(r, IMPORTANT, "tiles", "%.3g%% full%s", before, after);
    if (!density)
        remark(r, IMPORTANT, "engines", "the vector engine takes every nonzero");
    else if (share > 0)
        remark(r, IMPORTANT, "engines",
               "the matrix engine takes %.3g%% of the nonzeros, in tiles %.3g%% full", share,
               100 * number_in(tiles, "fill"));
    if (density) remark(r, USEFUL, "threshold", "a tile must be over %d%% full", density);
    if (panel) remark(r, USEFUL, "panels", "X is copied, %d columns at a time", panel);
    if (block) remark(r, USEFUL, "blocks", "X is read %d rows at a time", block);
}

static void explain_levels(struct remarks *r, const struct plan_entry *plan) {
    for (enum strategy strategy = 0; strategy < STRATEGIES; strategy++) {
        const json_t *levels =
            json_object_get(plan_detail(plan, "levels"), strategy_names[strategy]);
        bool matters = !strategy || strategy == choice_strategy(plan->choices);
        if (!levels) continue;
        remark(r, matters ? IMPORTANT : USEFUL, strategy ? strategy_names[strategy] : "levels",
               "%s%s, of mean cost %.1f and at most %s; CV %.3f",
               count_text(number_in(levels, "count")).text, strategy ? " levels" : "",
               number_in(levels, "mean_cost"), count_text(number_in(levels, "most_cost")).text,
               number_in(levels, "cv"));
        if (!strategy) continue;
        double added = number_in(levels, "added_nonzeros");
        remark(r, matters ? USEFUL : DETAIL, "",
               "%s rewrites %s %s nonzeros, and add %s terms of b%s",
               count_text(number_in(levels, "rewrites")).text, added < 0 ? "remove" : "add",
               count_text(fabs(added)).text, count_text(number_in(levels, "right_side_terms")).text,
               json_is_false(json_object_get(levels, "accurate")) ? "; they lose accuracy" : "");
    }
}

void explain_warnings(struct remarks *r, const struct plan_entry *plan) {
    bool is_untimed = isnan(plan->measured.seconds); /* timing has overruled the models */
    const struct remark *before = r->last;
    const json_t *warnings = plan_detail(plan, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const char *text = json_string_value(json_array_get(warnings, i));
        enum urgency urgency = r->last == before ? IMPORTANT : DETAIL;
        if (text) remark(r, is_untimed ? urgency : FINE_PRINT, "warning", "%s", text);
    }
    if (r->last != before && is_untimed)
        remark(r, IMPORTANT, "",
               "Nothing was timed%s. Tune without --static, or run `lartune train`.",
               json_number_value(plan_detail(plan, "doubt")) > 0 ? ", so it chose cautiously" : "");
}

void explain_reasons(struct remarks *r, const struct plan_entry *plan) {
    const char *cpu = json_string_value(json_object_get(plan->machine, "cpu"));
    const char *hardware = plan_hardware(plan) ? plan_hardware(plan) : "an unnamed machine";
    explain_cost(r, plan);
    explain_library(r, plan);
    explain_sweep_order(r, plan);
    explain_tiles(r, plan);
    explain_levels(r, plan);
    explain_warnings(r, plan);
    if (is_from_first_use(plan))
        explain_first_use(r, plan);
    else if (is_untrained(plan))
        remark(r, IMPORTANT, "warning", "%sno timings lie behind the predictions",
               tuner_of(&plan->key.problem)->has_gate_model ? "the gate is the published one, and "
                                                            : "");
    explain_kernel(r, plan);
    explain_gate(r, plan);
    if (plan->permutation) remark(r, FINE_PRINT, "order", "%s", plan->permutation);
    if (plan->column_permutation) remark(r, FINE_PRINT, "columns", "%s", plan->column_permutation);
    if (plan->rewrites) remark(r, FINE_PRINT, "rewrites", "%s", plan->rewrites);
    remark(r, FINE_PRINT, "chosen by", "%s, with model %s, for %s%s%s", plan->chosen_by,
           plan->model, cpu ? cpu : "", cpu ? ", " : "", hardware);
}

void explain_candidates(struct remarks *r, const struct plan_entry *plan) {
    remark(r, USEFUL, "tried", "%-20s %-10s %10s %10s", "kernel", variant_kind(plan), "predicted",
           "measured");
    for (int i = 0; i < plan->choice_count; i++) {
        const struct plan_choice *c = &plan->choices[i];
        remark(r, USEFUL, "", "%-20s %-10s %10s %10s", kernel_title(plan, c), variant_name(plan, c),
               seconds_text(c->predicted_seconds).text, seconds_text(c->measured_seconds).text);
        if (i == 0) remark_attach(r);
    }
}
