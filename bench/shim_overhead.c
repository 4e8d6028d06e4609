/* Prints the nanoseconds that a oneMKL or PETSc product of a tiny matrix takes, called by its name
 * and past any preloaded library, in turn. Under `lartune run`, the difference is the cost of
 * forwarding.
 */
#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>

/* The shim leaves a PETSc matrix of under 1,000 nonzeros by a shorter way. */
enum { ROWS = 32, CALLS = 2000, ROUNDS = 25 };

#ifdef WITH_PETSC
#include <petscmat.h>

#define PRODUCT MatMult
static Mat a;
static Vec x, y;

static int prepare(int *offsets, int *indices, double *values) {
    return PetscInitializeNoArguments() ||
           MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, ROWS, ROWS, offsets, indices, values, &a) ||
           MatCreateVecs(a, &x, &y);
}

static void multiply(__typeof__(PRODUCT) *product) {
    product(a, x, y);
}
#else
#include <mkl_spblas.h>

#include "bench/mkl_loops.h"

#define PRODUCT mkl_sparse_d_mv
static sparse_matrix_t a;
static double x[ROWS], y[ROWS];

static int prepare(int *offsets, int *indices, double *values) {
    return mkl_sparse_d_create_csr(&a, SPARSE_INDEX_BASE_ZERO, ROWS, ROWS, offsets, offsets + 1,
                                   indices, values);
}

static void multiply(__typeof__(PRODUCT) *product) {
    product(SPARSE_OPERATION_NON_TRANSPOSE, 1, a,
            (struct matrix_descr){.type = SPARSE_MATRIX_TYPE_GENERAL}, x, 0, y);
}
#endif

int main(void) {
    static int offsets[ROWS + 1], indices[ROWS * ROWS];
    static double values[ROWS * ROWS];
    for (int k = 0; k < ROWS * ROWS; k++) {
        offsets[k / ROWS + 1] = k + 1;
        indices[k] = k % ROWS;
    }
    void *library = dlopen(LIBRARY, RTLD_NOW);
    __typeof__(PRODUCT) *products[] = {PRODUCT, library ? dlsym(library, PRODUCT_NAME) : NULL};
    if (!products[1] || prepare(offsets, indices, values)) return 1;
    double least[2] = {1, 1};
    for (int round = 0; round < 2 * ROUNDS; round++) {
        double start = omp_get_wtime();
        for (int call = 0; call < CALLS; call++) multiply(products[round % 2]);
        double seconds = (omp_get_wtime() - start) / CALLS;
        if (seconds < least[round % 2]) least[round % 2] = seconds;
    }
#ifndef WITH_PETSC
    require_mkl_vector_loops();
#endif
    printf("%.0f %.0f\n", 1e9 * least[0], 1e9 * least[1]);
#ifdef WITH_PETSC
    return PetscFinalize();
#endif
}
