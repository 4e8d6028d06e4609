/* Ways to change a matrix. Where it can, each touches so few entries that no spot check would see
 * it. Each keeps a symmetric matrix so, and changes something when it is repeated. */
#include "tests/hosts/petsc_cases/cases.h"

enum { NODE = 2, UNSAMPLED = 7 };

static int changes_so_far;

static PetscInt changed_row(void) {
    return NODE * integer_option("-unknowns", 1);
}

static void add_pair(Mat m, PetscInt row, PetscInt column) {
    OK(MatSetValue(m, row, column, 0.25, ADD_VALUES) ||
       MatSetValue(m, column, row, 0.25, ADD_VALUES));
}

/* On the diagonal, beside it, and in the block that two ranks share. */
static void add_to_row(Mat m) {
    PetscInt row = changed_row(), rows = 0;
    OK(MatGetSize(m, &rows, NULL));
    add_pair(m, row, row);
    add_pair(m, row, row + integer_option("-unknowns", 1));
    add_pair(m, row, row + rows / 2);
    assemble(m);
}

/* With the pattern of the subject, and nearly all zeros. */
static Mat small_difference(void) {
    Mat difference = NULL;
    OK(MatDuplicate(subject.a, MAT_DO_NOT_COPY_VALUES, &difference));
    add_to_row(difference);
    return difference;
}

static Mat changed_twin(void) {
    Mat twin = NULL;
    OK(MatDuplicate(subject.a, MAT_COPY_VALUES, &twin));
    add_to_row(twin);
    return twin;
}

/* `elsewhere` in all but the changed row. */
static Vec spike(PetscScalar elsewhere) {
    Vec v = NULL;
    OK(MatCreateVecs(subject.a, NULL, &v) || VecSet(v, elsewhere));
    OK(VecSetValue(v, changed_row(), 1.5, INSERT_VALUES));
    OK(VecAssemblyBegin(v) || VecAssemblyEnd(v));
    return v;
}

static void set_values(void) {
    add_to_row(subject.a);
}

static void new_nonzeros(void) {
    add_pair(subject.a, changed_row(), changed_row() + 3 * integer_option("-unknowns", 1));
    assemble(subject.a);
}

static void refill(void) {
    OK(MatZeroEntries(subject.a));
    fill_matrix(subject.a, ++changes_so_far);
}

static void reset_preallocation(void) {
    OK(MatResetPreallocation(subject.a));
    fill_matrix(subject.a, ++changes_so_far);
}

/* Gives the matrix its own entries again, as coordinates. */
static void use_coordinates(void) {
    PetscInt first = 0, end = 0, *rows = NULL, *columns = NULL;
    PetscScalar *values = NULL;
    MatInfo info;
    OK(MatGetOwnershipRange(subject.a, &first, &end) || MatGetInfo(subject.a, MAT_LOCAL, &info));
    size_t count = (size_t)info.nz_used, at = 0;
    OK(PetscMalloc3(count, &rows, count, &columns, count, &values));
    for (PetscInt row = first, length = 0; row < end; row++) {
        const PetscInt *own_columns = NULL;
        const PetscScalar *own_values = NULL;
        OK(MatGetRow(subject.a, row, &length, &own_columns, &own_values));
        for (PetscInt k = 0; k < length; k++, at++) {
            rows[at] = row;
            columns[at] = own_columns[k];
            values[at] = own_values[k];
        }
        OK(MatRestoreRow(subject.a, row, &length, &own_columns, &own_values));
    }
    OK(MatSetPreallocationCOO(subject.a, (PetscCount)count, rows, columns));
    OK(MatSetValuesCOO(subject.a, values, INSERT_VALUES) || PetscFree3(rows, columns, values));
}

/* The first few entries include one of the diagonal. */
static void add_by_coordinates(void) {
    PetscScalar *values = NULL;
    MatInfo info;
    OK(MatGetInfo(subject.a, MAT_LOCAL, &info) || PetscCalloc1((size_t)info.nz_used, &values));
    for (int k = 1; k < 2 * UNSAMPLED; k++) values[k] = 0.125;
    OK(MatSetValuesCOO(subject.a, values, ADD_VALUES) || PetscFree(values));
}

static void set_random(void) {
    OK(MatSetRandom(subject.a, NULL) || MatShift(subject.a, 30 + ++changes_so_far % 5));
}

static void zero_entries(void) {
    OK(MatZeroEntries(subject.a));
}

static void imaginary_part(void) {
    OK(MatImaginaryPart(subject.a));
}

static void scale(void) {
    OK(MatScale(subject.a, 1.25));
}

static void shift(void) {
    OK(MatShift(subject.a, 3));
}

static void diagonal_set(void) {
    Vec v = spike(0);
    OK(MatDiagonalSet(subject.a, v, ADD_VALUES) || VecDestroy(&v));
}

static void diagonal_scale(void) {
    Vec v = spike(1);
    OK(MatDiagonalScale(subject.a, v, v) || VecDestroy(&v));
}

static void add_difference(MatStructure pattern) {
    Mat difference = small_difference();
    OK(MatAXPY(subject.a, 2, difference, pattern) || MatDestroy(&difference));
}

static void axpy_same(void) {
    add_difference(SAME_NONZERO_PATTERN);
}

static void axpy_subset(void) {
    add_difference(SUBSET_NONZERO_PATTERN);
}

static void axpy_different(void) {
    add_difference(DIFFERENT_NONZERO_PATTERN);
}

static void aypx(void) {
    Mat difference = small_difference();
    OK(MatAYPX(subject.a, 1.25, difference, SAME_NONZERO_PATTERN) || MatDestroy(&difference));
}

static void copy(void) {
    Mat twin = changed_twin();
    OK(MatCopy(twin, subject.a, SAME_NONZERO_PATTERN) || MatDestroy(&twin));
}

static void duplicate(void) {
    replace_matrix(changed_twin());
}

static void header_replace(void) {
    Mat twin = changed_twin();
    OK(MatHeaderReplace(subject.a, &twin));
}

static void transpose(void) {
    OK(MatTranspose(subject.a, MAT_INPLACE_MATRIX, &subject.a));
}

static void convert(void) {
    OK(MatConvert(subject.a, argument, MAT_INPLACE_MATRIX, &subject.a));
}

static void keep_pattern(void) {
    OK(MatSetOption(subject.a, MAT_KEEP_NONZERO_PATTERN, PETSC_TRUE));
}

/* The argument, if there is one, is what is left on the diagonal. */
static PetscScalar new_diagonal(void) {
    return *argument ? strtod(argument, NULL) : 9 + ++changes_so_far % 5;
}

static void zero_rows(void) {
    OK(MatZeroRows(subject.a, 1, &(PetscInt){changed_row()}, new_diagonal(), NULL, NULL));
}

static void zero_rows_columns(void) {
    OK(MatZeroRowsColumns(subject.a, 1, &(PetscInt){changed_row()}, new_diagonal(), NULL, NULL));
}

/* Few entries are this small. */
static void filter(void) {
#if PETSC_VERSION_GE(3, 20, 0)
    OK(MatFilter(subject.a, 1e-2, PETSC_FALSE, PETSC_FALSE));
#else
    OK(MatChop(subject.a, 1e-2));
#endif
}

static void eliminate_zeros(void) {
#if PETSC_VERSION_GE(3, 20, 0)
    OK(MatEliminateZeros(subject.a, PETSC_TRUE));
#endif
}

static void store(void) {
    OK(MatSetOption(subject.a, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE) ||
       MatStoreValues(subject.a));
}

static void retrieve(void) {
    OK(MatRetrieveValues(subject.a));
}

static void use_inodes(void) {
    OK(MatSetOption(subject.a, MAT_USE_INODES, *argument == '1' ? PETSC_TRUE : PETSC_FALSE));
}

static void invert_block_diagonal(void) {
    const PetscScalar *inverses = NULL;
    OK(MatInvertBlockDiagonal(subject.a, &inverses));
}

static void edit_kept(void) {
    require(subject.kept != NULL, "keeping an array");
    subject.kept[UNSAMPLED] += 0.25;
}

static void edit_kept_diagonal(void) {
    require(subject.kept != NULL, "keeping an array");
    subject.kept[0] += 1;
}

/* Edits the diagonal block's array between getting and restoring it, and then keeps it. */
static void edit_array(void) {
    Mat block = NULL;
    PetscScalar *values = NULL;
    OK(MatGetDiagonalBlock(subject.a, &block));
    bool is_baij = has_type(block, MATSEQBAIJ, ""), is_sbaij = has_type(block, MATSEQSBAIJ, "");
    OK((is_baij    ? MatSeqBAIJGetArray
        : is_sbaij ? MatSeqSBAIJGetArray
                   : MatSeqAIJGetArray)(block, &values));
    subject.kept = values;
    edit_kept();
    OK((is_baij    ? MatSeqBAIJRestoreArray
        : is_sbaij ? MatSeqSBAIJRestoreArray
                   : MatSeqAIJRestoreArray)(block, &values));
}

static void edit_diagonal_block(void) {
    Mat block = NULL;
    OK(MatGetDiagonalBlock(subject.a, &block));
    add_pair(block, changed_row(), changed_row());
    assemble(block);
}

const struct step change_steps[] = {
    STEP(set_values),
    STEP(new_nonzeros),
    STEP(refill),
    STEP(reset_preallocation),
    STEP(use_coordinates),
    STEP(add_by_coordinates),
    STEP(set_random),
    STEP(zero_entries),
    STEP(imaginary_part),
    STEP(scale),
    STEP(shift),
    STEP(diagonal_set),
    STEP(diagonal_scale),
    STEP(axpy_same),
    STEP(axpy_subset),
    STEP(axpy_different),
    STEP(aypx),
    STEP(copy),
    STEP(duplicate),
    STEP(header_replace),
    STEP(transpose),
    STEP(convert),
    STEP(keep_pattern),
    STEP(zero_rows),
    STEP(zero_rows_columns),
    STEP(filter),
    STEP(eliminate_zeros),
    STEP(store),
    STEP(retrieve),
    STEP(use_inodes),
    STEP(invert_block_diagonal),
    STEP(edit_kept),
    STEP(edit_kept_diagonal),
    STEP(edit_array),
    STEP(edit_diagonal_block),
    {NULL, NULL},
};
