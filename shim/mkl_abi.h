/* The part of oneMKL's binary interface that the shim needs, so that it builds without oneMKL.
 *
 * LP64 and ILP64 share their names. Integers passed by value travel in 64-bit registers in both, so
 * they are declared 64 bits wide and passed on untouched. */
#pragma once

#include "shim/symbols.h"

enum { MKL_SUCCESS = 0, MKL_NOT_INITIALIZED = 1 };
enum { MKL_NON_TRANSPOSE = 10, MKL_GENERAL = 20, MKL_MEMORY_NONE = 80 };

typedef void *mkl_handle;

struct mkl_descriptor {
    int type, mode, diag; /* a general matrix may leave the last two unset */
};

SHIM_EXPORT int mkl_sparse_d_create_csr(mkl_handle *handle, int base, int64_t rows, int64_t cols,
                                        void *starts, void *ends, void *indices, double *values);
SHIM_EXPORT int mkl_sparse_set_mv_hint(mkl_handle handle, int operation,
                                       struct mkl_descriptor descriptor, int64_t calls);
SHIM_EXPORT int mkl_sparse_set_memory_hint(mkl_handle handle, int policy);
SHIM_EXPORT int mkl_sparse_optimize(mkl_handle handle);
SHIM_EXPORT int mkl_sparse_d_mv(int operation, double alpha, mkl_handle handle,
                                struct mkl_descriptor descriptor, const double *x, double beta,
                                double *y);
SHIM_EXPORT int mkl_sparse_destroy(mkl_handle handle);

SHIM_EXPORT int mkl_sparse_d_export_csr(mkl_handle handle, int *base, void *rows, void *cols,
                                        void **starts, void **ends, void **indices,
                                        double **values);
int MKL_Get_Max_Threads(void);

/* Calls oneMKL's own function. */
#define MKL_CALL(name, ...)                                                                        \
    __extension__({                                                                                \
        static void *_Atomic cache;                                                                \
        __typeof__(name) *function = host_symbol(&cache, "libmkl_", #name);                        \
        function ? function(__VA_ARGS__) : MKL_NOT_INITIALIZED;                                    \
    })
