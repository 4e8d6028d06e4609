/* The loops that a careful programmer would write with no library. They often beat oneMKL's, so
 * they are peers too. The matrix has 32-bit offsets and indices. */
#pragma once

#include "lartune.h"

#if REAL_BITS == 64
typedef double real;
#define VALUE_TYPE LARTUNE_F64
#define LARTUNE(name) lartune_##name##_f64
#define MKL(name) mkl_sparse_d_##name
#else
typedef float real;
#define VALUE_TYPE LARTUNE_F32
#define LARTUNE(name) lartune_##name##_f32
#define MKL(name) mkl_sparse_s_##name
#endif

/* Y = A X, on OpenMP's threads. Neither block has padding. */
void plain_spmm(const lartune_csr *a, int columns, lartune_layout layout, const real *x, real *y);
/* On one thread. Each row of the lower triangle ends with its diagonal. */
void plain_solve(const lartune_csr *lower, const real *b, real *x);
