#include "shim/call.h"

#include "shim/settings.h"
#include "shim/symbols.h"

static _Thread_local bool nested;

bool call_is_nested(void) {
    return nested;
}

static struct use *use_of(struct tracked *entry, const struct claim *claim) {
    if (entry->use_count == 0 && claim->is_borrowed && settings()->assume_constant)
        tracked_revive(entry, &claim->view);
    entry->may_be_parked = claim->is_borrowed;
    for (int i = 0; i < entry->use_count; i++)
        if (form_equal(entry->uses[i].form, claim->form)) return &entry->uses[i];
    if (entry->use_count == MAX_USES) return NULL;
    entry->uses[entry->use_count].form = claim->form;
    return &entry->uses[entry->use_count++];
}

/* The rules that hold for every library. Returns the obstacle, or NULL. */
static const char *settle(const struct tracked *entry, struct claim *claim) {
    if (claim->obstacle) return claim->obstacle;
    if (tracked_was_forked()) return "the process was forked after its first sparse call";
    if (entry->exposed) claim->values = LARTUNE_VALUES_LIVE;
    if (settings()->assume_constant) claim->values = LARTUNE_VALUES_COPY;
    claim->structure_stamp += entry->structure_edits;
    claim->values_stamp += entry->value_edits;
    if (claim->values == LARTUNE_VALUES_LIVE &&
        (claim->form.transposed || form_is_symmetric(claim->form)))
        return "the values may change, and a transposed or symmetric plan is a copy; see "
               "--assume-constant";
    return NULL;
}

static lartune_status multiply_vector(const struct call *call, const struct claim *claim) {
    const struct runtime *runtime = runtime_open();
    lartune_plan *plan = call->use->plan;
    double alpha = call->alpha, beta = call->beta;
    if (claim->view.value_type == LARTUNE_F64)
        return claim->read_device
                   ? runtime->spmv_stream_f64(plan, alpha, call->x, beta, call->y, claim->stream)
                   : runtime->spmv_f64(plan, alpha, call->x, beta, call->y);
    return claim->read_device
               ? runtime->spmv_stream_f32(plan, (float)alpha, call->x, (float)beta, call->y,
                                          claim->stream)
               : runtime->spmv_f32(plan, (float)alpha, call->x, (float)beta, call->y);
}

static lartune_status multiply_block(const struct call *c, const struct claim *claim) {
    const struct runtime *runtime = runtime_open();
    lartune_plan *plan = c->use->plan;
    int columns = claim->form.columns;
    if (claim->view.value_type == LARTUNE_F64)
        return claim->read_device ? runtime->spmm_stream_f64(plan, columns, c->alpha, c->x, c->ldx,
                                                             c->beta, c->y, c->ldy, claim->stream)
                                  : runtime->spmm_f64(plan, columns, c->alpha, c->x, c->ldx,
                                                      c->beta, c->y, c->ldy);
    float alpha = (float)c->alpha, beta = (float)c->beta;
    return claim->read_device
               ? runtime->spmm_stream_f32(plan, columns, alpha, c->x, c->ldx, beta, c->y, c->ldy,
                                          claim->stream)
               : runtime->spmm_f32(plan, columns, alpha, c->x, c->ldx, beta, c->y, c->ldy);
}

static lartune_status solve(const struct call *c, const struct claim *claim) {
    const struct runtime *runtime = runtime_open();
    lartune_plan *plan = c->use->plan;
    if (claim->view.value_type == LARTUNE_F64)
        return claim->read_device
                   ? runtime->sptrsv_stream_f64(plan, c->alpha, c->x, c->y, claim->stream)
                   : runtime->sptrsv_f64(plan, c->alpha, c->x, c->y);
    return claim->read_device
               ? runtime->sptrsv_stream_f32(plan, (float)c->alpha, c->x, c->y, claim->stream)
               : runtime->sptrsv_f32(plan, (float)c->alpha, c->x, c->y);
}

static const char *multiply(struct call *call, const struct claim *claim) {
    const char *obstacle = call->finish_operands ? call->finish_operands(call) : NULL;
    if (obstacle) return obstacle;
    if (call->alpha == 0) return "alpha is 0";
    if (claim->form.solves)
        return solve(call, claim) ? "the plan refused x or y, or met a zero on the diagonal" : NULL;
    lartune_status status =
        claim->form.columns ? multiply_block(call, claim) : multiply_vector(call, claim);
    return status == LARTUNE_OK ? NULL : "the plan refused x or y";
}

/* Under the entry's lock. Returns why the call is forwarded, or NULL once the product is done. */
static const char *attempt(struct call *call, const struct claim *claim) {
    struct tracked *entry = call->entry;
    call->use = use_of(entry, claim);
    if (!call->use) return "the matrix is used in too many forms";
    const char *reason = use_prepare(call->use, claim, false, &entry->account, &entry->exposed);
    if (reason) return reason;
    double start = clock_seconds();
    reason = multiply(call, claim);
    if (reason) return reason;
    double seconds = clock_seconds() - start;
    keep_least(&call->use->plan_seconds, seconds);
    entry->account.nanoseconds += (long long)(1e9 * seconds);
    entry->account.tuned_calls++;
    return NULL;
}

bool call_tuned(struct call *call, struct claim *claim) {
    struct tracked *entry = call->entry;
    if (!entry) return false;
    if (claim->view.rows > 0) {
        entry->account.rows = claim->view.rows;
        entry->account.cols = claim->view.cols;
    }
    const char *reason = settle(entry, claim);
    /* Products on one plan take turns, where the host's could run together. */
    if (!reason && pthread_mutex_trylock(&entry->lock))
        reason = "another thread was using the plan";
    if (!reason) {
        nested = true;
        reason = attempt(call, claim);
        nested = false;
        pthread_mutex_unlock(&entry->lock);
    }
    if (!reason) return true;
    entry->account.reason = reason;
    entry->account.forwarded_calls++;
    call->start = clock_seconds();
    return false;
}

int call_forwarded(const struct call *call, int status) {
    if (!call->entry) return status;
    double seconds = clock_seconds() - call->start;
    call->entry->account.nanoseconds += (long long)(1e9 * seconds);
    if (!call->use || pthread_mutex_trylock(&call->entry->lock)) return status;
    keep_least(&call->use->host_seconds, seconds);
    call->use->counts.seconds += seconds;
    pthread_mutex_unlock(&call->entry->lock);
    return status;
}

void plan_at_once(struct tracked *entry, struct claim *claim) {
    struct use *use = settle(entry, claim) ? NULL : use_of(entry, claim);
    if (use) use_prepare(use, claim, true, &entry->account, &entry->exposed);
}
