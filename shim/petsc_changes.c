/* The PETSc calls after which values can change with no state counter moving. */
#include "shim/petsc_host.h"

/* The program may keep the array, and write to it at any time. */
static void expose(petsc_object a) {
    petsc_object blocks[2];
    struct tracked *entry = petsc_blocks(a, blocks) == 1 ? petsc_entry(a) : NULL;
    if (entry) entry->exposed = true;
}

/* PETSc's own callers give the array back, which moves the counter. */
static void expose_to(const void *caller, petsc_object a) {
    if (!petsc_owns_code(caller)) expose(a);
}

int MatRetrieveValues(petsc_object a) {
    petsc_object blocks[2];
    for (int count = petsc_blocks(a, blocks), b = 0; b < count; b++) {
        struct tracked *entry = petsc_entry(blocks[b]);
        if (entry) entry->value_edits++;
    }
    return PETSC_CALL(MatRetrieveValues, a);
}

int MatCreateSeqAIJWithArrays(uintptr_t comm, int64_t rows, int64_t cols, void *offsets,
                              void *indices, void *values, petsc_object *a) {
    int status =
        PETSC_CALL(MatCreateSeqAIJWithArrays, comm, rows, cols, offsets, indices, values, a);
    if (!status) expose(*a);
    return status;
}

int MatSeqAIJGetArray(petsc_object a, void **values) {
    expose_to(__builtin_return_address(0), a);
    return PETSC_CALL(MatSeqAIJGetArray, a, values);
}

int MatSeqAIJGetArrayWrite(petsc_object a, void **values) {
    expose_to(__builtin_return_address(0), a);
    return PETSC_CALL(MatSeqAIJGetArrayWrite, a, values);
}

int MatSeqAIJGetCSRAndMemType(petsc_object a, const void **offsets, const void **indices,
                              const void **values, int *memory) {
    if (values) expose_to(__builtin_return_address(0), a);
    return PETSC_CALL(MatSeqAIJGetCSRAndMemType, a, offsets, indices, values, memory);
}

/* Fortran's stubs lie within PETSc, so they must be caught by name. Their arguments vary with the
 * version, but are never more than four pointers, the matrix first. */
typedef void fortran_stub(petsc_object *a, void *second, void *third, void *fourth);

SHIM_EXPORT void matseqaijgetarray_(petsc_object *a, void *second, void *third, void *fourth) {
    fortran_stub *own = HOST_FIND(fortran_stub, "libpetsc", matseqaijgetarray_);
    expose(*a);
    if (own) own(a, second, third, fourth);
}

SHIM_EXPORT void matseqaijgetarrayf90_(petsc_object *a, void *second, void *third, void *fourth) {
    fortran_stub *own = HOST_FIND(fortran_stub, "libpetsc", matseqaijgetarrayf90_);
    expose(*a);
    if (own) own(a, second, third, fourth);
}
