#include <string.h>
#include <unistd.h>

#include "core/file.h"
#include "core/progress.h"
#include "gpu/device.h"
#include "manifest/cache.h"
#include "tools/command.h"

bool flag_target(const struct arguments *arguments, lartune_target *target) {
    int index = (int)*target;
    if (!flag_choice(arguments, "target", target_names, 2, &index)) return false;
    *target = index;
    return true;
}

static const char *shipped_machine(const char *name, struct pool *pool) {
    const char *relative = pool_print(pool, "share/lartune/machines/%s.json", name);
    return relative ? path_from_command(relative, pool) : NULL;
}

static bool machine_read(const char *path, struct machine *machine) {
    json_auto_t *description = path ? json_file_read(path) : NULL;
    return description && (machine_from_json(description, machine) || fail_at("%s", path));
}

static bool find_machine(const char *given, lartune_target target, bool runs_kernels,
                         struct machine *machine) {
    SCOPED_POOL(scratch);
    if (given) {
        const char *shipped = access(given, F_OK) == 0 ? NULL : shipped_machine(given, &scratch);
        return machine_read(shipped && access(shipped, F_OK) == 0 ? shipped : given, machine);
    }
    if (target == LARTUNE_TARGET_CPU) {
        if (!machine_describe(machine)) return false;
        cache_recall_rates(cache_open(NULL, &scratch), machine);
        return true;
    }
    if (gpu_probe(machine)) return true;
    if (runs_kernels)
        return fail("cannot time on a GPU: %s; `tune --static` needs none", error_message());
    progress_note("there is no GPU here, so an H100 was assumed; --machine names another");
    return machine_read(shipped_machine("h100", &scratch), machine);
}

bool machine_from_flags(const struct arguments *arguments, bool runs_kernels,
                        struct machine *machine) {
    const char *given = flag_value(arguments, "machine");
    lartune_target target = LARTUNE_TARGET_CPU;
    if (!flag_target(arguments, &target) || !find_machine(given, target, runs_kernels, machine))
        return false;
    if (flag_value(arguments, "target") && machine->target != target)
        return fail("--machine %s is for the target %s, not %s", given,
                    target_names[machine->target], target_names[target]);
    if (machine->target == LARTUNE_TARGET_CUDA) {
        if (!gpu_analysis_start())
            progress_note("the matrix was analysed on the CPU: %s", error_message());
        return !flag_value(arguments, "threads") || fail("--threads does not apply to a GPU");
    }
    int64_t threads = machine->threads;
    if (!flag_integer(arguments, "threads", 1, MAX_THREADS, &threads)) return false;
    machine->threads = (int)threads;
    return true;
}

/* Sets a bit for each name in the flag's list. */
static bool flag_set(const struct arguments *arguments, const char *flag, const char *const *names,
                     int count, unsigned *bits) {
    SCOPED_POOL(scratch);
    const char *given = flag_value(arguments, flag + strlen("--"));
    for (char *list = given ? pool_print(&scratch, "%s", given) : NULL; list;) {
        int index = 0;
        if (!name_find(flag, strsep(&list, ","), names, count, &index)) return false;
        *bits |= 1U << index;
    }
    return !scratch.failed;
}

static bool flag_orderings(const struct arguments *arguments, struct tune_request *request) {
    const char *names[MAX_ORDERINGS];
    for (int i = 0; i < ordering_count; i++) names[i] = orderings[i]->name;
    return flag_set(arguments, "--order", names, ordering_count, &request->orderings);
}

static bool flag_parameter(const struct arguments *arguments, const struct problem_parameter *p,
                           const char *mode, struct problem *problem) {
    int64_t count = p->first;
    int choice = 0;
    if (p->choices ? !flag_choice(arguments, p->name, p->choices, 2, &choice)
                   : !flag_integer(arguments, p->name, p->first, INT32_MAX, &count))
        return false;
    problem_set(problem, p, p->choices ? p->first + choice : (int)count);
    return p->choices || p->has_default || flag_value(arguments, p->name) ||
           fail("%s needs --%s", mode, p->name);
}

static bool has_parameter(const struct operation *operation, const char *name) {
    for (const struct problem_parameter *p = operation->parameters; p->name; p++)
        if (strcmp(p->name, name) == 0) return true;
    return false;
}

/* Refuses the flags that only other operations take. */
static bool flags_suit(const struct arguments *arguments, const struct operation *own,
                       const char *mode) {
    for (int id = 0; id < OPERATIONS; id++)
        for (const struct problem_parameter *p = operations[id]->parameters; p->name; p++)
            if (!has_parameter(own, p->name) && !flags_absent(arguments, &p->name, 1, mode))
                return false;
    return (own->can_be_reordered || flags_absent(arguments, (const char *[]){"order"}, 1, mode)) &&
           (own->can_be_rewritten ||
            flags_absent(arguments, (const char *[]){"rewrite", "thin"}, 2, mode));
}

bool flag_operation(const struct arguments *arguments, enum operation_id *operation) {
    const char *names[OPERATIONS];
    int id = OPERATION_SPMV;
    for (int i = 0; i < OPERATIONS; i++) names[i] = operations[i]->name;
    bool ok = flag_choice(arguments, "op", names, OPERATIONS, &id);
    *operation = id;
    return ok;
}

static bool problem_from_flags(const struct arguments *arguments, struct problem *problem) {
    char mode[32];
    problem->transposed = flag_value(arguments, "transposed") != NULL;
    if (!flag_operation(arguments, &problem->operation)) return false;
    snprintf(mode, sizeof mode, "--op %s", operation_of(problem)->name);
    for (const struct problem_parameter *p = operation_of(problem)->parameters; p->name; p++)
        if (!flag_parameter(arguments, p, mode, problem)) return false;
    return flags_suit(arguments, operation_of(problem), mode);
}

static bool takes_rewrites(const struct kernel *kernel) {
    for (int i = 0; i < MAX_PARAMETERS; i++)
        if (kernel->parameter_names[i] && strcmp(kernel->parameter_names[i], "rewrite") == 0)
            return true;
    return fail("kernel %s takes no rewrites", kernel->name);
}

bool request_from_flags(const struct arguments *arguments, bool runs_kernels,
                        struct tune_request *request, lartune_value_type *type) {
    *request = (struct tune_request){.thin = 1};
    if (!problem_from_flags(arguments, &request->problem) ||
        !flag_set(arguments, "--rewrite", strategy_names, STRATEGIES, &request->strategies) ||
        !flag_number(arguments, "thin", 0.01, 1000, &request->thin) ||
        !machine_from_flags(arguments, runs_kernels, &request->machine))
        return false;
    const struct registry *registry = request_registry(request);
    const char *kernel_names[MAX_KERNELS];
    for (int i = 0; i < registry->count; i++) kernel_names[i] = registry->kernels[i]->name;
    int type_index = LARTUNE_F64, vectors = LARTUNE_VECTORS_ORIGINAL, kernel = -1;
    if (!flag_choice(arguments, "type", type_names, 2, &type_index) ||
        !flag_choice(arguments, "vectors", vectors_names, 2, &vectors) ||
        !flag_choice(arguments, "kernel", kernel_names, registry->count, &kernel) ||
        !flag_orderings(arguments, request))
        return false;
    *type = type_index;
    request->vectors = vectors;
    request->kernel = kernel < 0 ? NULL : registry->kernels[kernel];
    bool forces_rewrites = request->strategies > 1U << STRATEGY_NONE;
    return request_allows(request, LARTUNE_VALUES_COPY) &&
           (!forces_rewrites || !request->kernel || takes_rewrites(request->kernel));
}
