#include "shim/cusparse_call.h"

static int one_thread(void) {
    return 1;
}

static bool read_device(void *to, const void *from, size_t bytes, void *stream) {
    return bytes == 0 || (!DRIVER_CALL(cuMemcpyAsync, to, from, bytes, stream) &&
                          !DRIVER_CALL(cuStreamSynchronize, stream));
}

static bool read_scalar(const struct cusparse_call *p, const void *from, double *scalar) {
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
    const struct cusparse_call *p = (const struct cusparse_call *)call;
    return read_scalar(p, p->alpha, &call->alpha) &&
                   (p->solves || read_scalar(p, p->beta, &call->beta))
               ? NULL
               : "alpha or beta cannot be read";
}

static bool take_index_type(int type, lartune_index_type *own) {
    *own = type == CUSPARSE_INDEX_64 ? LARTUNE_I64 : LARTUNE_I32;
    return type == CUSPARSE_INDEX_32 || type == CUSPARSE_INDEX_64;
}

const char *cusparse_take_matrix(const void *a, int compute_type, struct claim *claim) {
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

bool cusparse_take_vector(const void *vector, int64_t wanted_length, int wanted_type,
                          const void **values) {
    int64_t length = 0;
    int type = 0;
    return vector && !CUSPARSE_CALL(cusparseConstDnVecGet, vector, &length, values, &type) &&
           length == wanted_length && type == wanted_type;
}

const char *cusparse_take_setting(void *handle, struct cusparse_call *p, struct claim *claim) {
    int capturing = 0;
    if (!handle || CUSPARSE_CALL(cusparseGetStream, handle, &p->stream) ||
        CUSPARSE_CALL(cusparseGetPointerMode, handle, &p->scalars_on_device))
        return "the handle is not valid";
    if (DRIVER_CALL(cuStreamIsCapturing, p->stream, &capturing) || capturing)
        return "the stream is being captured";
    p->type = claim->view.value_type;
    claim->stream = p->stream;
    return NULL;
}

bool cusparse_start_claim(const void *key, const void *a, int operation, int compute_type,
                          struct cusparse_call *p, struct claim *claim) {
    *claim = (struct claim){.values = LARTUNE_VALUES_LIVE,
                            .is_borrowed = true,
                            .threads = one_thread,
                            .read_device = read_device};
    p->call.finish_operands = read_scalars;
    p->call.entry = key && a && !call_is_nested() ? tracked_get(key, CUSPARSE_NAME) : NULL;
    if (!p->call.entry) return false;
    claim->obstacle = cusparse_take_matrix(a, compute_type, claim);
    if (!claim->obstacle && operation != 0)
        claim->obstacle = "a transposed product or solve is not tuned on a GPU";
    return !claim->obstacle;
}
