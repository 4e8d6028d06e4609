#include "runtime/shim_support.h"

#include "core/clock.h"
#include "runtime/first_use/learner.h"
#include "runtime/settings.h"

_Static_assert(sizeof(struct sample) == sizeof(uint64_t[GPU_SAMPLED_ARRAYS][GPU_SAMPLES]),
               "the plugin fills a struct sample");

static bool apply(lartune_plan *plan, const struct operands *o, void *stream) {
    return (!o->device_alpha || gpu_check_reaches(o->device_alpha, "alpha")) &&
           plan_apply(plan, plan->shape.type, o, plan->shape.on_gpu ? &stream : NULL);
}

static bool take_sample(const lartune_csr *view, int64_t nnz, void *stream, void **scratch,
                        struct sample *sample) {
    HOLD_TRAPS(1);
    const struct gpu_array arrays[GPU_SAMPLED_ARRAYS] = {
        {view->offsets, view->rows + 1, index_size(view->offset_type)},
        {view->indices, nnz, index_size(view->index_type)},
        {view->values, nnz, value_size(view->value_type)}};
    if (!gpu_open(&(int){0})) return false;
    for (int i = 0; i < GPU_SAMPLED_ARRAYS; i++)
        if (arrays[i].count > 0 && !gpu_check_reaches(arrays[i].start, "the matrix")) return false;
    return (*scratch || gpu_ok(gpu()->allocate(sizeof *sample, scratch))) &&
           gpu_ok(gpu()->sample(arrays, *scratch, sample, stream));
}

static void release_scratch(void *scratch) {
    gpu()->release(scratch);
}

/* The shim destroys a plan whose update fails, and so needs no old layout to fall back on. */
static lartune_status update(lartune_plan *plan, const lartune_csr *view) {
    plan_shed_layout(plan);
    return lartune_plan_update(plan, view);
}

static struct learner *open_learner(const lartune_csr *view, int64_t nnz, int block_side,
                                    const lartune_options *options, const struct first_use *use) {
    lartune_plan terms = {.block_side = block_side};
    plan_take_terms(&terms, options);
    plan_take_size(&terms, &(struct csr){(int32_t)view->rows, (int32_t)view->cols, nnz,
                                         .type = view->value_type});
    return view_check_description(view) ? learner_open(&terms, options, use) : NULL;
}

/* The count of entries was only a bound, if the shim has written out a symmetric matrix. */
static bool take_matrix(struct learner *l, const lartune_csr *view, struct built *built,
                        plan_input *a) {
    USE_THREADS(l->terms.setup.threads);
    if (!plan_take_view(&l->terms, view, built, a)) return false;
    plan_take_size(&l->terms, &a->host);
    HOLD_TRAPS(plan_threads_to_build(&l->terms, &a->host));
    return plan_check_matrix(&l->terms, a);
}

static void advance_learner(struct learner *l, const lartune_csr *view, int64_t start) {
    SCOPED_GPU_MATRIX(a);
    struct built built = {0};
    if (take_matrix(l, view, &built, &a))
        learner_advance(l, &a, &built.converted, seconds_since(start));
    else
        learner_back_off(l);
    built_release(&built);
}

static struct learner_state learner_state(const struct learner *l) {
    const lartune_plan *holder = l->holder;
    return (struct learner_state){.plan = learner_plan(l),
                                  .builds = l->builds,
                                  .bytes = (int64_t)l->held_bytes,
                                  .library_seconds = l->history.pass_seconds > 0
                                                         ? l->history.pass_seconds
                                                         : laps_pace(&l->baseline_laps),
                                  .description = holder ? holder->description : NULL,
                                  .kernel_length = holder ? holder->facts.kernel_length : 0};
}

LARTUNE_API const struct shim_support lartune_shim_support_4 = {
    .forecast = plan_forecast,
    .create = plan_create,
    .apply = apply,
    .sample = take_sample,
    .release_scratch = release_scratch,
    .plan_bytes = plan_bytes,
    .plan_update = update,
    .plan_destroy = lartune_plan_destroy,
    .plan_description = lartune_plan_description,
    .last_error = lartune_last_error,
    .feholdexcept = feholdexcept,
    .fesetenv = fesetenv,
    .learner = {.open = open_learner,
                .close = learner_close,
                .is_due = learner_is_due,
                .advance = advance_learner,
                .state = learner_state,
                .record = learner_record,
                .settle = learner_settle,
                .see_change = learner_see_change,
                .count_bytes = learner_count_bytes,
                .drop = learner_drop,
                .reason = learner_reason,
                .finish = learner_finish}};
