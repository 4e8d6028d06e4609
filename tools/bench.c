#include <string.h>

#include "io/matrix_file.h"
#include "runtime/lookup.h"
#include "select/progress.h"
#include "tools/command.h"
#include "tools/explain.h"

struct field {
    const struct csr *a;
    struct tune_request request;
    lartune_values values;
    struct candidate *candidates[MAX_CANDIDATES]; /* plain CSR comes first */
    int count;
    struct pool pool;
};

/* NULL if the kernel declines. */
static struct candidate *add(struct field *f, const struct arrangement *arrangement, int kernel) {
    struct candidate *c = pool_take(&f->pool, 1, sizeof *c);
    if (!c || !candidate_init(c, f->a, arrangement, kernel, &f->request.machine, f->values,
                              f->request.vectors))
        return NULL;
    return f->candidates[f->count++] = c;
}

static bool is_wanted(const struct field *f, const struct ordering *ordering) {
    if (f->request.ordering) return ordering == f->request.ordering;
    return ordering == &ordering_none ||
           (ordering->automatic && f->a->rows == f->a->cols && f->values == LARTUNE_VALUES_COPY);
}

static bool add_all(struct field *f) {
    bool any = false;
    for (int i = 0; i < ordering_count; i++) {
        if (!is_wanted(f, orderings[i])) continue;
        progress_show((double)i / ordering_count, "ordering by %s", orderings[i]->name);
        const struct arrangement *arrangement =
            arrangement_new(f->a, orderings[i], &f->request.machine, false, &f->pool);
        if (!arrangement) return false;
        for (int k = 0; k < kernel_count; k++)
            if (!f->request.kernel || kernels[k] == f->request.kernel)
                any |=
                    (i == ORDERING_NONE_INDEX && k == KERNEL_CSR_INDEX) || add(f, arrangement, k);
    }
    return any && !f->pool.failed;
}

/* Unlike the runtime, this never falls back: a plan that cannot be built is an error. */
static bool add_from_manifest(struct field *f, const char *place) {
    SCOPED_MANIFEST(manifest);
    const struct plan_entry *plan = NULL;
    const struct plan_key wanted =
        plan_key_spmv(f->a->type, f->request.machine.threads, f->values, f->request.vectors);
    struct arrangement *arrangement = pool_take_zeroed(&f->pool, 1, sizeof *arrangement);
    if (!arrangement || !lookup_plan(place, f->a, &wanted, &manifest, &plan) ||
        !manifest_permutation(&manifest, plan, &f->pool, &arrangement->old_index))
        return false;
    const struct plan_choice *choice = &plan->choices[0];
    arrangement->ordering = ordering_find(choice->ordering);
    if (!arrangement->ordering)
        return fail("%s: ordering %s is unknown", manifest.path, choice->ordering);
    for (int k = 0; k < kernel_count; k++) {
        if (strcmp(kernels[k]->name, choice->kernel) != 0) continue;
        struct candidate *c = add(f, arrangement, k);
        if (c) plan_parameters(choice->parameters, kernels[k], &c->setup);
        return c != NULL;
    }
    return fail("%s: kernel %s is unknown", manifest.path, choice->kernel);
}

static bool print_json(const struct field *f) {
    json_auto_t *list = json_array();
    for (int i = 0; i < f->count; i++) {
        const struct candidate *c = f->candidates[i];
        json_array_append_new(
            list,
            json_pack("{s:s, s:s, s:o, s:b, s:o, s:o, s:f, s:I}", "kernel",
                      kernels[c->kernel]->name, "ordering", c->arrangement->ordering->name,
                      "parameters", candidate_parameters(c), "right", !c->wrong, "seconds",
                      json_number_or_null(c->measured), "speedup",
                      json_number_or_null(f->candidates[0]->measured / c->measured), "load_seconds",
                      c->measured_load, "memory_bytes", (json_int_t)c->bytes));
    }
    json_auto_t *root = json_pack("{s:o, s:O}", "machine", machine_to_json(&f->request.machine),
                                  "candidates", list);
    return json_print(stdout, root);
}

static void print_table(const struct field *f) {
    printf("%-10s %-10s %10s %9s %10s %10s  %s\n", "kernel", "ordering", "product", "speed-up",
           "load", "memory", "check");
    for (int i = 0; i < f->count; i++) {
        const struct candidate *c = f->candidates[i];
        printf("%-10s %-10s %10s %8.2fx %10s %10s  %s\n", kernels[c->kernel]->name,
               c->arrangement->ordering->name, seconds_text(c->measured).text,
               f->candidates[0]->measured / c->measured, seconds_text(c->measured_load).text,
               bytes_text(c->bytes).text, c->wrong ? "WRONG" : "right");
    }
}

static bool bench(struct arguments *arguments, struct field *f) {
    static const struct arrangement original = {.ordering = &ordering_none};
    const char *manifest = flag_value(arguments, "manifest");
    if (manifest && (f->request.kernel || f->request.ordering))
        return fail("--manifest cannot go with --kernel or --order");
    if (!add(f, &original, KERNEL_CSR_INDEX) ||
        !(manifest ? add_from_manifest(f, manifest) : add_all(f)) ||
        !candidates_measure(f->candidates, f->count, f->a, false))
        return false;
    progress_clear();
    for (int i = 0; i < f->count; i++)
        if (f->candidates[i]->wrong) arguments->exit_status = EXIT_DIFFERENT;
    if (flag_value(arguments, "json")) return print_json(f);
    print_table(f);
    return true;
}

static bool run(struct arguments *arguments) {
    struct csr a;
    struct field f = {.a = &a};
    lartune_value_type type = LARTUNE_F64;
    int values = LARTUNE_VALUES_COPY;
    bool ok = flag_choice(arguments, "values", values_names, 2, &values) &&
              request_from_flags(arguments, &f.request, &type) &&
              matrix_read(arguments->operands[0], &f.pool, &a) && csr_set_type(&a, type, &f.pool);
    f.values = values;
    ok = ok && bench(arguments, &f);
    pool_release(&f.pool);
    return ok;
}

const struct command command_bench = {
    "bench",
    "MATRIX [--manifest FILE] [OPTIONS]",
    "Check and time every candidate, or a manifest's plan, beside plain CSR",
    1,
    {
        {"manifest", "FILE", "time the plan that the runtime would take from here"},
        FLAG_TYPE,
        FLAG_THREADS,
        {"values", "copy|live", "whether the plan owns its values (copy)"},
        FLAG_VECTORS,
        FLAG_ORDER,
        FLAG_KERNEL,
        FLAG_JSON,
    },
    run,
};
