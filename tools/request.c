#include <string.h>
#include <unistd.h>

#include "core/file.h"
#include "gpu/device.h"
#include "select/progress.h"
#include "sptrsv/kernel.h"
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
    if (target == LARTUNE_TARGET_CPU) return machine_probe(machine);
    if (gpu_probe(machine)) return true;
    if (runs_kernels)
        return fail("cannot time on a GPU: %s; `tune --static` needs none", error_message());
    progress_note("there is no GPU here, so an H100 was assumed; --machine names another");
    return machine_read(shipped_machine("h100", &scratch), machine);
}

static bool machine_from_flags(const struct arguments *arguments, bool runs_kernels,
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

static bool flags_of_spmm(const struct arguments *arguments, struct tune_request *request) {
    int layout = LARTUNE_ROW_MAJOR;
    if (!flag_integer(arguments, "columns", 1, INT32_MAX, &request->columns) ||
        !flag_choice(arguments, "layout", layout_names, 2, &layout))
        return false;
    request->layout = layout;
    return request->columns || fail("--op spmm needs --columns");
}

static bool flags_of_sptrsv(const struct arguments *arguments, struct tune_request *request) {
    int upper = 0, unit = 0;
    request->thin = 1;
    if (!flag_choice(arguments, "triangle", triangle_names, 2, &upper) ||
        !flag_choice(arguments, "diagonal", diagonal_names, 2, &unit))
        return false;
    request->form = (struct solve_form){LARTUNE_TRIANGLE_LOWER + upper, unit};
    return flags_absent(arguments, (const char *[]){"order"}, 1, "--op sptrsv") &&
           flag_set(arguments, "--rewrite", strategy_names, STRATEGIES, &request->strategies) &&
           flag_number(arguments, "thin", 0.01, 1000, &request->thin);
}

static bool flag_operation(const struct arguments *arguments, struct tune_request *request) {
    static const char *const of_spmm[] = {"columns", "layout"};
    static const char *const of_sptrsv[] = {"triangle", "diagonal", "rewrite", "thin"};
    int operation = OPERATION_SPMV;
    char mode[32];
    if (!flag_choice(arguments, "op", operation_names, OPERATIONS, &operation)) return false;
    snprintf(mode, sizeof mode, "--op %s", operation_names[operation]);
    return (operation == OPERATION_SPMM ? flags_of_spmm(arguments, request)
                                        : flags_absent(arguments, of_spmm, 2, mode)) &&
           (operation == OPERATION_SPTRSV ? flags_of_sptrsv(arguments, request)
                                          : flags_absent(arguments, of_sptrsv, 4, mode));
}

bool request_from_flags(const struct arguments *arguments, bool runs_kernels,
                        struct tune_request *request, lartune_value_type *type) {
    *request = (struct tune_request){.is_static = !runs_kernels};
    if (!flag_operation(arguments, request) ||
        !machine_from_flags(arguments, runs_kernels, &request->machine))
        return false;
    const struct registry *registry =
        any_registry(request->machine.target, request->columns, request->form.triangle);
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
    request->transposed = flag_value(arguments, "transposed") != NULL;
    request->kernel = kernel < 0 ? NULL : registry->kernels[kernel];
    if (request->form.triangle &&
        !may_solve(request->machine.target, LARTUNE_VALUES_COPY, request->vectors))
        return false;
    if (request->strategies > 1 && request->kernel &&
        !request->kernel->parameter_names[SOLVE_REWRITE])
        return fail("kernel %s takes no rewrites", request->kernel->name);
    return !request->transposed || may_transpose(request->machine.target, LARTUNE_VALUES_COPY);
}
