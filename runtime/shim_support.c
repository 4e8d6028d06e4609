#include "runtime/shim_support.h"

#include "runtime/plan.h"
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

static int64_t plan_bytes(const lartune_plan *plan) {
    const struct built *b = &plan->built;
    return (int64_t)(plan->pool.bytes + b->product.pool.bytes + b->gpu.memory.bytes +
                     b->converted.bytes + b->refresh.pool.bytes);
}

/* The shim destroys a plan whose update fails, and so needs no old layout to fall back on. */
static lartune_status update(lartune_plan *plan, const lartune_csr *view) {
    plan_shed_layout(plan);
    return lartune_plan_update(plan, view);
}

LARTUNE_API const struct shim_support lartune_shim_support_3 = {plan_forecast,
                                                                plan_create,
                                                                apply,
                                                                take_sample,
                                                                release_scratch,
                                                                plan_bytes,
                                                                update,
                                                                lartune_plan_destroy,
                                                                lartune_plan_description,
                                                                lartune_last_error,
                                                                feholdexcept,
                                                                fesetenv};
