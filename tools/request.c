#include "tools/command.h"

static bool machine_from_flags(const struct arguments *arguments, struct machine *machine) {
    const char *path = flag_value(arguments, "machine");
    if (path) {
        json_auto_t *description = json_file_read(path);
        if (!description) return false;
        if (!machine_from_json(description, machine)) return fail_at("%s", path);
    } else if (!machine_probe(machine)) {
        return false;
    }
    int64_t threads = machine->threads;
    if (!flag_integer(arguments, "threads", 1, MAX_THREADS, &threads)) return false;
    machine->threads = (int)threads;
    return true;
}

bool request_from_flags(const struct arguments *arguments, struct tune_request *request,
                        lartune_value_type *type) {
    const char *kernel_names[MAX_KERNELS], *ordering_names[MAX_ORDERINGS];
    for (int i = 0; i < kernel_count; i++) kernel_names[i] = kernels[i]->name;
    for (int i = 0; i < ordering_count; i++) ordering_names[i] = orderings[i]->name;
    int type_index = LARTUNE_F64, vectors = LARTUNE_VECTORS_ORIGINAL, kernel = -1, ordering = -1;
    if (!flag_choice(arguments, "type", type_names, 2, &type_index) ||
        !flag_choice(arguments, "vectors", vectors_names, 2, &vectors) ||
        !flag_choice(arguments, "kernel", kernel_names, kernel_count, &kernel) ||
        !flag_choice(arguments, "order", ordering_names, ordering_count, &ordering))
        return false;
    *type = type_index;
    *request = (struct tune_request){.vectors = vectors,
                                     .is_static = flag_value(arguments, "static") != NULL,
                                     .ordering = ordering < 0 ? NULL : orderings[ordering],
                                     .kernel = kernel < 0 ? NULL : kernels[kernel]};
    return machine_from_flags(arguments, &request->machine);
}
