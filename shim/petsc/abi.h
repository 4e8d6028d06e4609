/* The part of PETSc's binary interface that the shim needs, from 3.18 to 3.26.
 *
 * Integers and communicators passed by value travel in 64-bit registers, whatever their width. What
 * PETSc writes goes into zeroed 64-bit variables, which suits both widths on a little-endian
 * machine. */
#pragma once

#include <stddef.h>

#include "shim/route.h"

enum { OLDEST_PETSC = 18, NEWEST_PETSC = 26 }; /* minor versions */
enum { PETSC_ERROR_UNSUPPORTED = 56, PETSC_TYPE_INT = 16, PETSC_NORM_INFINITY = 3 };
enum { MATOP_MULT = 3, MATOP_MULT_ADD, MATOP_MULT_TRANSPOSE, MATOP_MULT_TRANSPOSE_ADD };
enum {
    MATOP_SOLVE = 7,
    MATOP_SOR = 13,
    MATOP_DIAGONAL_SCALE = 18,
    MATOP_ASSEMBLY_END = 21,
    MATOP_ZERO_ROWS = 24,
    MATOP_LUFACTOR_SYMBOLIC,
    MATOP_LUFACTOR_NUMERIC,
    MATOP_CHOLESKY_FACTOR_SYMBOLIC,
    MATOP_CHOLESKY_FACTOR_NUMERIC,
    MATOP_ILUFACTOR_SYMBOLIC = 30,
    MATOP_ICCFACTOR_SYMBOLIC,
    MATOP_ILUFACTOR = 37,
    MATOP_ICCFACTOR,
    MATOP_AXPY,
    MATOP_COPY = 43,
    MATOP_ZERO_ROWS_COLUMNS = 48
};
enum { MAT_FACTOR_LU = 1, MAT_FACTOR_CHOLESKY, MAT_FACTOR_ILU, MAT_FACTOR_ICC };
enum { MAT_FINAL_ASSEMBLY = 0, MAT_LOCAL = 1, MAT_USE_INODES = 8 };
/* Each direction has a local twin, which on one block is the same. */
enum { SOR_FORWARD = 1 | 4, SOR_BACKWARD = 2 | 8, SOR_ZERO_INITIAL_GUESS = 16 };

static inline int matop_invert_block_diagonal(int minor_version) {
    return minor_version < 24 ? 126 : minor_version < 25 ? 117 : 116;
}

struct petsc_matrix_info {
    double block_size, allocated, used, unneeded, memory, assemblies, mallocs;
    double fill_given, fill_needed, factor_mallocs;
};

typedef void *petsc_object;
typedef int petsc_csr_getter(petsc_object a, const void **offsets, const void **indices,
                             const void **values, int *memory);
typedef int petsc_mult(petsc_object a, petsc_object x, petsc_object y);
typedef int petsc_mult_add(petsc_object a, petsc_object x, petsc_object addend, petsc_object y);

/* The shim calls these. */
int PetscGetVersionNumber(int64_t *major, int64_t *minor, int64_t *patch, int64_t *release);
int PetscDataTypeGetSize(int type, size_t *size);
int PetscObjectGetComm(petsc_object object, uintptr_t *comm);
int PetscObjectGetClassId(petsc_object object, int *id);
int PetscObjectStateGet(petsc_object object, int64_t *state);
int PetscObjectQuery(petsc_object object, const char *name, petsc_object *found);
int PetscObjectCompose(petsc_object object, const char *name, petsc_object part);
int PetscContainerCreate(uintptr_t comm, petsc_object *container);
int PetscContainerSetPointer(petsc_object container, void *pointer);
int PetscContainerSetUserDestroy(petsc_object container,
                                 int (*destroy)(void *pointer)); /* to 3.22 */
int PetscContainerSetCtxDestroy(petsc_object container, int (*destroy)(void **pointer));
int PetscContainerDestroy(petsc_object *container);
int PetscFunctionListFind_Private(void *list, const char *name, void **function);
int PetscRegisterFinalize(int (*function)(void));
int MatInitializePackage(void);
int MatRegister(const char *type, void *constructor);
int MatSolverTypeGet(const char *solver, const char *type, int factor, void *has_solver,
                     void *has_type, void **maker);
int MatSolverTypeRegister(const char *solver, const char *type, int factor, void *maker);
int MatCreate(uintptr_t comm, petsc_object *a);
int MatSetType(petsc_object a, const char *type);
int MatSetSizes(petsc_object a, int64_t rows, int64_t cols, int64_t all_rows, int64_t all_cols);
int MatSetOption(petsc_object a, int option, int value);
int MatSeqAIJSetPreallocation(petsc_object a, int64_t per_row, const void *counts);
int MatSeqBAIJSetPreallocation(petsc_object a, int64_t block, int64_t per_row, const void *counts);
int MatSeqSBAIJSetPreallocation(petsc_object a, int64_t block, int64_t per_row, const void *counts);
int MatDestroy(petsc_object *a);
int MatGetType(petsc_object a, const char **type);
int MatGetLocalSize(petsc_object a, int64_t *rows, int64_t *cols);
int MatGetBlockSize(petsc_object a, int64_t *size);
int MatGetLayouts(petsc_object a, void **rows, void **cols);
int MatGetInfo(petsc_object a, int scope, struct petsc_matrix_info *info);
int MatInodeGetInodeSizes(petsc_object a, int64_t *count, const void **sizes, int64_t *limit);
int MatGetNonzeroState(petsc_object a, int64_t *state);
int MatGetOperation(petsc_object a, int operation, void **function);
int MatSetOperation(petsc_object a, int operation, void *function);
int MatMPIAIJGetSeqAIJ(petsc_object a, petsc_object *diagonal, petsc_object *off_diagonal,
                       const void **columns);
int MatMPIBAIJGetSeqBAIJ(petsc_object a, petsc_object *diagonal, petsc_object *off_diagonal,
                         const void **columns);
int MatGetDiagonalBlock(petsc_object a, petsc_object *diagonal);
int ISGetLocalSize(petsc_object set, int64_t *size);
int ISGetIndices(petsc_object set, const void **indices);
int ISRestoreIndices(petsc_object set, const void **indices);
int VecCreateSeqWithArray(uintptr_t comm, int64_t block, int64_t length, void *array,
                          petsc_object *v);
int VecZeroEntries(petsc_object v);
int VecNorm(petsc_object v, int type, void *norm);
int VecCopy(petsc_object from, petsc_object to);
int VecGetArrayRead(petsc_object v, const void **array);
int VecRestoreArrayRead(petsc_object v, const void **array);
int VecGetArray(petsc_object v, void **array);
int VecRestoreArray(petsc_object v, void **array);
int VecDestroy(petsc_object *v);

/* `host` is a struct petsc_host. */
#define PETSC_CALL(host, name, ...)                                                                \
    LIBRARY_CALL((host)->library, PETSC_ERROR_UNSUPPORTED, name, __VA_ARGS__)
