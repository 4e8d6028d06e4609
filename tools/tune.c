#include <string.h>
#include <unistd.h>

#include "core/file.h"
#include "core/numeric.h"
#include "io/matrix_file.h"
#include "manifest/recording.h"
#include "report/explain.h"
#include "report/screen.h"
#include "select/progress.h"
#include "select/spmm/rates.h"
#include "select/sptrsv/policy.h"
#include "tools/command.h"

struct job {
    const struct arguments *arguments;
    struct models models[2]; /* by target; each is loaded when first needed */
    bool loaded[2];
    bool input_refused; /* the last failure was over the matrix, or over its manifest's name */
    json_t *results;    /* for --json; otherwise NULL */
};

/* The plans that come from one study of a matrix. */
struct task {
    struct tune_request request;
    lartune_value_type type;
    struct rates rates;
    struct policy policy;
    bool wanted[2]; /* by lartune_values */
};

static bool task_from_flags(const struct arguments *arguments, struct job *job, struct task *task) {
    int values = -1;
    struct tune_request *request = &task->request;
    if (flag_value(arguments, "machine") && !flag_value(arguments, "static"))
        return fail("--machine needs --static: kernels can be timed only on this machine");
    if (!flag_choice(arguments, "values", values_names, 2, &values) ||
        !request_from_flags(arguments, !flag_value(arguments, "static"), request, &task->type) ||
        !flag_integer(arguments, "calls", 1, INT64_C(1) << 53, &request->calls) ||
        (request->kernel && !kernel_may_be_chosen(request->kernel)))
        return false;
    task->wanted[LARTUNE_VALUES_COPY] = values != LARTUNE_VALUES_LIVE;
    task->wanted[LARTUNE_VALUES_LIVE] = values != LARTUNE_VALUES_COPY && tune_allows_live(request);
    if (!task->wanted[LARTUNE_VALUES_COPY] && !task->wanted[LARTUNE_VALUES_LIVE]) return false;
    request->rates = &task->rates;
    request->policy = &task->policy;
    if (request->form.triangle) return policy_load(flag_value(arguments, "models"), &task->policy);
    if (request->columns)
        return rates_load(flag_value(arguments, "models"), &request->machine, &task->rates);
    lartune_target target = request->machine.target;
    request->models = &job->models[target];
    return job->loaded[target] ||
           (job->loaded[target] =
                models_load(flag_value(arguments, "models"), target, &job->models[target]));
}

/* A recorded use supplies each flag that was not given. */
static bool task_from_use(struct job *job, const struct recorded_use *use, struct task *task) {
    struct arguments own = *job->arguments;
    char threads[32], calls[32], columns[32];
    snprintf(columns, sizeof columns, "%d", use->key.columns);
    snprintf(threads, sizeof threads, "%d", use->key.threads);
    snprintf(calls, sizeof calls, "%lld", (long long)max64(use->calls / use->loads, 1));
    flag_default(&own, "op", use->key.operation);
    if (use->key.columns && strcmp(flag_value(&own, "op"), use->key.operation) == 0) {
        flag_default(&own, "columns", columns);
        flag_default(&own, "layout", layout_names[use->key.layout]);
    }
    if (use->key.form.triangle && strcmp(flag_value(&own, "op"), use->key.operation) == 0) {
        flag_default(&own, "triangle", triangle_names[use->key.form.triangle - 1]);
        flag_default(&own, "diagonal", diagonal_names[use->key.form.unit_diagonal]);
    }
    flag_default(&own, "target", use->key.target);
    flag_default(&own, "type", type_names[use->key.type]);
    flag_default(&own, "values", values_names[use->key.values]);
    flag_default(&own, "calls", calls);
    if (strcmp(flag_value(&own, "target"), target_names[LARTUNE_TARGET_CPU]) == 0)
        flag_default(&own, "threads", threads);
    if (use->key.transposed) flag_default(&own, "transposed", "");
    return task_from_flags(&own, job, task);
}

/* The identity is of the matrix as stored. Only the transpose is kept, if that is wanted. */
static bool read_operand(const struct job *job, const char *path, const struct task *task,
                         struct pool *pool, struct csr *a, struct matrix_identity *identity) {
    SCOPED_POOL(scratch);
    struct pool *keeper = task->request.transposed ? &scratch : pool;
    return read_matrix_operand(job->arguments, path, keeper, a) &&
           csr_set_type(a, task->type, keeper) && matrix_identify(a, identity) &&
           (!task->request.transposed || csr_transpose(a, pool, a));
}

static bool do_task(struct job *job, const struct task *task, const char *input,
                    const char *output) {
    SCOPED_POOL(pool);
    struct csr a;
    struct matrix_identity identity;
    progress_show(0, "reading %s", path_name(input));
    job->input_refused = !read_operand(job, input, task, &pool, &a, &identity) ||
                         !manifest_check_replaceable(output, &identity);
    if (job->input_refused) return false;
    const char *folder = path_folder(output, &pool);
    if (!folder || !folder_create(folder) || !folder_check_writable(folder)) return false;

    __attribute__((cleanup(study_release))) struct study study = {.a = &a,
                                                                  .request = &task->request};
    struct new_plan plans[2];
    int count = 0;
    for (lartune_values values = 0; values <= LARTUNE_VALUES_LIVE; values++) {
        if (!task->wanted[values]) continue;
        if (!tune_plan(&study, values, &plans[count])) return fail_at("%s", input);
        if (!manifest_store(output, &identity, &plans[count++])) return false;
    }
    progress_clear();
    if (job->results) return true;
    SCOPED_REMARKS(remarks);
    for (int i = 0; i < count; i++) explain_decision(&remarks, &plans[i].entry);
    if (task->request.is_static) explain_warnings(&remarks, &plans[0].entry);
    return screen_print(&remarks, true);
}

static bool tune_file(struct job *job, const char *input, const char *output) {
    SCOPED_POOL(scratch);
    SCOPED_RECORDING(recording);
    struct task task;
    job->input_refused = false;
    const char *path = recording_path(input, &scratch);
    if (!path || (access(path, F_OK) == 0 && !recording_read(path, &recording))) return false;
    if (recording.use_count == 0 &&
        !(task_from_flags(job->arguments, job, &task) && do_task(job, &task, input, output)))
        return false;
    for (int i = 0; i < recording.use_count; i++) {
        if (!task_from_use(job, &recording.uses[i], &task)) return fail_at("%s: uses[%d]", path, i);
        if (!do_task(job, &task, input, output)) return false;
    }
    if (!job->results) return printf("Wrote %s\n", output) > 0;
    json_t *written = json_file_read(output);
    return written && (json_array_append_new(job->results, written) == 0 || fail("out of memory"));
}

/* The file's name, less its format and compression. */
static const char *manifest_in(const char *folder, const char *input, struct pool *pool) {
    const char *name = strcmp(input, "-") == 0 ? "stdin" : path_name(input);
    const char *end = strstr(name, ".mtx");
    if (!end) end = strstr(name, ".petsc");
    if (!end) end = matrix_extension(name);
    if (!end) end = name + strlen(name);
    return pool_print(pool, "%s%s%.*s" MANIFEST_SUFFIX, folder,
                      !*folder || has_suffix(folder, "/") ? "" : "/", (int)(end - name), name);
}

static bool tune_folder(struct job *job, const char *input, const char *output) {
    SCOPED_POOL(pool);
    char **inputs = matrix_list(input, &pool);
    bool tuned_any = false;
    for (; inputs && *inputs; inputs++) {
        const char *manifest = manifest_in(output, *inputs, &pool);
        if (manifest && tune_file(job, *inputs, manifest))
            tuned_any = true;
        else if (job->input_refused && !matrix_is_promised(*inputs))
            progress_note("left out %s", error_message());
        else
            return false;
    }
    return tuned_any;
}

static bool tune_paths(struct job *job, const char *input, const char *output) {
    SCOPED_POOL(pool);
    if (is_folder(input)) return tune_folder(job, input, output);
    if (!*output || is_folder(output) || has_suffix(output, "/"))
        output = manifest_in(output, input, &pool);
    return output && tune_file(job, input, output);
}

static void job_release(struct job *job) {
    for (int target = 0; target < 2; target++) models_release(&job->models[target]);
    json_decref(job->results);
}

static bool run(struct arguments *arguments) {
    __attribute__((cleanup(job_release))) struct job job = {
        .arguments = arguments, .results = flag_value(arguments, "json") ? json_array() : NULL};
    const char *input = arguments->operands[0], *output = flag_value(arguments, "output");
    return tune_paths(&job, input, output ? output : "") &&
           (!job.results ||
            json_print(stdout, is_folder(input) ? job.results : json_array_get(job.results, 0)));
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
        FLAGS_OPERATION,
        FLAGS_GRAPH,
        FLAG_JSON,
    },
    run,
};
