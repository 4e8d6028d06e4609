/* Each oneMKL routine has four names: C's and Fortran's (upper case, all by reference), and the _64
 * forms of both. A handle made under one may be used under any. The build compiles each
 * mkl_*_names.c with WIDE as 0 and 1, and the typed one also with REAL_BITS as 64 and 32. */
#pragma once

#include "shim/mkl/mkl.h"

#define JOINED(a, b, c) a##b##c
#if WIDE
#define NAME(prefix, rest) JOINED(prefix, rest, _64)
#else
#define NAME(prefix, rest) JOINED(prefix, rest, )
#endif

#define C_NAME(rest) NAME(mkl_sparse_, rest)
#define FORTRAN_NAME(rest) NAME(MKL_SPARSE_, rest)

#if REAL_BITS == 32
typedef float real;
#define REAL_TYPE LARTUNE_F32
#define C_TYPED(rest) NAME(mkl_sparse_s_, rest)
#define FORTRAN_TYPED(rest) NAME(MKL_SPARSE_S_, rest)
#else
typedef double real;
#define REAL_TYPE LARTUNE_F64
#define C_TYPED(rest) NAME(mkl_sparse_d_, rest)
#define FORTRAN_TYPED(rest) NAME(MKL_SPARSE_D_, rest)
#endif

static inline struct mkl_product on_vector(int operation, struct mkl_descriptor descriptor) {
    return (struct mkl_product){OPERATION_SPMV, operation, .descriptor = descriptor};
}

static inline struct mkl_product on_block(int operation, struct mkl_descriptor descriptor,
                                          int layout, const void *columns, const void *ldx,
                                          const void *ldy) {
    return (struct mkl_product){OPERATION_SPMM, operation, descriptor, layout,
                                columns,        ldx,       ldy,        WIDE};
}

static inline struct mkl_product on_sweep(int operation, struct mkl_descriptor descriptor) {
    return (struct mkl_product){OPERATION_RELAX, operation, .descriptor = descriptor};
}

/* symgs scales x by alpha, and then sweeps forward and back. */
static inline struct operands symgs_operands(real alpha, const void *b, void *x) {
    return (struct operands){.alpha = 1,
                             .beta = alpha,
                             .x = b,
                             .y = x,
                             .sweep = LARTUNE_SWEEP_SYMMETRIC,
                             .iterations = 1};
}

static inline struct mkl_product on_triangle(int operation, struct mkl_descriptor descriptor) {
    return (struct mkl_product){OPERATION_SPTRSV, operation, .descriptor = descriptor};
}
