/* What PETSc has no function to give: the arrays of BAIJ and SBAIJ matrices and of factors.
 *
 * All of those begin with the same private header as a SeqAIJ matrix, whose arrays it does give.
 * So their places are found at run time, by looking for a new one's. Nothing is read until the
 * system has said that it is mapped. */
#pragma once

#include "shim/petsc/host.h"

struct petsc_arrays {
    const void *offsets, *indices, *pivots, *values;
    petsc_object row_order, column_order; /* a factor's index sets, or NULL */
};

/* Of a sequential matrix of any format. False if their places are not known. */
bool petsc_private_arrays(struct petsc_host *host, petsc_object block, struct petsc_arrays *arrays);
/* For a SeqAIJ matrix that has inodes: MAT_USE_INODES. False if its place is not known. */
bool petsc_inode_option(struct petsc_host *host, petsc_object block, bool *is_set);
/* An MPISBAIJ matrix's block off the diagonal, or NULL. */
petsc_object petsc_second_block(struct petsc_host *host, petsc_object a, petsc_object diagonal);
bool petsc_is_index_set(const struct petsc_host *host, petsc_object object);

/* Whether there is memory at an array's every element. It takes a system call. */
bool is_mapped(const void *array, int64_t count, size_t size);
