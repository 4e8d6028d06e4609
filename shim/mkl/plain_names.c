/* The oneMKL routines that have no value type, under each of their names. */
#include "shim/mkl/names.h"

SHIM_EXPORT int C_NAME(set_mv_hint)(mkl_handle handle, int operation,
                                    struct mkl_descriptor descriptor, int64_t calls) {
    int status = MKL_FORWARD(C_NAME(set_mv_hint), handle, handle, operation, descriptor, calls);
    return mkl_hinted(status, handle, on_vector(operation, descriptor));
}

SHIM_EXPORT int FORTRAN_NAME(SET_MV_HINT)(mkl_handle *handle, int *operation,
                                          struct mkl_descriptor *descriptor, void *calls) {
    int status =
        MKL_FORWARD(FORTRAN_NAME(SET_MV_HINT), *handle, handle, operation, descriptor, calls);
    return mkl_hinted(status, *handle, on_vector(*operation, *descriptor));
}

SHIM_EXPORT int C_NAME(set_dotmv_hint)(mkl_handle handle, int operation,
                                       struct mkl_descriptor descriptor, int64_t calls) {
    int status = MKL_FORWARD(C_NAME(set_dotmv_hint), handle, handle, operation, descriptor, calls);
    return mkl_hinted(status, handle, on_vector(operation, descriptor));
}

SHIM_EXPORT int FORTRAN_NAME(SET_DOTMV_HINT)(mkl_handle *handle, int *operation,
                                             struct mkl_descriptor *descriptor, void *calls) {
    int status =
        MKL_FORWARD(FORTRAN_NAME(SET_DOTMV_HINT), *handle, handle, operation, descriptor, calls);
    return mkl_hinted(status, *handle, on_vector(*operation, *descriptor));
}

SHIM_EXPORT int C_NAME(set_mm_hint)(mkl_handle handle, int operation,
                                    struct mkl_descriptor descriptor, int layout, int64_t columns,
                                    int64_t calls) {
    int status = MKL_FORWARD(C_NAME(set_mm_hint), handle, handle, operation, descriptor, layout,
                             columns, calls);
    return mkl_hinted(status, handle,
                      on_block(operation, descriptor, layout, &columns, NULL, NULL));
}

SHIM_EXPORT int FORTRAN_NAME(SET_MM_HINT)(mkl_handle *handle, int *operation,
                                          struct mkl_descriptor *descriptor, int *layout,
                                          void *columns, void *calls) {
    int status = MKL_FORWARD(FORTRAN_NAME(SET_MM_HINT), *handle, handle, operation, descriptor,
                             layout, columns, calls);
    return mkl_hinted(status, *handle,
                      on_block(*operation, *descriptor, *layout, columns, NULL, NULL));
}

SHIM_EXPORT int C_NAME(set_sv_hint)(mkl_handle handle, int operation,
                                    struct mkl_descriptor descriptor, int64_t calls) {
    int status = MKL_FORWARD(C_NAME(set_sv_hint), handle, handle, operation, descriptor, calls);
    return mkl_hinted(status, handle, on_triangle(operation, descriptor));
}

SHIM_EXPORT int FORTRAN_NAME(SET_SV_HINT)(mkl_handle *handle, int *operation,
                                          struct mkl_descriptor *descriptor, void *calls) {
    int status =
        MKL_FORWARD(FORTRAN_NAME(SET_SV_HINT), *handle, handle, operation, descriptor, calls);
    return mkl_hinted(status, *handle, on_triangle(*operation, *descriptor));
}

SHIM_EXPORT int C_NAME(set_symgs_hint)(mkl_handle handle, int operation,
                                       struct mkl_descriptor descriptor, int64_t calls) {
    int status = MKL_FORWARD(C_NAME(set_symgs_hint), handle, handle, operation, descriptor, calls);
    return mkl_hinted(status, handle, on_sweep(operation, descriptor));
}

SHIM_EXPORT int FORTRAN_NAME(SET_SYMGS_HINT)(mkl_handle *handle, int *operation,
                                             struct mkl_descriptor *descriptor, void *calls) {
    int status =
        MKL_FORWARD(FORTRAN_NAME(SET_SYMGS_HINT), *handle, handle, operation, descriptor, calls);
    return mkl_hinted(status, *handle, on_sweep(*operation, *descriptor));
}

SHIM_EXPORT int C_NAME(set_memory_hint)(mkl_handle handle, int policy) {
    int status = MKL_FORWARD(C_NAME(set_memory_hint), handle, handle, policy);
    return mkl_memory_hinted(status, handle, policy);
}

SHIM_EXPORT int FORTRAN_NAME(SET_MEMORY_HINT)(mkl_handle *handle, int *policy) {
    int status = MKL_FORWARD(FORTRAN_NAME(SET_MEMORY_HINT), *handle, handle, policy);
    return mkl_memory_hinted(status, *handle, *policy);
}

SHIM_EXPORT int C_NAME(optimize)(mkl_handle handle) {
    const void *values = mkl_before_optimizing(handle);
    int status = MKL_FORWARD(C_NAME(optimize), handle, handle);
    return mkl_after_optimizing(status, handle, values);
}

SHIM_EXPORT int FORTRAN_NAME(OPTIMIZE)(mkl_handle *handle) {
    const void *values = mkl_before_optimizing(*handle);
    int status = MKL_FORWARD(FORTRAN_NAME(OPTIMIZE), *handle, handle);
    return mkl_after_optimizing(status, *handle, values);
}

SHIM_EXPORT int C_NAME(order)(mkl_handle handle) {
    mkl_ordered(handle);
    return MKL_FORWARD(C_NAME(order), handle, handle);
}

SHIM_EXPORT int FORTRAN_NAME(ORDER)(mkl_handle *handle) {
    mkl_ordered(*handle);
    return MKL_FORWARD(FORTRAN_NAME(ORDER), *handle, handle);
}

SHIM_EXPORT int C_NAME(destroy)(mkl_handle handle) {
    struct route route = ROUTE(&mkl_kind, C_NAME(destroy), handle);
    tracked_retire(&mkl_kind, handle);
    return ROUTE_CALL(route, MKL_NOT_INITIALIZED, C_NAME(destroy), handle);
}

SHIM_EXPORT int FORTRAN_NAME(DESTROY)(mkl_handle *handle) {
    struct route route = ROUTE(&mkl_kind, FORTRAN_NAME(DESTROY), *handle);
    tracked_retire(&mkl_kind, *handle);
    return ROUTE_CALL(route, MKL_NOT_INITIALIZED, FORTRAN_NAME(DESTROY), handle);
}
