#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "core/file.h"
#include "io/matrix_file.h"
#include "select/progress.h"
#include "tools/command.h"
#include "tools/explain.h"

struct job {
    struct tune_request request;
    lartune_value_type type;
    bool wanted[2];  /* by lartune_values */
    json_t *results; /* for --json; otherwise NULL */
};

static bool report(const struct job *job, const char *path, const struct new_plan *plans,
                   int count) {
    progress_clear();
    if (job->results) {
        json_t *written = json_file_read(path);
        return written &&
               (json_array_append_new(job->results, written) == 0 || fail("out of memory"));
    }
    for (int i = 0; i < count; i++) explain_decision(&plans[i].entry);
    printf("Wrote %s\n", path);
    return true;
}

/* The identity is of the matrix as stored. Only the transpose is kept, if that is wanted. */
static bool read_operand(const char *path, lartune_value_type type, bool transposed,
                         struct pool *pool, struct csr *a, struct matrix_identity *identity) {
    SCOPED_POOL(scratch);
    struct pool *keeper = transposed ? &scratch : pool;
    return matrix_read(path, keeper, a) && csr_set_type(a, type, keeper) &&
           matrix_identify(a, identity) && (!transposed || csr_transpose(a, pool, a));
}

static bool tune_file(const struct job *job, const char *input, const char *output) {
    SCOPED_POOL(pool);
    struct csr a;
    struct matrix_identity identity;
    progress_show(0, "reading %s", path_name(input));
    if (!read_operand(input, job->type, job->request.transposed, &pool, &a, &identity) ||
        !manifest_check_replaceable(output, &identity))
        return false;
    const char *folder = path_folder(output, &pool);
    if (!folder || !folder_create(folder)) return false;
    if (access(folder, W_OK)) return fail("%s: cannot write there: %s", folder, strerror(errno));

    __attribute__((cleanup(study_release))) struct study study = {.a = &a,
                                                                  .request = &job->request};
    struct new_plan plans[2];
    int count = 0;
    for (lartune_values values = 0; values <= LARTUNE_VALUES_LIVE; values++)
        if (job->wanted[values] && !tune_plan(&study, values, &plans[count++]))
            return fail_at("%s", input);
    return manifest_store(output, &identity, plans, count) && report(job, output, plans, count);
}

/* The file's name, less its format and compression. */
static const char *manifest_in(const char *folder, const char *input, struct pool *pool) {
    const char *name = path_name(input), *end = name + strlen(name);
    const char *market = strstr(name, ".mtx"), *petsc = strstr(name, ".petsc");
    end = market ? market : petsc ? petsc : end;
    return pool_print(pool, "%s%s%.*s" MANIFEST_SUFFIX, folder,
                      !*folder || has_suffix(folder, "/") ? "" : "/", (int)(end - name), name);
}

static bool tune_paths(const struct job *job, const char *input, const char *output) {
    SCOPED_POOL(pool);
    if (!is_folder(input)) {
        if (!*output || is_folder(output) || has_suffix(output, "/"))
            output = manifest_in(output, input, &pool);
        return output && tune_file(job, input, output);
    }
    char **inputs = matrix_list(input, &pool);
    for (; inputs && *inputs; inputs++) {
        const char *manifest = manifest_in(output, *inputs, &pool);
        if (!manifest || !tune_file(job, *inputs, manifest)) return false;
    }
    return inputs != NULL;
}

static bool read_flags(const struct arguments *arguments, struct job *job) {
    int values = -1, only = 0;
    if (flag_value(arguments, "machine") && !flag_value(arguments, "static"))
        return fail("--machine needs --static: kernels can be timed only on this machine");
    if (!flag_choice(arguments, "op", (const char *[]){"spmv"}, 1, &only) ||
        !flag_choice(arguments, "values", values_names, 2, &values) ||
        !request_from_flags(arguments, !flag_value(arguments, "static"), &job->request,
                            &job->type) ||
        !flag_integer(arguments, "calls", 1, INT64_C(1) << 53, &job->request.calls) ||
        (job->request.kernel && !kernel_may_be_chosen(job->request.kernel)))
        return false;
    job->wanted[LARTUNE_VALUES_COPY] = values != LARTUNE_VALUES_LIVE;
    job->wanted[LARTUNE_VALUES_LIVE] =
        values != LARTUNE_VALUES_COPY && tune_allows_live(&job->request);
    return job->wanted[LARTUNE_VALUES_COPY] || job->wanted[LARTUNE_VALUES_LIVE];
}

static bool run(struct arguments *arguments) {
    SCOPED_MODELS(models);
    json_auto_t *results = flag_value(arguments, "json") ? json_array() : NULL;
    struct job job = {.results = results};
    const char *input = arguments->operands[0], *output = flag_value(arguments, "output");
    if (!read_flags(arguments, &job) ||
        !models_load(flag_value(arguments, "models"), job.request.machine.target, &models))
        return false;
    job.request.models = &models;
    return tune_paths(&job, input, output ? output : "") &&
           (!results ||
            json_print(stdout, is_folder(input) ? results : json_array_get(results, 0)));
}

const struct command command_tune = {
    "tune",
    "MATRIX|FOLDER [-o FILE|FOLDER] [OPTIONS]",
    "Choose an ordering and a kernel, and write them to a manifest",
    1,
    {
        {"output", "PATH", "the manifest, or its folder (NAME.lartune.json here)"},
        {"static", NULL, "run no kernel: choose by the models alone"},
        FLAG_TYPE,
        FLAG_THREADS,
        {"values", "copy|live", "whether the plan owns its values (one plan of each)"},
        FLAG_VECTORS,
        FLAG_TRANSPOSED,
        {"calls", "N", "products for each load: minimise the loading plus N of them"},
        FLAG_ORDER,
        FLAG_KERNEL,
        FLAG_MACHINE,
        {"models", "FOLDER", "models from `lartune train` (those that came with lartune)"},
        FLAG_TARGET,
        {"op", "spmv", "the operation"},
        FLAG_JSON,
    },
    run,
};
