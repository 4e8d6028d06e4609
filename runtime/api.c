/* The public functions that make and change a plan: ownership and locking. */
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/parts.h"
#include "matrix/block_csr.h"
#include "runtime/arguments.h"
#include "runtime/first_use/self_tuning.h"
#include "runtime/settings.h"

bool plan_take_view(const lartune_plan *plan, const lartune_csr *given, struct built *built,
                    plan_input *a) {
    lartune_csr view;
    if (!take_description(given, &view)) return false;
    if (plan->shape.on_gpu) return gpu_matrix_from_view(&view, plan->setup.live, plan->stream, a);
    if (plan->block_side > 1)
        return block_csr_from_view(&view, plan->block_side, &a->pool, &a->host);
    return csr_from_view(&view, plan_conversions(plan, a, built), &a->host);
}

bool plan_check_matrix(const lartune_plan *plan, plan_input *a) {
    if (!plan->operation->check_matrix) return true;
    return (!plan->shape.on_gpu || gpu_matrix_fetch(a)) &&
           plan->operation->check_matrix(&a->host, &plan->setup);
}

static int32_t rows_of(const lartune_plan *plan, const struct csr *a) {
    return plan->setup.problem.transposed ? a->cols : a->rows;
}

static int32_t cols_of(const lartune_plan *plan, const struct csr *a) {
    return plan->setup.problem.transposed ? a->rows : a->cols;
}

bool plan_check_device(const lartune_plan *plan) {
    int current = 0;
    return !plan->shape.on_gpu ||
           (gpu_open(&current) &&
            (current == plan->device ||
             fail("the plan is on GPU %d, but GPU %d is current", plan->device, current)));
}

int plan_threads_to_build(const lartune_plan *plan, const struct csr *a) {
    return split_work(csr_steps(a) + a->cols, plan->setup.threads).workers;
}

/* The driver is not written to run with traps on. */
static bool open_gpu(lartune_plan *plan) {
    HOLD_TRAPS(1);
    return gpu_open(&plan->device) && gpu_probe(&plan->machine);
}

bool plan_start(lartune_plan *plan) {
    if (plan->shape.on_gpu || !plan->operation->start) return true;
    plan->state =
        plan->operation->start(&plan->built.product, &plan->shape, &plan->setup, &plan->pool);
    return plan->state != NULL;
}

static bool build(lartune_plan *plan, plan_input *a, const lartune_options *options) {
    HOLD_TRAPS(plan_threads_to_build(plan, &a->host));
    if (!plan_check_matrix(plan, a) || !plan_choose(plan, a, options)) return false;
    if (plan->self_tuning) return true;
    plan->choice_length = strlen(plan->description);
    plan_describe_refusal(plan);
    return plan_start(plan);
}

void plan_take_terms(lartune_plan *plan, const lartune_options *options) {
    plan->vectors = options->vectors;
    plan->stream = options->stream;
    plan->setup = (struct kernel_setup){
        .threads = options->threads,
        .isa = plan->machine.isa = isa_chosen(),
        .live = options->values == LARTUNE_VALUES_LIVE,
        .problem = problem_of_options(options),
    };
    plan->operation = operation_of(&plan->setup.problem);
    plan->registry = &plan->operation->registries[options->target];
    plan->shape.layout = options->layout;
    plan->shape.on_gpu = options->target == LARTUNE_TARGET_CUDA;
}

void plan_take_size(lartune_plan *plan, const struct csr *a) {
    plan->shape.rows = rows_of(plan, a);
    plan->shape.cols = cols_of(plan, a);
    plan->shape.type = a->type;
    plan->nnz = a->nnz;
}

void plan_copy_terms(const lartune_plan *from, lartune_plan *to) {
    const struct kernel_setup *setup = &from->setup;
    *to = (lartune_plan){
        .operation = from->operation,
        .registry = from->registry,
        .shape = from->shape,
        .nnz = from->nnz,
        .block_side = from->block_side,
        .is_given_transpose = from->is_given_transpose,
        .machine = from->machine,
        .setup = {setup->threads, setup->isa, setup->live, .problem = setup->problem}};
}

lartune_plan *plan_with_terms(const lartune_plan *terms) {
    lartune_plan *plan = malloc(sizeof *plan);
    if (!plan) return (void)fail_memory(), NULL;
    plan_copy_terms(terms, plan);
    lock_init(&plan->lock);
    return plan;
}

/* `lartune run` asks it of every plan that leaves its manifest to the environment. */
static bool is_asked_to_tune(const lartune_options *o) {
    const char *asked = secure_getenv("LARTUNE_TUNE");
    return asked && strcmp(asked, "1") == 0 && !o->manifest && !o->require_tuned &&
           o->target == LARTUNE_TARGET_CPU && o->vectors == LARTUNE_VECTORS_ORIGINAL;
}

static bool create(lartune_plan *plan, const lartune_csr *matrix, const lartune_options *given) {
    lartune_options options;
    SCOPED_GPU_MATRIX(a);
    if (!take_options(given, &options)) return false;
    if (options.threads == 0) options.threads = omp_get_max_threads();
    options.tunes_on_use |= is_asked_to_tune(&options);
    USE_THREADS(options.threads);
    plan_take_terms(plan, &options);
    if (plan->shape.on_gpu && !open_gpu(plan)) return false;
    if (!plan_take_view(plan, matrix, &plan->built, &a)) return false;
    plan_take_size(plan, &a.host);
    return build(plan, &a, &options);
}

lartune_status plan_create(lartune_plan **plan, const lartune_csr *matrix, int block_side,
                           const lartune_options *options, struct plan_facts *facts) {
    *facts = (struct plan_facts){0};
    *plan = calloc(1, sizeof **plan);
    if (!*plan) return status_of(fail_memory());
    (*plan)->block_side = block_side;
    lock_init(&(*plan)->lock);
    bool created = create(*plan, matrix, options);
    *facts = (*plan)->facts;
    if (created) return LARTUNE_OK;
    lartune_plan_destroy(*plan);
    *plan = NULL;
    return error_status();
}

lartune_status lartune_plan_create(lartune_plan **plan, const lartune_csr *matrix,
                                   const lartune_options *options) {
    if (!plan) return status_of(fail("plan is NULL"));
    return plan_create(plan, matrix, 1, options, &(struct plan_facts){0});
}

static bool update(lartune_plan *plan, const lartune_csr *matrix, struct built *built) {
    SCOPED_GPU_MATRIX(input);
    const struct csr *a = &input.host;
    USE_THREADS(plan->setup.threads);
    if (!plan_check_device(plan) || !plan_take_view(plan, matrix, built, &input)) return false;
    HOLD_TRAPS(plan_threads_to_build(plan, a));
    if (!plan_check_matrix(plan, &input)) return false;
    if (rows_of(plan, a) != plan->shape.rows || cols_of(plan, a) != plan->shape.cols ||
        a->nnz != plan->nnz || a->type != plan->shape.type)
        return fail("the matrix differs from the plan's in shape, entry count or value type");
    lock_take(&plan->lock);
    bool ok = (plan->self_tuning ? self_tuning_update : plan_update)(plan, &input, built);
    lock_give(&plan->lock);
    return ok;
}

lartune_status lartune_plan_update(lartune_plan *plan, const lartune_csr *matrix) {
    if (!plan) return status_of(fail("plan is NULL"));
    struct built built = {0};
    bool ok = update(plan, matrix, &built);
    built_release(&built);
    return status_of(ok);
}

void lartune_plan_destroy(lartune_plan *plan) {
    if (!plan) return;
    manifest_release(&plan->followed);
    self_tuning_release(plan->self_tuning);
    built_release(&plan->built);
    pool_release(&plan->pool);
    lock_destroy(&plan->lock);
    free(plan);
}

lartune_status lartune_plan_permutation(const lartune_plan *plan, int32_t *old_index) {
    if (!plan || (!old_index && plan->shape.rows > 0))
        return status_of(fail("plan or old_index is NULL"));
    for (int32_t i = 0; i < plan->shape.rows; i++)
        old_index[i] = plan->old_index ? plan->old_index[i] : i;
    return LARTUNE_OK;
}

const char *lartune_plan_description(const lartune_plan *plan) {
    return plan ? plan->description : "";
}

const char *lartune_last_error(void) {
    return error_message();
}
