/* cuSPARSE's products on CSR. The descriptors are asked at each call, so no setter is mirrored.
 * Values may change between calls, so plans are live. The indices may too, until the matrix is
 * preprocessed. Sizing and preprocessing always reach cuSPARSE, so forwarding always works. */
#include "shim/cusparse_call.h"
#include "shim/settings.h"

static const char *take_promise(void *handle, struct cusparse_call *p, struct claim *claim) {
    const char *obstacle = cusparse_take_setting(handle, p, claim);
    if (obstacle) return obstacle;
    bool is_block = claim->form.columns > 0;
    if (p->call.entry->preprocessed[is_block] == claim->view.indices || settings()->assume_constant)
        return NULL;
    return is_block ? "cusparseSpMM_preprocess was not called, so the indices may change; see "
                      "--assume-constant"
                    : "cusparseSpMV_preprocess was not called, so the indices may change; see "
                      "--assume-constant";
}

int cusparseSpMV(void *handle, int operation, const void *alpha, const void *a, const void *x,
                 const void *beta, void *y, int compute_type, int algorithm, void *buffer) {
    struct cusparse_call p = {.alpha = alpha, .beta = beta};
    struct claim claim;
    const void *y_values = NULL;
    if (cusparse_start_claim(a, a, operation, compute_type, &p, &claim))
        claim.obstacle = cusparse_take_vector(x, claim.view.cols, compute_type, &p.call.x) &&
                                 cusparse_take_vector(y, claim.view.rows, compute_type, &y_values)
                             ? take_promise(handle, &p, &claim)
                             : "the vectors do not match the matrix";
    p.call.y = (void *)y_values;
    if (call_tuned(&p.call, &claim)) return CUSPARSE_SUCCESS;
    return call_forwarded(&p.call, CUSPARSE_CALL(cusparseSpMV, handle, operation, alpha, a, x, beta,
                                                 y, compute_type, algorithm, buffer));
}

struct block {
    int64_t rows, columns, stride;
    const void *values;
    bool by_columns;
};

/* A transpose is the same memory in the other layout. */
static bool take_block(const void *descriptor, bool transposed, int wanted_type, struct block *b) {
    int type = 0, order = 0, batches = 0;
    if (!descriptor ||
        CUSPARSE_CALL(cusparseConstDnMatGet, descriptor, transposed ? &b->columns : &b->rows,
                      transposed ? &b->rows : &b->columns, &b->stride, &b->values, &type, &order) ||
        CUSPARSE_CALL(cusparseDnMatGetStridedBatch, descriptor, &batches, &(int64_t){0}))
        return false;
    b->by_columns = (order == CUSPARSE_BY_COLUMNS) != transposed;
    return type == wanted_type && batches == 1 && b->columns > 0 && b->columns <= INT32_MAX;
}

static const char *take_blocks(const void *a, int x_operation, const void *x, const void *y,
                               int type, struct call *call, struct claim *claim) {
    struct block in = {0}, out = {0};
    int batches = 0;
    if ((unsigned)x_operation > 1 || CUSPARSE_CALL(cusparseSpMatGetStridedBatch, a, &batches) ||
        batches != 1 || !take_block(x, x_operation, type, &in) ||
        !take_block(y, false, type, &out) || in.rows != claim->view.cols ||
        out.rows != claim->view.rows || in.columns != out.columns)
        return "the dense matrices do not match the sparse one, or are batched";
    if (in.by_columns != out.by_columns) return "the dense matrices have different layouts";
    claim->form = (struct form){.columns = (int)in.columns, .layout = in.by_columns};
    call->x = in.values;
    call->y = (void *)out.values;
    call->ldx = in.stride;
    call->ldy = out.stride;
    return NULL;
}

int cusparseSpMM(void *handle, int operation, int x_operation, const void *alpha, const void *a,
                 const void *x, const void *beta, void *y, int compute_type, int algorithm,
                 void *buffer) {
    struct cusparse_call p = {.alpha = alpha, .beta = beta};
    struct claim claim;
    if (cusparse_start_claim(a, a, operation, compute_type, &p, &claim)) {
        const char *obstacle = take_blocks(a, x_operation, x, y, compute_type, &p.call, &claim);
        claim.obstacle = obstacle ? obstacle : take_promise(handle, &p, &claim);
    }
    if (call_tuned(&p.call, &claim)) return CUSPARSE_SUCCESS;
    return call_forwarded(&p.call,
                          CUSPARSE_CALL(cusparseSpMM, handle, operation, x_operation, alpha, a, x,
                                        beta, y, compute_type, algorithm, buffer));
}

/* Returns the status. */
static int note_preprocessing(int status, const void *a, int compute_type, bool is_block) {
    struct tracked *entry =
        status == CUSPARSE_SUCCESS && !call_is_nested() ? tracked_get(a, CUSPARSE_NAME) : NULL;
    struct claim claim = {0};
    if (!entry || cusparse_take_matrix(a, compute_type, &claim)) return status;
    entry->preprocessed[is_block] = claim.view.indices;
    entry->structure_edits++; /* it may be for new indices in the old array */
    return status;
}

int cusparseSpMV_preprocess(void *handle, int operation, const void *alpha, const void *a,
                            const void *x, const void *beta, void *y, int compute_type,
                            int algorithm, void *buffer) {
    return note_preprocessing(CUSPARSE_CALL(cusparseSpMV_preprocess, handle, operation, alpha, a, x,
                                            beta, y, compute_type, algorithm, buffer),
                              a, compute_type, false);
}

int cusparseSpMM_preprocess(void *handle, int operation, int x_operation, const void *alpha,
                            const void *a, const void *x, const void *beta, void *y,
                            int compute_type, int algorithm, void *buffer) {
    return note_preprocessing(CUSPARSE_CALL(cusparseSpMM_preprocess, handle, operation, x_operation,
                                            alpha, a, x, beta, y, compute_type, algorithm, buffer),
                              a, compute_type, true);
}

int cusparseDestroySpMat(const void *a) {
    tracked_retire(a);
    return CUSPARSE_CALL(cusparseDestroySpMat, a);
}
