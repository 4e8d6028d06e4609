#include "tools/explain.h"

#include <math.h>
#include <string.h>

#include "features/glossary.h"
#include "select/estimate.h"

static struct short_text scaled(double value, double step, const char *const *units, int count) {
    struct short_text result = {"-"};
    int unit = 0;
    for (; unit < count - 1 && value >= 999.5; unit++) value /= step;
    if (!isnan(value)) snprintf(result.text, sizeof result.text, "%.3g %s", value, units[unit]);
    return result;
}

struct short_text seconds_text(double seconds) {
    return scaled(1e9 * seconds, 1000, (const char *[]){"ns", "us", "ms", "s"}, 4);
}

struct short_text bytes_text(double bytes) {
    return scaled(bytes, 1024, (const char *[]){"B", "KiB", "MiB", "GiB", "TiB"}, 5);
}

static const struct plan_times *best_known(const struct plan_entry *plan) {
    return isnan(plan->measured.seconds) ? &plan->predicted : &plan->measured;
}

static bool is_untrained(const struct plan_entry *plan) {
    return strcmp(plan->model, ESTIMATE_ID) == 0;
}

void explain_decision(const struct plan_entry *plan) {
    char key[KEY_TEXT_LENGTH];
    const struct plan_times *times = best_known(plan);
    printf("%s\n  kernel %s, ordering %s", plan_key_text(&plan->key, key), plan->choices[0].kernel,
           plan->choices[0].ordering);
    if (times->seconds > 0)
        printf(": %s a product, %.2fx plain CSR (%s)", seconds_text(times->seconds).text,
               times->csr_seconds / times->seconds,
               times == &plan->measured ? "measured"
               : is_untrained(plan)     ? "estimated from bytes moved"
                                        : "predicted");
    putchar('\n');
}

static void explain_cost(const struct plan_entry *plan) {
    const struct plan_times *times = best_known(plan);
    double calls = plan_break_even(times);
    printf("  cost       %s of memory; %s to load", bytes_text((double)plan->memory_bytes).text,
           seconds_text(times->load_seconds).text);
    if (isfinite(calls)) printf(", repaid after %.0f products", calls);
    if (plan->expected_calls > 0) printf("; tuned for %lld", (long long)plan->expected_calls);
    putchar('\n');
}

static double number_in(const json_t *object, const char *key) {
    return json_number_or_nan(json_object_get(object, key));
}

static void explain_features(const json_t *reasons) {
    const json_t *list = json_object_get(reasons, "features");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *feature = json_array_get(list, i);
        const char *name = json_string_value(json_object_get(feature, "name"));
        char meaning[MEANING_LENGTH];
        if (!name) continue;
        printf("             %.2fx for %s (%s %.3g", number_in(feature, "factor"),
               feature_meaning(name, meaning), name, number_in(feature, "value"));
        if (!isnan(number_in(feature, "typical")))
            printf(", usually %.3g", number_in(feature, "typical"));
        puts(")");
    }
}

static void explain_kernel(const struct plan_entry *plan) {
    const json_t *reasons = json_object_get(plan->reasons, "kernel");
    const char *rival = json_string_value(json_object_get(reasons, "rival"));
    if (!rival) return;
    printf("  kernel     %s is predicted to be %.2fx as fast as %s here, and %.2fx on average\n",
           plan->choices[0].kernel, number_in(reasons, "speedup"), rival,
           number_in(reasons, "usual_speedup"));
    explain_features(reasons);
}

static void explain_gate(const struct plan_entry *plan) {
    const json_t *reasons = json_object_get(plan->reasons, "gate");
    printf("  gate       %s: ", plan->gate_verdict);
    if (isnan(plan->gate_speedup))
        printf("there is no model for a rectangular matrix");
    else
        printf("reordering is predicted to give %.2fx%s", plan->gate_speedup,
               plan->key.values == LARTUNE_VALUES_LIVE ? " to a copy plan" : "");
    if (json_is_object(reasons))
        printf(" here, and %.2fx on average", number_in(reasons, "usual_speedup"));
    putchar('\n');
    explain_features(reasons);
}

void explain_warnings(const struct plan_entry *plan) {
    for (size_t i = 0; i < json_array_size(plan->warnings); i++) {
        const char *text = json_string_value(json_array_get(plan->warnings, i));
        if (text) printf("  warning    %s\n", text);
    }
    if (json_array_size(plan->warnings) > 0 && isnan(plan->measured.seconds))
        puts("             Nothing was timed. To be sure, tune without --static, or run `lartune "
             "train`.");
}

void explain_reasons(const struct plan_entry *plan) {
    const char *cpu = json_string_value(json_object_get(plan->machine, "cpu"));
    const char *hardware = plan_hardware(plan) ? plan_hardware(plan) : "an unnamed machine";
    explain_warnings(plan);
    explain_kernel(plan);
    explain_gate(plan);
    explain_cost(plan);
    if (plan->permutation) printf("  order      %s\n", plan->permutation);
    if (plan->column_permutation) printf("  columns    %s\n", plan->column_permutation);
    printf("  chosen by  %s, with model %s, for %s%s%s\n", plan->chosen_by, plan->model,
           cpu ? cpu : "", cpu ? ", " : "", hardware);
    if (is_untrained(plan))
        puts("             The gate is the published one, and no timings lie behind the "
             "predictions.");
    printf("    %-13s %-10s %10s %10s\n", "kernel", "ordering", "predicted", "measured");
    for (const struct plan_choice *c = plan->choices; c < plan->choices + plan->choice_count; c++)
        printf("    %-13s %-10s %10s %10s\n", c->kernel, c->ordering,
               seconds_text(c->predicted_seconds).text, seconds_text(c->measured_seconds).text);
}
