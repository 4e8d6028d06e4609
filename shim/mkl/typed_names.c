/* The oneMKL routines on floats or doubles, under each of their names. */
#include "shim/mkl/names.h"

SHIM_EXPORT int C_TYPED(create_csr)(mkl_handle *handle, int base, int64_t rows, int64_t cols,
                                    void *starts, void *ends, void *indices, void *values) {
    struct route route = ROUTE(&mkl_kind, C_TYPED(create_csr), NULL);
    int status = ROUTE_CALL(route, MKL_NOT_INITIALIZED, C_TYPED(create_csr), handle, base, rows,
                            cols, starts, ends, indices, values);
    if (status == MKL_SUCCESS) mkl_created(route.library, *handle, REAL_TYPE, WIDE);
    return status;
}

SHIM_EXPORT int FORTRAN_TYPED(CREATE_CSR)(mkl_handle *handle, int *base, void *rows, void *cols,
                                          void *starts, void *ends, void *indices, void *values) {
    struct route route = ROUTE(&mkl_kind, FORTRAN_TYPED(CREATE_CSR), NULL);
    int status = ROUTE_CALL(route, MKL_NOT_INITIALIZED, FORTRAN_TYPED(CREATE_CSR), handle, base,
                            rows, cols, starts, ends, indices, values);
    if (status == MKL_SUCCESS) mkl_created(route.library, *handle, REAL_TYPE, WIDE);
    return status;
}

SHIM_EXPORT int C_TYPED(set_value)(mkl_handle handle, int64_t row, int64_t col, real value) {
    mkl_values_edited(handle);
    return MKL_FORWARD(C_TYPED(set_value), handle, handle, row, col, value);
}

SHIM_EXPORT int FORTRAN_TYPED(SET_VALUE)(mkl_handle *handle, void *row, void *col, real *value) {
    mkl_values_edited(*handle);
    return MKL_FORWARD(FORTRAN_TYPED(SET_VALUE), *handle, handle, row, col, value);
}

SHIM_EXPORT int C_TYPED(update_values)(mkl_handle handle, int64_t count, void *rows, void *cols,
                                       void *values) {
    mkl_values_edited(handle);
    return MKL_FORWARD(C_TYPED(update_values), handle, handle, count, rows, cols, values);
}

SHIM_EXPORT int FORTRAN_TYPED(UPDATE_VALUES)(mkl_handle *handle, void *count, void *rows,
                                             void *cols, void *values) {
    mkl_values_edited(*handle);
    return MKL_FORWARD(FORTRAN_TYPED(UPDATE_VALUES), *handle, handle, count, rows, cols, values);
}

SHIM_EXPORT int C_TYPED(export_csr)(mkl_handle handle, void *base, void *rows, void *cols,
                                    void *starts, void *ends, void *indices, void *values) {
    mkl_exported(handle);
    return MKL_FORWARD(C_TYPED(export_csr), handle, handle, base, rows, cols, starts, ends, indices,
                       values);
}

SHIM_EXPORT int FORTRAN_TYPED(EXPORT_CSR)(mkl_handle *handle, void *base, void *rows, void *cols,
                                          void *starts, void *ends, void *indices, void *values) {
    mkl_exported(*handle);
    return MKL_FORWARD(FORTRAN_TYPED(EXPORT_CSR), *handle, handle, base, rows, cols, starts, ends,
                       indices, values);
}

SHIM_EXPORT int C_TYPED(mv)(int operation, real alpha, mkl_handle handle,
                            struct mkl_descriptor descriptor, const void *x, real beta, void *y) {
    struct call call = {.operands = {.alpha = alpha, .beta = beta, .x = x, .y = y}};
    if (mkl_tuned(&call, handle, REAL_TYPE, on_vector(operation, descriptor), NULL))
        return MKL_SUCCESS;
    return call_forwarded(
        &call, MKL_FORWARD(C_TYPED(mv), handle, operation, alpha, handle, descriptor, x, beta, y));
}

SHIM_EXPORT int FORTRAN_TYPED(MV)(int *operation, real *alpha, mkl_handle *handle,
                                  struct mkl_descriptor *descriptor, const void *x, real *beta,
                                  void *y) {
    struct call call = {.operands = {.alpha = *alpha, .beta = *beta, .x = x, .y = y}};
    if (mkl_tuned(&call, *handle, REAL_TYPE, on_vector(*operation, *descriptor), NULL))
        return MKL_SUCCESS;
    return call_forwarded(&call, MKL_FORWARD(FORTRAN_TYPED(MV), *handle, operation, alpha, handle,
                                             descriptor, x, beta, y));
}

SHIM_EXPORT int C_TYPED(dotmv)(int operation, real alpha, mkl_handle handle,
                               struct mkl_descriptor descriptor, const void *x, real beta, void *y,
                               void *dot) {
    struct call call = {.operands = {.alpha = alpha, .beta = beta, .x = x, .y = y}};
    if (dot && mkl_tuned(&call, handle, REAL_TYPE, on_vector(operation, descriptor), dot))
        return MKL_SUCCESS;
    return call_forwarded(&call, MKL_FORWARD(C_TYPED(dotmv), handle, operation, alpha, handle,
                                             descriptor, x, beta, y, dot));
}

SHIM_EXPORT int FORTRAN_TYPED(DOTMV)(int *operation, real *alpha, mkl_handle *handle,
                                     struct mkl_descriptor *descriptor, const void *x, real *beta,
                                     void *y, void *dot) {
    struct call call = {.operands = {.alpha = *alpha, .beta = *beta, .x = x, .y = y}};
    if (dot && mkl_tuned(&call, *handle, REAL_TYPE, on_vector(*operation, *descriptor), dot))
        return MKL_SUCCESS;
    return call_forwarded(&call, MKL_FORWARD(FORTRAN_TYPED(DOTMV), *handle, operation, alpha,
                                             handle, descriptor, x, beta, y, dot));
}

SHIM_EXPORT int C_TYPED(mm)(int operation, real alpha, mkl_handle handle,
                            struct mkl_descriptor descriptor, int layout, const void *x,
                            int64_t columns, int64_t ldx, real beta, void *y, int64_t ldy) {
    struct call call = {.operands = {.alpha = alpha, .beta = beta, .x = x, .y = y}};
    if (mkl_tuned(&call, handle, REAL_TYPE,
                  on_block(operation, descriptor, layout, &columns, &ldx, &ldy), NULL))
        return MKL_SUCCESS;
    return call_forwarded(&call, MKL_FORWARD(C_TYPED(mm), handle, operation, alpha, handle,
                                             descriptor, layout, x, columns, ldx, beta, y, ldy));
}

SHIM_EXPORT int FORTRAN_TYPED(MM)(int *operation, real *alpha, mkl_handle *handle,
                                  struct mkl_descriptor *descriptor, int *layout, const void *x,
                                  void *columns, void *ldx, real *beta, void *y, void *ldy) {
    struct call call = {.operands = {.alpha = *alpha, .beta = *beta, .x = x, .y = y}};
    if (mkl_tuned(&call, *handle, REAL_TYPE,
                  on_block(*operation, *descriptor, *layout, columns, ldx, ldy), NULL))
        return MKL_SUCCESS;
    return call_forwarded(&call, MKL_FORWARD(FORTRAN_TYPED(MM), *handle, operation, alpha, handle,
                                             descriptor, layout, x, columns, ldx, beta, y, ldy));
}

SHIM_EXPORT int C_TYPED(trsv)(int operation, real alpha, mkl_handle handle,
                              struct mkl_descriptor descriptor, const void *x, void *y) {
    struct call call = {.operands = {.alpha = alpha, .x = x, .y = y}};
    if (mkl_tuned(&call, handle, REAL_TYPE, on_triangle(operation, descriptor), NULL))
        return MKL_SUCCESS;
    return call_forwarded(
        &call, MKL_FORWARD(C_TYPED(trsv), handle, operation, alpha, handle, descriptor, x, y));
}

SHIM_EXPORT int FORTRAN_TYPED(TRSV)(int *operation, real *alpha, mkl_handle *handle,
                                    struct mkl_descriptor *descriptor, const void *x, void *y) {
    struct call call = {.operands = {.alpha = *alpha, .x = x, .y = y}};
    if (mkl_tuned(&call, *handle, REAL_TYPE, on_triangle(*operation, *descriptor), NULL))
        return MKL_SUCCESS;
    return call_forwarded(&call, MKL_FORWARD(FORTRAN_TYPED(TRSV), *handle, operation, alpha, handle,
                                             descriptor, x, y));
}

SHIM_EXPORT int C_TYPED(symgs)(int operation, mkl_handle handle, struct mkl_descriptor descriptor,
                               real alpha, const void *b, void *x) {
    struct call call = {.operands = symgs_operands(alpha, b, x)};
    if (mkl_tuned(&call, handle, REAL_TYPE, on_sweep(operation, descriptor), NULL))
        return MKL_SUCCESS;
    return call_forwarded(
        &call, MKL_FORWARD(C_TYPED(symgs), handle, operation, handle, descriptor, alpha, b, x));
}

SHIM_EXPORT int FORTRAN_TYPED(SYMGS)(int *operation, mkl_handle *handle,
                                     struct mkl_descriptor *descriptor, real *alpha, const void *b,
                                     void *x) {
    struct call call = {.operands = symgs_operands(*alpha, b, x)};
    if (mkl_tuned(&call, *handle, REAL_TYPE, on_sweep(*operation, *descriptor), NULL))
        return MKL_SUCCESS;
    return call_forwarded(&call, MKL_FORWARD(FORTRAN_TYPED(SYMGS), *handle, operation, handle,
                                             descriptor, alpha, b, x));
}
