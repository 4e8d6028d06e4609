#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "core/file.h"
#include "core/numeric.h"
#include "core/plain_text.h"
#include "core/progress.h"
#include "io/matrix_file.h"
#include "manifest/recording.h"
#include "report/explain.h"
#include "report/remarks.h"
#include "select/tune/tune.h"
#include "tools/command.h"
#include "tools/manifest_name.h"
#include "tools/recorded_flags.h"

struct job {
    const struct arguments *arguments;
    struct predictor predictors[OPERATIONS][2]; /* by target; each is loaded when first needed */
    struct pool pool;
    const char *folder;   /* for the manifests; empty for the current one */
    const char *manifest; /* if -o names one file; otherwise NULL */
    struct sweep sweep;
    json_t *written;      /* the set of this run's manifests */
    bool has_passed_over; /* a recorded use that no plan can take */
    json_t *results;      /* for --json; otherwise NULL */
};

/* One matrix file. */
struct item {
    const char *input, *output; /* the second is set once the matrix is known */
    bool is_stored;
    bool has_plan;       /* and not only uses that gain nothing */
    bool is_dispensable; /* it failed, but it is probably not a matrix to be tuned */
    struct pool *pool;
};

/* The plans that come from one analysis of a matrix. */
struct task {
    struct tune_request request;
    lartune_value_type type;
    const struct predictor *predictor;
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
    task->wanted[LARTUNE_VALUES_LIVE] =
        values != LARTUNE_VALUES_COPY && request_allows(request, LARTUNE_VALUES_LIVE);
    if (values == LARTUNE_VALUES_LIVE && !request_allows(request, LARTUNE_VALUES_LIVE))
        return false;
    struct predictor *predictor =
        &job->predictors[request->problem.operation][request->machine.target];
    task->predictor = predictor;
    return predictor->predict ||
           predictor_load(request, flag_value(arguments, "models"), &job->pool, predictor);
}

static bool task_from_use(struct job *job, const struct recorded_use *use, struct task *task) {
    struct arguments own = *job->arguments;
    struct flag_texts texts;
    flags_follow_use(&own, use, &texts);
    if (!task_from_flags(&own, job, task)) return false;
    lartune_values values =
        task->wanted[LARTUNE_VALUES_COPY] ? LARTUNE_VALUES_COPY : LARTUNE_VALUES_LIVE;
    struct plan_key key = request_key(&task->request, task->type, values);
    request_follow(&task->request, usage_of(use, &key, task->request.calls));
    return true;
}

/* The identity is of the matrix as stored. Only the transpose is kept, if that is wanted. Each load
 * of a plan repeats those two steps, so their time goes into the request. */
static bool read_operand(const struct job *job, const char *path, struct task *task,
                         struct pool *pool, struct csr *a, struct matrix_identity *identity) {
    SCOPED_POOL(scratch);
    bool is_transposed = task->request.problem.transposed;
    struct pool *keeper = is_transposed ? &scratch : pool;
    if (!read_matrix_operand(job->arguments, path, keeper, a) ||
        !csr_set_type(a, task->type, keeper))
        return false;
    double start = wall_clock.now();
    if (!matrix_identify(a, identity) || (is_transposed && !csr_transpose(a, pool, a)))
        return false;
    task->request.usage.preparing_seconds = wall_clock.now() - start;
    return true;
}

static bool was_written(const struct job *job, const char *manifest) {
    return json_object_get(job->written, manifest) != NULL;
}

/* Any table of whole numbers reads as a graph, and one often comes along with a matrix. */
static bool is_named_as_graph(const char *path) {
    static const char *const starts[] = {".graph", ".metis", ".edge", ".csv", ".tsv"};
    const char *extension = matrix_extension(path);
    for (int i = 0; extension && i < COUNT_OF(starts); i++)
        if (strncasecmp(extension, starts[i], strlen(starts[i])) == 0) return true;
    return false;
}

/* Files that differ only in format share a manifest if they hold the same matrix. */
static bool choose_output(const struct job *job, struct item *item,
                          const struct matrix_identity *matrix) {
    item->output = job->manifest
                       ? job->manifest
                       : manifest_named_after(item->input, matrix, job->folder, item->pool);
    if (!item->output) return false;
    manifest_name_check(item->output, matrix);
    if (manifest_check_replaceable(item->output, matrix)) return true;
    if (!was_written(job, item->output)) return false;
    item->is_dispensable = is_named_as_graph(item->input);
    if (item->is_dispensable) return fail_at("%s", item->input);
    item->output = manifest_named_in_full(item->input, job->folder, item->pool);
    return item->output && manifest_check_replaceable(item->output, matrix);
}

static void explain_gainless(struct remarks *remarks, const struct plan_entry *plan) {
    char key[KEY_TEXT_LENGTH];
    remark(remarks, ESSENTIAL, NULL,
           "no plan for %s: it gains nothing in %s call%s, at %s against the library's %s, and %s "
           "to load",
           plan_key_text(&plan->key, key), count_text((double)plan->expected_calls).text,
           plan->expected_calls == 1 ? "" : "s", seconds_text(plan->measured.seconds).text,
           seconds_text(plan->recorded.library_seconds).text,
           seconds_text(plan->measured.load_seconds).text);
}

/* A program may make a call that no plan can take. That must not cost its other uses their plans.
 */
static bool pass_over(struct job *job, const struct tuning *tuning, const struct item *item) {
    if (!tuning->request->usage.calls || !tune_is_impossible(tuning))
        return fail_at("%s", item->input);
    progress_note("no plan for %s on %s: %s", operation_of(&tuning->request->problem)->name,
                  item->input, error_message());
    job->has_passed_over = true;
    return true;
}

static bool do_task(struct job *job, struct task *task, struct item *item) {
    SCOPED_POOL(pool);
    struct csr a;
    struct matrix_identity identity;
    progress_show(0, "reading %s", path_name(item->input));
    if (!read_operand(job, item->input, task, &pool, &a, &identity)) {
        item->is_dispensable =
            !matrix_is_promised(item->input) && error_status() != LARTUNE_OUT_OF_MEMORY;
        return false;
    }
    if ((!item->output && !choose_output(job, item, &identity)) ||
        !folder_create(job->sweep.folder) || !folder_check_writable(job->sweep.folder))
        return false;

    const struct clock *clock = flag_value(job->arguments, "static") ? NULL : &wall_clock;
    SCOPED_TUNING(tuning) = tuning_start(&a, &task->request, task->predictor, clock);
    struct new_plan plans[2];
    int count = 0;
    for (lartune_values values = 0; values <= LARTUNE_VALUES_LIVE; values++) {
        if (!task->wanted[values]) continue;
        if (!tune_plan(&tuning, values, &plans[count])) return pass_over(job, &tuning, item);
        item->is_stored = true;
        item->has_plan |= !plans[count].is_gainless;
        if (!manifest_store_among(&job->sweep, item->output, &identity, &plans[count++]))
            return false;
    }
    progress_clear();
    if (job->results) return true;
    SCOPED_REMARKS(remarks);
    for (int i = 0; i < count; i++)
        (plans[i].is_gainless ? explain_gainless : explain_decision)(&remarks, &plans[i].entry);
    if (!clock) explain_warnings(&remarks, &plans[0].entry);
    return screen_print(&remarks, true);
}

static bool announce(struct job *job, const struct item *item) {
    const char *manifest = item->output;
    if (json_object_set_new_nocheck(job->written, manifest, json_null())) return fail_memory();
    if (job->results) {
        json_t *root = json_file_read(manifest);
        return root && (json_array_append_new(job->results, root) == 0 || fail_memory());
    }
    fputs(item->has_plan ? "Wrote " : "Noted that in ", stdout);
    plain_text_write(stdout, manifest, strlen(manifest));
    putchar('\n');
    return true;
}

static bool tune_file(struct job *job, struct item *item) {
    SCOPED_RECORDING(recording);
    struct task task;
    const char *path = recording_path(item->input, item->pool);
    if (!path || (access(path, F_OK) == 0 && !recording_read(path, &recording))) return false;
    if (recording.use_count == 0 &&
        !(task_from_flags(job->arguments, job, &task) && do_task(job, &task, item)))
        return false;
    for (int i = 0; i < recording.use_count; i++) {
        if (!task_from_use(job, &recording.uses[i], &task)) return fail_at("%s: uses[%d]", path, i);
        if (!do_task(job, &task, item)) return false;
    }
    return !item->is_stored || announce(job, item);
}

/* Keeps the cause under the name of the manifest that the file would have had. */
static bool leave_out(const struct job *job, const struct item *item, json_t *causes) {
    progress_note("left out %s", error_message());
    const char *manifest = manifest_named_after(item->input, NULL, job->folder, item->pool);
    return manifest && (json_object_set_new_nocheck(causes, manifest,
                                                    json_string_nocheck(error_message())) == 0 ||
                        fail_memory());
}

/* A manifest that no other file accounts for shows that the one left out used to be a matrix. */
static bool none_is_outdated(const struct job *job, json_t *causes) {
    const char *manifest = NULL;
    json_t *cause = NULL;
    json_object_foreach(causes, manifest, cause) {
        if (!was_written(job, manifest) && access(manifest, F_OK) == 0)
            return fail("%s; so %s was not renewed", json_string_value(cause), manifest);
    }
    return true;
}

static bool tune_folder(struct job *job, const char *folder) {
    SCOPED_POOL(pool);
    json_auto_t *causes = json_object();
    for (char **input = matrix_list(folder, &pool); input && *input; input++) {
        SCOPED_POOL(scratch);
        struct item item = {.input = *input, .pool = &scratch};
        if (!tune_file(job, &item) && !(item.is_dispensable && leave_out(job, &item, causes)))
            return false;
    }
    return none_is_outdated(job, causes) &&
           (json_object_size(job->written) > 0 || job->has_passed_over);
}

static bool tune_paths(struct job *job, const char *input, const char *output) {
    SCOPED_POOL(pool);
    bool names_folder =
        is_folder(input) || !*output || is_folder(output) || has_suffix(output, "/");
    job->manifest = names_folder ? NULL : output;
    job->folder = names_folder ? output : path_folder(output, &pool);
    if (!job->folder) return false;
    job->sweep.folder = *job->folder ? job->folder : ".";
    bool tuned = is_folder(input) ? tune_folder(job, input)
                                  : tune_file(job, &(struct item){.input = input, .pool = &pool});
    sweep_finish(&job->sweep);
    return tuned;
}

static void job_release(struct job *job) {
    for (int id = 0; id < OPERATIONS; id++)
        for (int target = 0; target < 2; target++) predictor_release(&job->predictors[id][target]);
    pool_release(&job->pool);
    json_decref(job->written);
    json_decref(job->results);
}

static bool print_results(const json_t *results, bool as_list) {
    const json_t *first = json_array_get(results, 0);
    return json_print(stdout, as_list ? results : first ? first : json_null());
}

static bool run(struct arguments *arguments) {
    __attribute__((cleanup(job_release))) struct job job = {
        .arguments = arguments,
        .written = json_object(),
        .results = flag_value(arguments, "json") ? json_array() : NULL};
    const char *input = arguments->operands[0], *output = flag_value(arguments, "output");
    return tune_paths(&job, input, output ? output : "") &&
           (!job.results || print_results(job.results, is_folder(input)));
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
