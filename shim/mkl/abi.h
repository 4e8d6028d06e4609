/* The part of oneMKL's binary interface that the shim needs, so that it builds without oneMKL.
 *
 * LP64 and ILP64 share their names. Integers passed by value travel in 64-bit registers or stack
 * slots in both, so they are declared 64 bits wide and passed on untouched. */
#pragma once

#include "shim/route.h"

enum { MKL_SUCCESS = 0, MKL_NOT_INITIALIZED = 1 };
enum { MKL_NON_TRANSPOSE = 10, MKL_TRANSPOSE, MKL_CONJUGATE_TRANSPOSE };
enum { MKL_GENERAL = 20, MKL_SYMMETRIC, MKL_HERMITIAN, MKL_TRIANGULAR };
enum { MKL_LOWER = 40, MKL_UPPER, MKL_FULL, MKL_NON_UNIT = 50, MKL_UNIT, MKL_MEMORY_NONE = 80 };
enum { MKL_BLAS_DOMAIN = 1 };
enum { MKL_ROW_MAJOR = 101, MKL_COLUMN_MAJOR };

typedef void *mkl_handle;

struct mkl_descriptor {
    int type, mode, diag; /* a general matrix may leave the last two unset */
};

typedef int mkl_creator(mkl_handle *handle, int base, int64_t rows, int64_t cols, void *starts,
                        void *ends, void *indices, void *values);
typedef int mkl_exporter(mkl_handle handle, int *base, void *rows, void *cols, void **starts,
                         void **ends, void **indices, void **values);
typedef int mkl_destroyer(mkl_handle handle);

extern const struct library_kind mkl_kind;

/* In the intercepted function of this name: calls oneMKL's own, for this handle. */
#define MKL_FORWARD(name, handle, ...)                                                             \
    ROUTE_CALL(ROUTE(&mkl_kind, name, handle), MKL_NOT_INITIALIZED, name, __VA_ARGS__)
