/* A stand-in for the part of cuSPARSE that cusparse_host.c uses, with the library's numbering. It
 * runs on the SIMT harness, and says nothing about the library itself. */
#pragma once

#include <cuda_runtime_api.h>
#include <stdint.h>

typedef enum { CUDA_R_32F, CUDA_R_64F } cudaDataType;
typedef enum { CUSPARSE_INDEX_32I = 2, CUSPARSE_INDEX_64I } cusparseIndexType_t;
typedef enum { CUSPARSE_INDEX_BASE_ZERO } cusparseIndexBase_t;
typedef enum { CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_TRANSPOSE } cusparseOperation_t;
typedef enum { CUSPARSE_POINTER_MODE_HOST, CUSPARSE_POINTER_MODE_DEVICE } cusparsePointerMode_t;
typedef enum { CUSPARSE_SPMV_ALG_DEFAULT } cusparseSpMVAlg_t;
typedef enum { CUSPARSE_SPMM_ALG_DEFAULT } cusparseSpMMAlg_t;
typedef enum { CUSPARSE_ORDER_COL = 1, CUSPARSE_ORDER_ROW } cusparseOrder_t;
typedef enum { CUSPARSE_SPSV_ALG_DEFAULT } cusparseSpSVAlg_t;
typedef enum { CUSPARSE_SPSV_UPDATE_GENERAL } cusparseSpSVUpdate_t;
typedef enum { CUSPARSE_FILL_MODE_LOWER, CUSPARSE_FILL_MODE_UPPER } cusparseFillMode_t;
typedef enum { CUSPARSE_DIAG_TYPE_NON_UNIT, CUSPARSE_DIAG_TYPE_UNIT } cusparseDiagType_t;
typedef enum { CUSPARSE_SPMAT_FILL_MODE, CUSPARSE_SPMAT_DIAG_TYPE } cusparseSpMatAttribute_t;

typedef struct standin_analysis *cusparseSpSVDescr_t;
typedef struct standin_handle *cusparseHandle_t;
typedef struct standin_matrix *cusparseSpMatDescr_t;
typedef struct standin_dense *cusparseDnVecDescr_t, *cusparseDnMatDescr_t;

#pragma GCC visibility push(default)
int cusparseCreate(cusparseHandle_t *handle);
int cusparseDestroy(cusparseHandle_t handle);
int cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream);
int cusparseSetPointerMode(cusparseHandle_t handle, cusparsePointerMode_t mode);
int cusparseCreateCsr(cusparseSpMatDescr_t *a, int64_t rows, int64_t cols, int64_t nnz,
                      void *offsets, void *indices, void *values, cusparseIndexType_t offset_type,
                      cusparseIndexType_t index_type, cusparseIndexBase_t base, cudaDataType type);
int cusparseSpMatSetValues(cusparseSpMatDescr_t a, void *values);
int cusparseDestroySpMat(cusparseSpMatDescr_t a);
int cusparseCreateDnVec(cusparseDnVecDescr_t *v, int64_t length, void *values, cudaDataType type);
int cusparseDestroyDnVec(cusparseDnVecDescr_t v);
int cusparseSpMV_preprocess(cusparseHandle_t handle, cusparseOperation_t operation,
                            const void *alpha, cusparseSpMatDescr_t a, cusparseDnVecDescr_t x,
                            const void *beta, cusparseDnVecDescr_t y, cudaDataType type,
                            cusparseSpMVAlg_t algorithm, void *buffer);
int cusparseSpMV(cusparseHandle_t handle, cusparseOperation_t operation, const void *alpha,
                 cusparseSpMatDescr_t a, cusparseDnVecDescr_t x, const void *beta,
                 cusparseDnVecDescr_t y, cudaDataType type, cusparseSpMVAlg_t algorithm,
                 void *buffer);
int cusparseCreateDnMat(cusparseDnMatDescr_t *m, int64_t rows, int64_t cols, int64_t stride,
                        void *values, cudaDataType type, cusparseOrder_t order);
int cusparseDestroyDnMat(cusparseDnMatDescr_t m);
int cusparseSpMM_preprocess(cusparseHandle_t handle, cusparseOperation_t operation,
                            cusparseOperation_t x_operation, const void *alpha,
                            cusparseSpMatDescr_t a, cusparseDnMatDescr_t x, const void *beta,
                            cusparseDnMatDescr_t y, cudaDataType type, cusparseSpMMAlg_t algorithm,
                            void *buffer);
int cusparseSpMM(cusparseHandle_t handle, cusparseOperation_t operation,
                 cusparseOperation_t x_operation, const void *alpha, cusparseSpMatDescr_t a,
                 cusparseDnMatDescr_t x, const void *beta, cusparseDnMatDescr_t y,
                 cudaDataType type, cusparseSpMMAlg_t algorithm, void *buffer);
int cusparseSpMatSetAttribute(cusparseSpMatDescr_t a, cusparseSpMatAttribute_t which, void *value,
                              size_t bytes);
int cusparseSpSV_createDescr(cusparseSpSVDescr_t *analysis);
int cusparseSpSV_destroyDescr(cusparseSpSVDescr_t analysis);
int cusparseSpSV_bufferSize(cusparseHandle_t handle, cusparseOperation_t operation,
                            const void *alpha, cusparseSpMatDescr_t a, cusparseDnVecDescr_t x,
                            cusparseDnVecDescr_t y, cudaDataType type, cusparseSpSVAlg_t algorithm,
                            cusparseSpSVDescr_t analysis, size_t *bytes);
int cusparseSpSV_analysis(cusparseHandle_t handle, cusparseOperation_t operation, const void *alpha,
                          cusparseSpMatDescr_t a, cusparseDnVecDescr_t x, cusparseDnVecDescr_t y,
                          cudaDataType type, cusparseSpSVAlg_t algorithm,
                          cusparseSpSVDescr_t analysis, void *buffer);
int cusparseSpSV_updateMatrix(cusparseHandle_t handle, cusparseSpSVDescr_t analysis, void *values,
                              cusparseSpSVUpdate_t part);
int cusparseSpSV_solve(cusparseHandle_t handle, cusparseOperation_t operation, const void *alpha,
                       cusparseSpMatDescr_t a, cusparseDnVecDescr_t x, cusparseDnVecDescr_t y,
                       cudaDataType type, cusparseSpSVAlg_t algorithm,
                       cusparseSpSVDescr_t analysis);
#pragma GCC visibility pop
