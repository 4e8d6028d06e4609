/* The public functions that apply a plan. */
#include "runtime/first_use/self_tuning.h"

static bool apply_under_lock(lartune_plan *plan, const struct operands *o, void *stream) {
    if (plan->shape.on_gpu) return gpu_product_apply(&plan->built.gpu, o, stream);
    if (plan->self_tuning) return self_tuning_apply(plan, o);
    if (plan->operation->apply) return plan->operation->apply(&plan->built.product, plan->state, o);
    product_apply(&plan->built.product, o);
    return true;
}

bool plan_apply(lartune_plan *plan, lartune_value_type type, const struct operands *operands,
                void *const *stream) {
    if (stream && !plan->shape.on_gpu) return fail("only a CUDA plan takes a stream");
    if (type != plan->shape.type) return fail("the plan is for the other value type");
    if (!plan_check_device(plan) || !plan->operation->check_operands(&plan->shape, operands))
        return false;
    lock_take(&plan->lock);
    bool ok = apply_under_lock(plan, operands, stream ? *stream : plan->stream);
    lock_give(&plan->lock);
    return ok;
}

/* A plan for many vectors also takes one, and a pair of factors is solved as a triangle is. */
static bool is_for(const lartune_plan *plan, enum operation_id called) {
    if (!plan) return fail("plan is NULL");
    enum operation_id own = plan->setup.problem.operation;
    if (own == called || (own == OPERATION_SPMM && called == OPERATION_SPMV) ||
        (own == OPERATION_LU && called == OPERATION_SPTRSV))
        return true;
    const char *calls = plan->operation->call_name;
    if (called == OPERATION_SPTRSV)
        return fail("the plan is for %ss; set triangle in its options", calls);
    if (called == OPERATION_RELAX)
        return fail("the plan is for %ss; set relaxation in its options", calls);
    if (called == OPERATION_SPMV) return fail("the plan is for %ss, and not for products", calls);
    return fail("the plan is for one vector; set columns in its options");
}

static struct operands blocks(double alpha, double beta, const void *x, void *y, int64_t columns,
                              int64_t ldx, int64_t ldy) {
    return (struct operands){alpha, beta, x, y, columns, .x_stride = ldx, .y_stride = ldy};
}

static lartune_status spmv(lartune_plan *plan, lartune_value_type type, double alpha, const void *x,
                           double beta, void *y, void *const *stream) {
    if (!is_for(plan, OPERATION_SPMV)) return error_status();
    const struct operand_shape *shape = &plan->shape;
    bool by_columns = shape->layout == LARTUNE_COLUMN_MAJOR;
    struct operands o =
        blocks(alpha, beta, x, y, 1, by_columns ? shape->cols : 1, by_columns ? shape->rows : 1);
    return status_of(plan_apply(plan, type, &o, stream));
}

static lartune_status spmm(lartune_plan *plan, lartune_value_type type, struct operands operands,
                           void *const *stream) {
    return status_of(is_for(plan, OPERATION_SPMM) && plan_apply(plan, type, &operands, stream));
}

static lartune_status solve(lartune_plan *plan, lartune_value_type type, double alpha,
                            const void *b, void *x, void *const *stream) {
    struct operands o = {.alpha = alpha, .x = b, .y = x};
    return status_of(is_for(plan, OPERATION_SPTRSV) && plan_apply(plan, type, &o, stream));
}

static lartune_status relax(lartune_plan *plan, lartune_value_type type, lartune_sweep sweep,
                            int iterations, double omega, int zero_guess, const void *b, void *x) {
    struct operands o = {omega, !zero_guess, b, x, .sweep = sweep, .iterations = iterations};
    return status_of(is_for(plan, OPERATION_RELAX) && plan_apply(plan, type, &o, NULL));
}

lartune_status lartune_spmv_f64(lartune_plan *plan, double alpha, const double *x, double beta,
                                double *y) {
    return spmv(plan, LARTUNE_F64, alpha, x, beta, y, NULL);
}

lartune_status lartune_spmv_f32(lartune_plan *plan, float alpha, const float *x, float beta,
                                float *y) {
    return spmv(plan, LARTUNE_F32, alpha, x, beta, y, NULL);
}

lartune_status lartune_spmv_stream_f64(lartune_plan *plan, double alpha, const double *x,
                                       double beta, double *y, void *stream) {
    return spmv(plan, LARTUNE_F64, alpha, x, beta, y, &stream);
}

lartune_status lartune_spmv_stream_f32(lartune_plan *plan, float alpha, const float *x, float beta,
                                       float *y, void *stream) {
    return spmv(plan, LARTUNE_F32, alpha, x, beta, y, &stream);
}

lartune_status lartune_spmm_f64(lartune_plan *plan, int64_t columns, double alpha, const double *x,
                                int64_t ldx, double beta, double *y, int64_t ldy) {
    return spmm(plan, LARTUNE_F64, blocks(alpha, beta, x, y, columns, ldx, ldy), NULL);
}

lartune_status lartune_spmm_f32(lartune_plan *plan, int64_t columns, float alpha, const float *x,
                                int64_t ldx, float beta, float *y, int64_t ldy) {
    return spmm(plan, LARTUNE_F32, blocks(alpha, beta, x, y, columns, ldx, ldy), NULL);
}

lartune_status lartune_spmm_stream_f64(lartune_plan *plan, int64_t columns, double alpha,
                                       const double *x, int64_t ldx, double beta, double *y,
                                       int64_t ldy, void *stream) {
    return spmm(plan, LARTUNE_F64, blocks(alpha, beta, x, y, columns, ldx, ldy), &stream);
}

lartune_status lartune_spmm_stream_f32(lartune_plan *plan, int64_t columns, float alpha,
                                       const float *x, int64_t ldx, float beta, float *y,
                                       int64_t ldy, void *stream) {
    return spmm(plan, LARTUNE_F32, blocks(alpha, beta, x, y, columns, ldx, ldy), &stream);
}

lartune_status lartune_sptrsv_f64(lartune_plan *plan, double alpha, const double *b, double *x) {
    return solve(plan, LARTUNE_F64, alpha, b, x, NULL);
}

lartune_status lartune_sptrsv_f32(lartune_plan *plan, float alpha, const float *b, float *x) {
    return solve(plan, LARTUNE_F32, alpha, b, x, NULL);
}

lartune_status lartune_sptrsv_stream_f64(lartune_plan *plan, double alpha, const double *b,
                                         double *x, void *stream) {
    return solve(plan, LARTUNE_F64, alpha, b, x, &stream);
}

lartune_status lartune_sptrsv_stream_f32(lartune_plan *plan, float alpha, const float *b, float *x,
                                         void *stream) {
    return solve(plan, LARTUNE_F32, alpha, b, x, &stream);
}

lartune_status lartune_relax_f64(lartune_plan *plan, lartune_sweep sweep, int iterations,
                                 double omega, int zero_guess, const double *b, double *x) {
    return relax(plan, LARTUNE_F64, sweep, iterations, omega, zero_guess, b, x);
}

lartune_status lartune_relax_f32(lartune_plan *plan, lartune_sweep sweep, int iterations,
                                 float omega, int zero_guess, const float *b, float *x) {
    return relax(plan, LARTUNE_F32, sweep, iterations, omega, zero_guess, b, x);
}
