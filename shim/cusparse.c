/* cuSPARSE's products on CSR. The descriptors are asked at each call, so no setter is mirrored.
 * Values may change between calls, so plans are live. The indices may too, until the matrix is
 * preprocessed. Sizing and preprocessing always reach cuSPARSE, so forwarding always works. */
#include "shim/call.h"
#include "shim/cusparse_abi.h"
#include "shim/settings.h"

#define LIBRARY "cuSPARSE"

struct product {
    struct call call; /* first, so that finish_operands finds the rest */
    const void *alpha, *beta;
    int scalars_on_device;
    lartune_value_type type;
    void *stream;
};

static int one_thread(void) {
    return 1;
}

static bool read_device(void *to, const void *from, size_t bytes, void *stream) {
    return bytes == 0 || (!DRIVER_CALL(cuMemcpyAsync, to, from, bytes, stream) &&
                          !DRIVER_CALL(cuStreamSynchronize, stream));
}

static bool read_scalar(const struct product *p, const void *from, double *scalar) {
    union {
        float narrow;
        double wide;
    } copy = {0};
    if (!from ||
        (p->scalars_on_device && !read_device(&copy, from, value_size(p->type), p->stream)))
        return false;
    if (p->scalars_on_device) from = &copy;
    *scalar = p->type == LARTUNE_F64 ? *(const double *)from : *(const float *)from;
    return true;
}

static const char *read_scalars(struct call *call) {
    const struct product *p = (const struct product *)call;
    return read_scalar(p, p->alpha, &call->alpha) && read_scalar(p, p->beta, &call->beta)
               ? NULL
               : "alpha or beta cannot be read";
}

static bool take_index_type(int type, lartune_index_type *own) {
    *own = type == CUSPARSE_INDEX_64 ? LARTUNE_I64 : LARTUNE_I32;
    return type == CUSPARSE_INDEX_32 || type == CUSPARSE_INDEX_64;
}

static const char *take_matrix(const void *a, int compute_type, struct claim *claim) {
    lartune_csr *v = &claim->view;
    int major = 0, format = 0, offset_type = 0, index_type = 0, type = 0;
    if (CUSPARSE_CALL(cusparseGetProperty, CUSPARSE_MAJOR_VERSION, &major) ||
        major != CUSPARSE_KNOWN_MAJOR)
        return "this version of cuSPARSE is not 12";
    if (CUSPARSE_CALL(cusparseSpMatGetFormat, a, &format) || format != CUSPARSE_CSR ||
        CUSPARSE_CALL(cusparseConstCsrGet, a, &v->rows, &v->cols, &claim->nnz, &v->offsets,
                      &v->indices, &v->values, &offset_type, &index_type, &v->base, &type))
        return "the format is not CSR";
    v->size = sizeof *v;
    v->value_type = type == CUDA_REAL_32 ? LARTUNE_F32 : LARTUNE_F64;
    if (type != compute_type || (type != CUDA_REAL_32 && type != CUDA_REAL_64) ||
        !take_index_type(offset_type, &v->offset_type) ||
        !take_index_type(index_type, &v->index_type))
        return "the types are not all floats or all doubles, with 32- or 64-bit indices";
    return NULL;
}

static bool take_vector(const void *vector, int64_t wanted_length, int wanted_type,
                        const void **values) {
    int64_t length = 0;
    int type = 0;
    return vector && !CUSPARSE_CALL(cusparseConstDnVecGet, vector, &length, values, &type) &&
           length == wanted_length && type == wanted_type;
}

static const char *take_setting(void *handle, struct product *p, struct claim *claim) {
    int capturing = 0;
    if (!handle || CUSPARSE_CALL(cusparseGetStream, handle, &p->stream) ||
        CUSPARSE_CALL(cusparseGetPointerMode, handle, &p->scalars_on_device))
        return "the handle is not valid";
    if (DRIVER_CALL(cuStreamIsCapturing, p->stream, &capturing) || capturing)
        return "the stream is being captured";
    p->type = claim->view.value_type;
    claim->stream = p->stream;
    bool is_block = claim->form.columns > 0;
    if (p->call.entry->preprocessed[is_block] == claim->view.indices || settings()->assume_constant)
        return NULL;
    return is_block ? "cusparseSpMM_preprocess was not called, so the indices may change; see "
                      "--assume-constant"
                    : "cusparseSpMV_preprocess was not called, so the indices may change; see "
                      "--assume-constant";
}

/* Returns whether the claim has a matrix, and no obstacle so far. */
static bool start_claim(const void *a, int operation, int compute_type, struct product *p,
                        struct claim *claim) {
    *claim = (struct claim){.values = LARTUNE_VALUES_LIVE,
                            .is_borrowed = true,
                            .threads = one_thread,
                            .read_device = read_device};
    p->call.finish_operands = read_scalars;
    p->call.entry = a && !call_is_nested() ? tracked_get(a, LIBRARY) : NULL;
    if (!p->call.entry) return false;
    claim->obstacle = take_matrix(a, compute_type, claim);
    if (!claim->obstacle && operation != 0)
        claim->obstacle = "a transposed product is not tuned on a GPU";
    return !claim->obstacle;
}

int cusparseSpMV(void *handle, int operation, const void *alpha, const void *a, const void *x,
                 const void *beta, void *y, int compute_type, int algorithm, void *buffer) {
    struct product p = {.alpha = alpha, .beta = beta};
    struct claim claim;
    const void *y_values = NULL;
    if (start_claim(a, operation, compute_type, &p, &claim))
        claim.obstacle = take_vector(x, claim.view.cols, compute_type, &p.call.x) &&
                                 take_vector(y, claim.view.rows, compute_type, &y_values)
                             ? take_setting(handle, &p, &claim)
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
    struct product p = {.alpha = alpha, .beta = beta};
    struct claim claim;
    if (start_claim(a, operation, compute_type, &p, &claim)) {
        const char *obstacle = take_blocks(a, x_operation, x, y, compute_type, &p.call, &claim);
        claim.obstacle = obstacle ? obstacle : take_setting(handle, &p, &claim);
    }
    if (call_tuned(&p.call, &claim)) return CUSPARSE_SUCCESS;
    return call_forwarded(&p.call,
                          CUSPARSE_CALL(cusparseSpMM, handle, operation, x_operation, alpha, a, x,
                                        beta, y, compute_type, algorithm, buffer));
}

/* Returns the status. */
static int note_preprocessing(int status, const void *a, int compute_type, bool is_block) {
    struct tracked *entry =
        status == CUSPARSE_SUCCESS && !call_is_nested() ? tracked_get(a, LIBRARY) : NULL;
    struct claim claim = {0};
    if (!entry || take_matrix(a, compute_type, &claim)) return status;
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
