/* The public functions that make and change a plan: argument checks, ownership and locking. */
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/parts.h"
#include "matrix/block_csr.h"
#include "runtime/plan.h"
#include "runtime/settings.h"

#define END_OF(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

/* Copies a struct that starts with its size. Fields that an older caller lacks become zero; fields
 * that only a newer caller knows must be zero. `least` is the size of the first release. */
static bool take_sized(const char *name, const void *given, size_t least, void *own, size_t size) {
    size_t given_size = *(const size_t *)given;
    if (given_size < least || given_size > 4096) return fail("set size to sizeof(%s)", name);
    for (size_t i = size; i < given_size; i++)
        if (((const char *)given)[i]) return fail("%s sets a field of a newer lartune", name);
    memset(own, 0, size);
    memcpy(own, given, given_size < size ? given_size : size);
    return true;
}

static bool take_view(const lartune_plan *plan, const lartune_csr *given, struct built *built,
                      plan_input *a) {
    lartune_csr view;
    if (!given) return fail("matrix is NULL");
    if (!take_sized("lartune_csr", given, END_OF(lartune_csr, values), &view, sizeof view))
        return false;
    if (plan->shape.on_gpu) return gpu_matrix_from_view(&view, plan->setup.live, plan->stream, a);
    if (plan->block_side > 1)
        return block_csr_from_view(&view, plan->block_side, &a->pool, &a->host);
    return csr_from_view(&view, plan->setup.live ? &built->converted : &a->pool, &a->host);
}

static bool check_matrix(const lartune_plan *plan, plan_input *a) {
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

static bool check_sweeps(const lartune_options *o) {
    bool has_factors = o->triangle == LARTUNE_TRIANGLE_BOTH;
    if ((unsigned)o->relaxation > LARTUNE_RELAX_INODES)
        return fail("relaxation is not a known kind");
    if (o->relaxation && (o->columns || o->triangle))
        return fail("a plan for relaxation cannot have columns or a triangle");
    if (o->block_size && !o->relaxation && !has_factors)
        return fail("block_size is set, but neither relaxation nor LARTUNE_TRIANGLE_BOTH is");
    if (o->block_size < 0) return fail("block_size is negative");
    if (o->inverted_pivots && !has_factors)
        return fail("inverted_pivots is set, but triangle is not LARTUNE_TRIANGLE_BOTH");
    return !(has_factors && o->unit_diagonal) ||
           fail("with both triangles the lower has a unit diagonal; leave unit_diagonal 0");
}

static bool check_problem(const lartune_options *o) {
    if (o->columns < 0) return fail("columns is negative");
    if ((unsigned)o->layout > LARTUNE_COLUMN_MAJOR) return fail("layout is not a known one");
    if (o->layout && !o->columns) return fail("layout is set, but columns is not");
    if ((unsigned)o->triangle > LARTUNE_TRIANGLE_BOTH) return fail("triangle is not a known one");
    if (o->unit_diagonal && !o->triangle) return fail("unit_diagonal is set, but triangle is not");
    if (o->columns && o->triangle) return fail("a plan cannot have both columns and a triangle");
    if (!check_sweeps(o)) return false;
    struct problem problem = problem_of_options(o);
    return problem_allows(&problem, o->target, o->values, o->vectors);
}

static bool take_options(const lartune_options *given, lartune_options *options) {
    *options = (lartune_options){0};
    if (given && !take_sized("lartune_options", given, END_OF(lartune_options, require_tuned),
                             options, sizeof *options))
        return false;
    if (options->threads < 0 || options->threads > MAX_THREADS)
        return fail("threads is %d, not 0 to %d", options->threads, MAX_THREADS);
    if ((unsigned)options->values > LARTUNE_VALUES_LIVE) return fail("values is not a known kind");
    if ((unsigned)options->target > LARTUNE_TARGET_CUDA) return fail("target is not a known one");
    if (options->stream && options->target != LARTUNE_TARGET_CUDA)
        return fail("stream is set, but target is not LARTUNE_TARGET_CUDA");
    if ((unsigned)options->vectors > LARTUNE_VECTORS_PERMUTED)
        return fail("vectors is not a known kind");
    return check_problem(options);
}

/* Holding traps wakes each of these, so a small matrix gets few. */
static int threads_to_build(const lartune_plan *plan, const struct csr *a) {
    return split_work(csr_steps(a) + a->cols, plan->setup.threads).workers;
}

/* The driver is not written to run with traps on. */
static bool open_gpu(lartune_plan *plan) {
    HOLD_TRAPS(1);
    return gpu_open(&plan->device) && gpu_probe(&plan->machine);
}

static bool build(lartune_plan *plan, plan_input *a, const lartune_options *options) {
    HOLD_TRAPS(threads_to_build(plan, &a->host));
    if (!check_matrix(plan, a) || !plan_choose(plan, a, options)) return false;
    plan->choice_length = strlen(plan->description);
    plan_describe_refusal(plan);
    if (plan->shape.on_gpu || !plan->operation->start) return true;
    plan->state =
        plan->operation->start(&plan->built.product, &plan->shape, &plan->setup, &plan->pool);
    return plan->state != NULL;
}

static bool create(lartune_plan *plan, const lartune_csr *matrix, const lartune_options *given) {
    lartune_options options;
    SCOPED_GPU_MATRIX(a);
    if (!take_options(given, &options)) return false;
    if (options.threads == 0) options.threads = omp_get_max_threads();
    USE_THREADS(options.threads);
    plan->vectors = options.vectors;
    plan->stream = options.stream;
    plan->setup = (struct kernel_setup){
        .threads = options.threads,
        .isa = plan->machine.isa = isa_chosen(),
        .live = options.values == LARTUNE_VALUES_LIVE,
        .problem = problem_of_options(&options),
    };
    plan->operation = operation_of(&plan->setup.problem);
    plan->registry = &plan->operation->registries[options.target];
    plan->shape.layout = options.layout;
    plan->shape.on_gpu = options.target == LARTUNE_TARGET_CUDA;
    if (plan->shape.on_gpu && !open_gpu(plan)) return false;
    if (!take_view(plan, matrix, &plan->built, &a)) return false;
    plan->shape.rows = rows_of(plan, &a.host);
    plan->shape.cols = cols_of(plan, &a.host);
    plan->nnz = a.host.nnz;
    plan->shape.type = a.host.type;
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
    if (!plan_check_device(plan) || !take_view(plan, matrix, built, &input)) return false;
    HOLD_TRAPS(threads_to_build(plan, a));
    if (!check_matrix(plan, &input)) return false;
    if (rows_of(plan, a) != plan->shape.rows || cols_of(plan, a) != plan->shape.cols ||
        a->nnz != plan->nnz || a->type != plan->shape.type)
        return fail("the matrix differs from the plan's in shape, entry count or value type");
    lock_take(&plan->lock);
    bool ok = plan_update(plan, &input, built);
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
    built_release(&plan->built);
    pool_release(&plan->pool);
    lock_destroy(&plan->lock);
    free(plan);
}

lartune_status lartune_plan_save(lartune_plan *plan, const char *manifest) {
    if (!plan || !manifest) return status_of(fail("plan or manifest is NULL"));
    return status_of(fail("only a plan that tunes on use can be saved"));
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
