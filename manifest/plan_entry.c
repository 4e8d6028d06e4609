#include "manifest/plan_entry.h"

#include <math.h>
#include <string.h>

#include "core/error.h"

const char *const strategy_names[STRATEGIES] = {"none", "heuristic", "policy"};

json_t *parameters_to_json(const struct kernel *kernel, const int *parameters) {
    json_t *object = json_object();
    for (int i = 0; i < MAX_PARAMETERS; i++)
        if (kernel->parameter_names[i])
            json_put(&object, kernel->parameter_names[i], json_integer(parameters[i]));
    return object;
}

void parameters_from_json(const json_t *object, const struct kernel *kernel, int *parameters) {
    for (int i = 0; i < MAX_PARAMETERS; i++) {
        const char *name = kernel->parameter_names[i];
        parameters[i] = name ? (int)json_integer_value(json_object_get(object, name)) : 0;
    }
}

enum strategy choice_strategy(const struct plan_choice *choice) {
    json_int_t strategy = json_integer_value(json_object_get(choice->parameters, "rewrite"));
    return strategy < STRATEGIES ? (enum strategy)strategy : STRATEGY_NONE;
}

const char *plan_hardware(const struct plan_entry *plan) {
    const json_t *gpu = json_object_get(plan->machine, "gpu");
    return json_string_value(gpu ? gpu : json_object_get(plan->machine, "isa"));
}

double plan_break_even(const struct plan_times *times) {
    double gain = times->csr_seconds - times->seconds;
    return gain > 0 ? ceil(times->load_seconds / gain) : INFINITY;
}

static json_t *times_to_json(const struct plan_times *times) {
    if (isnan(times->seconds)) return json_null();
    double calls = plan_break_even(times);
    return json_pack("{s:f, s:f, s:f, s:o}", "seconds", times->seconds, "csr_seconds",
                     times->csr_seconds, "load_seconds", times->load_seconds, "break_even_calls",
                     calls < 0x1p53 ? json_integer((json_int_t)calls) : json_null());
}

static json_t *runners_up_to_json(const struct plan_entry *plan) {
    json_t *list = json_array();
    for (int i = 1; i < plan->choice_count; i++) {
        const struct plan_choice *c = &plan->choices[i];
        json_array_append_new(
            list, json_pack("{s:s, s:s, s:O, s:o, s:o}", "kernel", c->kernel, "ordering",
                            c->ordering, "parameters", c->parameters, "predicted_seconds",
                            json_number_or_null(c->predicted_seconds), "measured_seconds",
                            json_number_or_null(c->measured_seconds)));
    }
    return list;
}

static void put_files(json_t **object, const struct plan_entry *plan) {
    json_put(object, "permutation",
             plan->permutation ? json_string(plan->permutation) : json_null());
    if (plan->column_permutation)
        json_put(object, "column_permutation", json_string(plan->column_permutation));
    if (plan->rewrites)
        json_put(object, "rewrites",
                 json_pack("{s:s, s:i}", "file", plan->rewrites, "count", plan->rewrite_count));
}

json_t *plan_entry_to_json(const struct plan_entry *plan) {
    const struct plan_choice *winner = &plan->choices[0];
    json_t *object = plan_key_to_json(&plan->key);
    json_put(&object, "kernel", json_string(winner->kernel));
    json_put(&object, "parameters", json_incref(winner->parameters));
    json_put(&object, "ordering", json_string(winner->ordering));
    put_files(&object, plan);
    json_put(&object, "chosen_by", json_string(plan->chosen_by));
    json_put(&object, "gate",
             json_pack("{s:s, s:o}", "verdict", plan->gate_verdict, "predicted_speedup",
                       json_number_or_null(plan->gate_speedup)));
    json_put(&object, "predicted", times_to_json(&plan->predicted));
    json_put(&object, "measured", times_to_json(&plan->measured));
    if (plan->expected_calls)
        json_put(&object, "expected_calls", json_integer(plan->expected_calls));
    if (plan->recorded.library_seconds > 0)
        json_put(&object, "recorded",
                 json_pack("{s:f, s:I, s:I}", "library_seconds", plan->recorded.library_seconds,
                           "fewest_calls", (json_int_t)plan->recorded.fewest_calls,
                           "break_even_calls", (json_int_t)plan->recorded.break_even_calls));
    json_put(&object, "memory_bytes", json_integer(plan->memory_bytes));
    json_put(&object, "runners_up", runners_up_to_json(plan));
    json_put(&object, "machine", json_incref(plan->machine));
    json_put(&object, "model", json_string(plan->model));
    for (void *at = json_object_iter(plan->details); at;
         at = json_object_iter_next(plan->details, at))
        json_put(&object, json_object_iter_key(at), json_incref(json_object_iter_value(at)));
    return object;
}

json_t *gainless_entry_to_json(const struct plan_entry *plan) {
    json_t *object = plan_key_to_json(&plan->key);
    json_put(&object, "calls", json_integer(plan->expected_calls));
    json_put(&object, "library_seconds", json_real(plan->recorded.library_seconds));
    json_put(&object, "seconds", json_real(plan->measured.seconds));
    json_put(&object, "load_seconds", json_real(plan->measured.load_seconds));
    return object;
}

static bool recorded_gain_from_json(json_t *object, struct recorded_gain *gain) {
    json_int_t fewest = 0, break_even = 0;
    if (object &&
        !json_take(object, "recorded", "{s:F, s:I, s:I}", "library_seconds", &gain->library_seconds,
                   "fewest_calls", &fewest, "break_even_calls", &break_even))
        return false;
    gain->fewest_calls = fewest;
    gain->break_even_calls = break_even;
    return true;
}

static bool choice_from_json(json_t *object, struct plan_choice *choice) {
    choice->parameters = json_object_get(object, "parameters");
    choice->predicted_seconds = json_number_or_nan(json_object_get(object, "predicted_seconds"));
    choice->measured_seconds = json_number_or_nan(json_object_get(object, "measured_seconds"));
    if (!json_take_string(object, "kernel", &choice->kernel) ||
        !json_take_string(object, "ordering", &choice->ordering))
        return false;
    if (!json_is_object(choice->parameters)) return fail("parameters must be an object");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(choice->parameters, name, value) {
        json_int_t number = json_integer_value(value);
        if (!json_is_integer(value) || number < 0 || number > INT32_MAX)
            return fail("parameters: %s must be a whole number from 0 to 2^31 - 1", name);
    }
    return true;
}

static bool times_from_json(json_t *plan, const char *name, struct plan_times *times) {
    *times = (struct plan_times){NAN, NAN, NAN};
    return json_is_null(json_object_get(plan, name)) ||
           json_take(plan, name, "{s:{s:F, s:F, s:F}}", name, "seconds", &times->seconds,
                     "csr_seconds", &times->csr_seconds, "load_seconds", &times->load_seconds);
}

static bool take_file_name(json_t *object, const char *field, const char **name) {
    return json_take_string(object, field, name) &&
           (!strchr(*name, '/') ||
            fail("%s must be the name of a file beside the manifest, not a path", field));
}

static bool permutation_from_json(json_t *object, struct plan_entry *plan) {
    bool reordered = strcmp(plan->choices[0].ordering, "none") != 0;
    if (json_is_null(json_object_get(object, "permutation")))
        return !reordered || fail("permutation is null, but the ordering is not \"none\"");
    const struct operation *operation = operation_of(&plan->key.problem);
    if (!operation->can_be_reordered)
        return fail("permutation is set, but a %s is never reordered", operation->call_name);
    if (!take_file_name(object, "permutation", &plan->permutation)) return false;
    if (!reordered) return fail("permutation is set, but the ordering is \"none\"");
    return !json_object_get(object, "column_permutation") ||
           take_file_name(object, "column_permutation", &plan->column_permutation);
}

static bool rewrites_from_json(json_t *object, struct plan_entry *plan) {
    if (!object || !operation_of(&plan->key.problem)->can_be_rewritten) return true;
    json_int_t count = json_integer_value(json_object_get(object, "count"));
    if (count < 1 || count > MAX_REWRITES)
        return fail("rewrites: count must be a whole number from 1 to 2^28");
    plan->rewrite_count = (int32_t)count;
    return take_file_name(object, "file", &plan->rewrites) || fail_at("rewrites");
}

bool plan_entry_from_json(json_t *object, struct plan_entry *plan) {
    *plan = (struct plan_entry){.machine = json_object_get(object, "machine"), .choice_count = 1};
    json_t *speedup = NULL, *runners_up = json_object_get(object, "runners_up");
    json_int_t memory = 0;
    if (!json_is_object(object)) return fail("a plan must be an object");
    if (!plan_key_from_json(object, &plan->key) || !choice_from_json(object, &plan->choices[0]) ||
        !permutation_from_json(object, plan) ||
        !rewrites_from_json(json_object_get(object, "rewrites"), plan) ||
        !json_take_string(object, "model", &plan->model) ||
        !json_take_string(object, "chosen_by", &plan->chosen_by) ||
        !json_take(object, "gate", "{s:{s:s, s:o}}", "gate", "verdict", &plan->gate_verdict,
                   "predicted_speedup", &speedup) ||
        !json_take(object, "memory_bytes", "{s:I}", "memory_bytes", &memory) ||
        !recorded_gain_from_json(json_object_get(object, "recorded"), &plan->recorded) ||
        !times_from_json(object, "predicted", &plan->predicted) ||
        !times_from_json(object, "measured", &plan->measured))
        return false;
    if (!json_is_object(plan->machine)) return fail("machine must be an object");
    if (!json_is_array(runners_up)) return fail("runners_up must be a list");
    plan->gate_speedup = json_number_or_nan(speedup);
    plan->memory_bytes = memory;
    plan->details = object;
    plan->expected_calls = json_integer_value(json_object_get(object, "expected_calls"));
    plan->choices[0].predicted_seconds = plan->predicted.seconds;
    plan->choices[0].measured_seconds = plan->measured.seconds;
    for (size_t i = 0; i < json_array_size(runners_up) && plan->choice_count < MAX_CHOICES; i++)
        if (!choice_from_json(json_array_get(runners_up, i), &plan->choices[plan->choice_count++]))
            return fail_at("runners_up[%zu]", i);
    return true;
}
