/* A stand-in for cuSPARSE's products and solves, by its documented layouts. It checks how lartune
 * calls the library, and says nothing about the library itself. */
#pragma once

#include <vector>

#include "simt_queue.h"

enum cusparseStatus_t {
    CUSPARSE_STATUS_SUCCESS,
    CUSPARSE_STATUS_ALLOC_FAILED,
    CUSPARSE_STATUS_INVALID_VALUE
};
enum cusparseSpMVAlg_t {
    CUSPARSE_SPMV_ALG_DEFAULT,
    CUSPARSE_SPMV_CSR_ALG1,
    CUSPARSE_SPMV_CSR_ALG2,
    CUSPARSE_SPMV_COO_ALG1,
    CUSPARSE_SPMV_COO_ALG2,
    CUSPARSE_SPMV_SELL_ALG1
};
enum cusparseSpMMAlg_t { CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3 };
enum cusparseOrder_t { CUSPARSE_ORDER_COL, CUSPARSE_ORDER_ROW };
enum cusparseSpSVAlg_t { CUSPARSE_SPSV_ALG_DEFAULT };
enum cusparseFillMode_t { CUSPARSE_FILL_MODE_LOWER, CUSPARSE_FILL_MODE_UPPER };
enum cusparseDiagType_t { CUSPARSE_DIAG_TYPE_NON_UNIT, CUSPARSE_DIAG_TYPE_UNIT };
enum cusparseSpMatAttribute_t { CUSPARSE_SPMAT_FILL_MODE, CUSPARSE_SPMAT_DIAG_TYPE };
enum cusparsePointerMode_t { CUSPARSE_POINTER_MODE_HOST, CUSPARSE_POINTER_MODE_DEVICE };
enum cudaDataType { CUDA_R_32F, CUDA_R_64F };
enum cusparseIndexType_t { CUSPARSE_INDEX_32I };
enum cusparseIndexBase_t { CUSPARSE_INDEX_BASE_ZERO };
enum cusparseOperation_t { CUSPARSE_OPERATION_NON_TRANSPOSE };

namespace simt {

constexpr size_t SPMV_BUFFER_BYTES = 64;

struct library_handle {
    cudaStream_t stream;
    cusparsePointerMode_t scalars;

    /* One on the host is read at the call, and one on the device when the work runs. */
    template <class Real> std::function<Real()> scalar(const void *given) const {
        const auto *place = static_cast<const Real *>(given);
        if (scalars == CUSPARSE_POINTER_MODE_DEVICE) return [place] { return __ldg(place); };
        return [value = *place] { return value; };
    }
};

/* A vector is one column. */
struct dense_matrix {
    void *values;
    int64_t columns, row_step, column_step;
};

struct sparse_matrix {
    enum { CSR = 1, COO, SELL } format; /* (algorithm + 1) / 2 */
    int64_t rows, stored, slice;
    const void *structure, *indices, *values;
    int attributes[2] = {};

    template <class Real>
    void solve(const library_handle &handle, const void *alpha, void *b, void *x) const {
        simt::enqueue(handle.stream, [a = *this, scale = handle.scalar<Real>(alpha),
                                      in = static_cast<const Real *>(b),
                                      out = static_cast<Real *>(x)] {
            const auto *offsets = static_cast<const int32_t *>(a.structure);
            bool upper = a.attributes[CUSPARSE_SPMAT_FILL_MODE];
            for (int64_t step = 0; step < a.rows; step++) {
                int64_t i = upper ? a.rows - 1 - step : step;
                Real sum = scale() * __ldg(in + i), diagonal = 0;
                for (int32_t k = __ldg(offsets + i); k < offsets[i + 1]; k++) {
                    int32_t j = __ldg(static_cast<const int32_t *>(a.indices) + k);
                    Real value = __ldg(static_cast<const Real *>(a.values) + k);
                    if (j == i) diagonal += value;
                    if (upper ? j > i : j < i) sum -= value * out[j];
                }
                out[i] = a.attributes[CUSPARSE_SPMAT_DIAG_TYPE] ? sum : sum / diagonal;
            }
        });
    }

    /* The row of stored entry k, given that of the one before. */
    int64_t row_of(int64_t k, int64_t &cursor) const {
        const auto *s = static_cast<const int32_t *>(structure);
        if (format == COO) return __ldg(s + k);
        while (__ldg(s + cursor + 1) <= k) cursor++;
        return format == CSR ? cursor : cursor * slice + (k - s[cursor]) % slice;
    }

    template <class Real>
    void multiply(Real alpha, const Real *x, int64_t x_step, Real beta, Real *y,
                  int64_t y_step) const {
        std::vector<Real> sums(rows);
        for (int64_t k = 0, cursor = 0; k < stored; k++) {
            int32_t column = __ldg(static_cast<const int32_t *>(indices) + k);
            if (format == SELL && column == -1) continue;
            sums.at(row_of(k, cursor)) +=
                __ldg(static_cast<const Real *>(values) + k) * __ldg(x + column * x_step);
        }
        for (int64_t i = 0; i < rows; i++)
            y[i * y_step] = alpha * sums[i] + (beta == 0 ? 0 : beta * y[i * y_step]);
    }

    template <class Real>
    void enqueue(const library_handle &handle, const void *alpha, dense_matrix x, const void *beta,
                 dense_matrix y) const {
        simt::enqueue(handle.stream, [matrix = *this, a = handle.scalar<Real>(alpha), x,
                                      b = handle.scalar<Real>(beta), y] {
            require_device(y.values, 16);
            for (int64_t c = 0; c < y.columns; c++)
                matrix.multiply(a(), static_cast<const Real *>(x.values) + c * x.column_step,
                                x.row_step, b(), static_cast<Real *>(y.values) + c * y.column_step,
                                y.row_step);
        });
    }
};

template <class T> cusparseStatus_t create(T **object, T value) {
    *object = new std::remove_const_t<T>(value);
    return CUSPARSE_STATUS_SUCCESS;
}

template <class T> cusparseStatus_t destroy(T *object) {
    delete object;
    return CUSPARSE_STATUS_SUCCESS;
}

template <class T> cusparseStatus_t set(T *object, T value) {
    *object = value;
    return CUSPARSE_STATUS_SUCCESS;
}

} // namespace simt

using cusparseHandle_t = simt::library_handle *;
using cusparseDnVecDescr_t = void **;
using cusparseDnMatDescr_t = simt::dense_matrix *;
using cusparseSpSVDescr_t = bool *; /* whether it has been analysed */
using cusparseSpMatDescr_t = simt::sparse_matrix *;
using cusparseConstSpMatDescr_t = const simt::sparse_matrix *;

constexpr auto cusparseDestroy = simt::destroy<simt::library_handle>;
constexpr auto cusparseDestroyDnVec = simt::destroy<void *>;
constexpr auto cusparseDestroyDnMat = simt::destroy<simt::dense_matrix>;
constexpr auto cusparseDestroySpMat = simt::destroy<const simt::sparse_matrix>;
constexpr auto cusparseSpSV_destroyDescr = simt::destroy<bool>;
constexpr auto cusparseDnVecSetValues = simt::set<void *>;

inline const char *cusparseGetErrorString(cusparseStatus_t) {
    return "invalid value";
}

inline cusparseStatus_t cusparseCreate(cusparseHandle_t *handle) {
    if (simt::permit_unsafe_call() != cudaSuccess) return CUSPARSE_STATUS_ALLOC_FAILED;
    return simt::create(handle, {nullptr, CUSPARSE_POINTER_MODE_HOST});
}

inline cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream) {
    return simt::set(&handle->stream, stream);
}

inline cusparseStatus_t cusparseSetPointerMode(cusparseHandle_t handle,
                                               cusparsePointerMode_t mode) {
    return simt::set(&handle->scalars, mode);
}

inline cusparseStatus_t cusparseCreateDnVec(cusparseDnVecDescr_t *vector, int64_t, void *values,
                                            cudaDataType) {
    return simt::create(vector, values);
}

inline cusparseStatus_t cusparseCreateConstCsr(cusparseConstSpMatDescr_t *a, int64_t rows, int64_t,
                                               int64_t nnz, const void *offsets,
                                               const void *indices, const void *values, ...) {
    return simt::create(a, {simt::sparse_matrix::CSR, rows, nnz, 0, offsets, indices, values});
}

inline cusparseStatus_t cusparseCreateConstCoo(cusparseConstSpMatDescr_t *a, int64_t rows, int64_t,
                                               int64_t nnz, const void *row_ids,
                                               const void *indices, const void *values, ...) {
    return simt::create(a, {simt::sparse_matrix::COO, rows, nnz, 0, row_ids, indices, values});
}

inline cusparseStatus_t cusparseCreateConstSlicedEll(cusparseConstSpMatDescr_t *a, int64_t rows,
                                                     int64_t, int64_t, int64_t stored,
                                                     int64_t slice, const void *offsets,
                                                     const void *indices, const void *values, ...) {
    return simt::create(a,
                        {simt::sparse_matrix::SELL, rows, stored, slice, offsets, indices, values});
}

inline cusparseStatus_t cusparseSpMV_bufferSize(cusparseHandle_t, cusparseOperation_t, const void *,
                                                cusparseConstSpMatDescr_t, cusparseDnVecDescr_t,
                                                const void *, cusparseDnVecDescr_t, cudaDataType,
                                                cusparseSpMVAlg_t, size_t *bytes) {
    return simt::set(bytes, simt::SPMV_BUFFER_BYTES);
}

inline cusparseStatus_t cusparseSpMV_preprocess(cusparseHandle_t, cusparseOperation_t, const void *,
                                                cusparseConstSpMatDescr_t a, cusparseDnVecDescr_t,
                                                const void *, cusparseDnVecDescr_t, cudaDataType,
                                                cusparseSpMVAlg_t algorithm, void *buffer) {
    simt::require_device(buffer, simt::SPMV_BUFFER_BYTES);
    return (algorithm + 1) / 2 == a->format ? CUSPARSE_STATUS_SUCCESS
                                            : CUSPARSE_STATUS_INVALID_VALUE;
}

inline cusparseStatus_t cusparseSpMV(cusparseHandle_t handle, cusparseOperation_t operation,
                                     const void *alpha, cusparseConstSpMatDescr_t a,
                                     cusparseDnVecDescr_t x, const void *beta,
                                     cusparseDnVecDescr_t y, cudaDataType type,
                                     cusparseSpMVAlg_t algorithm, void *buffer) {
    if (type == CUDA_R_64F) a->enqueue<double>(*handle, alpha, {*x, 1, 1, 0}, beta, {*y, 1, 1, 0});
    if (type == CUDA_R_32F) a->enqueue<float>(*handle, alpha, {*x, 1, 1, 0}, beta, {*y, 1, 1, 0});
    return cusparseSpMV_preprocess(handle, operation, alpha, a, x, beta, y, type, algorithm,
                                   buffer);
}

inline cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t *block, int64_t, int64_t columns,
                                            int64_t stride, void *values, cudaDataType,
                                            cusparseOrder_t order) {
    bool by_rows = order == CUSPARSE_ORDER_ROW;
    return simt::create(block, {values, columns, by_rows ? stride : 1, by_rows ? 1 : stride});
}

inline cusparseStatus_t cusparseDnMatSetValues(cusparseDnMatDescr_t block, void *values) {
    return simt::set(&block->values, values);
}

inline cusparseStatus_t cusparseSpMM_bufferSize(cusparseHandle_t, cusparseOperation_t,
                                                cusparseOperation_t, const void *,
                                                cusparseConstSpMatDescr_t, cusparseDnMatDescr_t,
                                                const void *, cusparseDnMatDescr_t, cudaDataType,
                                                cusparseSpMMAlg_t, size_t *bytes) {
    return simt::set(bytes, simt::SPMV_BUFFER_BYTES);
}

inline cusparseStatus_t cusparseSpMM_preprocess(cusparseHandle_t, cusparseOperation_t,
                                                cusparseOperation_t, const void *,
                                                cusparseConstSpMatDescr_t a, cusparseDnMatDescr_t,
                                                const void *, cusparseDnMatDescr_t, cudaDataType,
                                                cusparseSpMMAlg_t, void *buffer) {
    simt::require_device(buffer, simt::SPMV_BUFFER_BYTES);
    return a->format == simt::sparse_matrix::CSR ? CUSPARSE_STATUS_SUCCESS
                                                 : CUSPARSE_STATUS_INVALID_VALUE;
}

inline cusparseStatus_t cusparseSpMM(cusparseHandle_t handle, cusparseOperation_t on_a,
                                     cusparseOperation_t on_x, const void *alpha,
                                     cusparseConstSpMatDescr_t a, cusparseDnMatDescr_t x,
                                     const void *beta, cusparseDnMatDescr_t y, cudaDataType type,
                                     cusparseSpMMAlg_t algorithm, void *buffer) {
    if (type == CUDA_R_64F) a->enqueue<double>(*handle, alpha, *x, beta, *y);
    if (type == CUDA_R_32F) a->enqueue<float>(*handle, alpha, *x, beta, *y);
    return cusparseSpMM_preprocess(handle, on_a, on_x, alpha, a, x, beta, y, type, algorithm,
                                   buffer);
}

inline cusparseStatus_t cusparseSpMatSetAttribute(cusparseSpMatDescr_t a,
                                                  cusparseSpMatAttribute_t which, void *value,
                                                  size_t) {
    std::memcpy(&a->attributes[which], value, sizeof(int));
    return CUSPARSE_STATUS_SUCCESS;
}

inline cusparseStatus_t cusparseSpSV_createDescr(cusparseSpSVDescr_t *analysis) {
    return simt::create(analysis, false);
}

inline cusparseStatus_t cusparseSpSV_bufferSize(cusparseHandle_t, cusparseOperation_t, const void *,
                                                cusparseConstSpMatDescr_t, cusparseDnVecDescr_t,
                                                cusparseDnVecDescr_t, cudaDataType,
                                                cusparseSpSVAlg_t, cusparseSpSVDescr_t,
                                                size_t *bytes) {
    return simt::set(bytes, simt::SPMV_BUFFER_BYTES);
}

inline cusparseStatus_t cusparseSpSV_analysis(cusparseHandle_t, cusparseOperation_t, const void *,
                                              cusparseConstSpMatDescr_t, cusparseDnVecDescr_t,
                                              cusparseDnVecDescr_t, cudaDataType, cusparseSpSVAlg_t,
                                              cusparseSpSVDescr_t analysis, void *buffer) {
    simt::require_device(buffer, simt::SPMV_BUFFER_BYTES);
    return simt::set(analysis, true);
}

inline cusparseStatus_t cusparseSpSV_solve(cusparseHandle_t handle, cusparseOperation_t,
                                           const void *alpha, cusparseConstSpMatDescr_t a,
                                           cusparseDnVecDescr_t b, cusparseDnVecDescr_t x,
                                           cudaDataType type, cusparseSpSVAlg_t,
                                           const bool *analysis) {
    if (type == CUDA_R_64F) a->solve<double>(*handle, alpha, *b, *x);
    if (type == CUDA_R_32F) a->solve<float>(*handle, alpha, *b, *x);
    return *analysis ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_INVALID_VALUE;
}
