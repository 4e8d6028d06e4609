/* The oneMKL calls that end a copy plan, under each of their names: C and Fortran (all by
 * reference), and the _64 forms of both. A handle made under one name may be changed under any. */
#include "shim/mkl_abi.h"
#include "shim/tracked.h"

static void values_may_change(mkl_handle handle) {
    struct tracked *entry = tracked_find(handle);
    if (entry && entry->plan)
        tracked_drop_plan(entry, "the values were changed or exported after optimizing");
}

SHIM_EXPORT int mkl_sparse_destroy(mkl_handle handle) {
    tracked_retire(handle);
    return MKL_CALL(mkl_sparse_destroy, handle);
}

SHIM_EXPORT int MKL_SPARSE_DESTROY(mkl_handle *handle) {
    tracked_retire(*handle);
    return MKL_CALL(MKL_SPARSE_DESTROY, handle);
}

SHIM_EXPORT int mkl_sparse_destroy_64(mkl_handle handle) {
    tracked_retire(handle);
    return MKL_CALL(mkl_sparse_destroy_64, handle);
}

SHIM_EXPORT int MKL_SPARSE_DESTROY_64(mkl_handle *handle) {
    tracked_retire(*handle);
    return MKL_CALL(MKL_SPARSE_DESTROY_64, handle);
}

SHIM_EXPORT int mkl_sparse_d_set_value(mkl_handle handle, int64_t row, int64_t col, double value) {
    values_may_change(handle);
    return MKL_CALL(mkl_sparse_d_set_value, handle, row, col, value);
}

SHIM_EXPORT int MKL_SPARSE_D_SET_VALUE(mkl_handle *handle, void *row, void *col, double *value) {
    values_may_change(*handle);
    return MKL_CALL(MKL_SPARSE_D_SET_VALUE, handle, row, col, value);
}

SHIM_EXPORT int mkl_sparse_d_set_value_64(mkl_handle handle, int64_t row, int64_t col,
                                          double value) {
    values_may_change(handle);
    return MKL_CALL(mkl_sparse_d_set_value_64, handle, row, col, value);
}

SHIM_EXPORT int MKL_SPARSE_D_SET_VALUE_64(mkl_handle *handle, void *row, void *col, double *value) {
    values_may_change(*handle);
    return MKL_CALL(MKL_SPARSE_D_SET_VALUE_64, handle, row, col, value);
}

SHIM_EXPORT int mkl_sparse_d_update_values(mkl_handle handle, int64_t count, void *rows, void *cols,
                                           double *values) {
    values_may_change(handle);
    return MKL_CALL(mkl_sparse_d_update_values, handle, count, rows, cols, values);
}

SHIM_EXPORT int MKL_SPARSE_D_UPDATE_VALUES(mkl_handle *handle, void *count, void *rows, void *cols,
                                           double *values) {
    values_may_change(*handle);
    return MKL_CALL(MKL_SPARSE_D_UPDATE_VALUES, handle, count, rows, cols, values);
}

SHIM_EXPORT int mkl_sparse_d_update_values_64(mkl_handle handle, int64_t count, void *rows,
                                              void *cols, double *values) {
    values_may_change(handle);
    return MKL_CALL(mkl_sparse_d_update_values_64, handle, count, rows, cols, values);
}

SHIM_EXPORT int MKL_SPARSE_D_UPDATE_VALUES_64(mkl_handle *handle, void *count, void *rows,
                                              void *cols, double *values) {
    values_may_change(*handle);
    return MKL_CALL(MKL_SPARSE_D_UPDATE_VALUES_64, handle, count, rows, cols, values);
}

/* Exporting gives the program oneMKL's own arrays to write to. */

SHIM_EXPORT int mkl_sparse_d_export_csr(mkl_handle handle, int *base, void *rows, void *cols,
                                        void **starts, void **ends, void **indices,
                                        double **values) {
    values_may_change(handle);
    return MKL_CALL(mkl_sparse_d_export_csr, handle, base, rows, cols, starts, ends, indices,
                    values);
}

SHIM_EXPORT int MKL_SPARSE_D_EXPORT_CSR(mkl_handle *handle, int *base, void *rows, void *cols,
                                        void **starts, void **ends, void **indices,
                                        double **values) {
    values_may_change(*handle);
    return MKL_CALL(MKL_SPARSE_D_EXPORT_CSR, handle, base, rows, cols, starts, ends, indices,
                    values);
}

SHIM_EXPORT int mkl_sparse_d_export_csr_64(mkl_handle handle, int *base, void *rows, void *cols,
                                           void **starts, void **ends, void **indices,
                                           double **values) {
    values_may_change(handle);
    return MKL_CALL(mkl_sparse_d_export_csr_64, handle, base, rows, cols, starts, ends, indices,
                    values);
}

SHIM_EXPORT int MKL_SPARSE_D_EXPORT_CSR_64(mkl_handle *handle, int *base, void *rows, void *cols,
                                           void **starts, void **ends, void **indices,
                                           double **values) {
    values_may_change(*handle);
    return MKL_CALL(MKL_SPARSE_D_EXPORT_CSR_64, handle, base, rows, cols, starts, ends, indices,
                    values);
}
