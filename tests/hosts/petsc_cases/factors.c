/* Ways to factor a matrix, on one rank. These options steer them:
 *
 *   -ordering  one of PETSc's, "reverse", or "unequal", whose rows and columns differ
 *   -levels    of fill
 *   -shift     a MatFactorShiftType */
#include "tests/hosts/petsc_cases/cases.h"

static MatFactorType factor_type(const char *name) {
    PetscEnum type = 0;
    PetscBool found = PETSC_FALSE;
    OK(PetscEnumFind(MatFactorTypes, name, &type, &found));
    require(found, name);
    return (MatFactorType)type;
}

static MatFactorInfo info_of_options(void) {
    MatFactorInfo info;
    OK(MatFactorInfoInitialize(&info));
    info.fill = 2;
    info.levels = (PetscReal)integer_option("-levels", 0);
    info.shifttype = (PetscReal)integer_option("-shift", MAT_SHIFT_NONE);
    info.shiftamount = 0.5;
    info.zeropivot = 1e-12;
    return info;
}

/* With `swaps`, the first two nodes then change places. AIJ's orderings count rows, and PETSc needs
 * those of an inode to stay in order. */
static IS reversed_nodes(bool swaps) {
    PetscInt rows = 0, unknowns = integer_option("-unknowns", 1), *order = NULL;
    IS set = NULL;
    OK(MatGetSize(subject.a, &rows, NULL));
    PetscInt nodes = rows / unknowns, side = has_type(subject.a, MATSEQAIJ, "") ? unknowns : 1;
    OK(PetscMalloc1(nodes * side, &order));
    for (PetscInt i = 0; i < nodes * side; i++) {
        PetscInt node = swaps && i / side < 2 ? 1 - i / side : i / side;
        order[i] = (nodes - 1 - node) * side + i % side;
    }
    OK(ISCreateGeneral(PETSC_COMM_SELF, nodes * side, order, PETSC_OWN_POINTER, &set));
    OK(ISSetPermutation(set));
    return set;
}

static void get_ordering(IS *rows, IS *columns) {
    char name[32] = MATORDERINGNATURAL;
    OK(PetscOptionsGetString(NULL, NULL, "-ordering", name, sizeof name, NULL));
    bool is_unequal = strcmp(name, "unequal") == 0;
    if (is_unequal || strcmp(name, "reverse") == 0) {
        *rows = reversed_nodes(false);
        *columns = reversed_nodes(is_unequal);
    } else {
        OK(MatGetOrdering(subject.a, name, rows, columns));
    }
}

static void numeric(void) {
    MatFactorInfo info = info_of_options();
    MatFactorType type = MAT_FACTOR_NONE;
    OK(MatGetFactorType(subject.factor, &type));
    bool is_lu = type == MAT_FACTOR_LU || type == MAT_FACTOR_ILU;
    OK((is_lu ? MatLUFactorNumeric : MatCholeskyFactorNumeric)(subject.factor, subject.a, &info));
}

/* Both phases, on the factor that there is. */
static void factor_again(void) {
    MatFactorInfo info = info_of_options();
    MatFactorType type = factor_type(argument);
    Mat f = subject.factor, a = subject.a;
    IS rows = NULL, columns = NULL;
    get_ordering(&rows, &columns);
    if (type == MAT_FACTOR_LU) OK(MatLUFactorSymbolic(f, a, rows, columns, &info));
    if (type == MAT_FACTOR_ILU) OK(MatILUFactorSymbolic(f, a, rows, columns, &info));
    if (type == MAT_FACTOR_CHOLESKY) OK(MatCholeskyFactorSymbolic(f, a, rows, &info));
    if (type == MAT_FACTOR_ICC) OK(MatICCFactorSymbolic(f, a, rows, &info));
    OK(ISDestroy(&rows) || ISDestroy(&columns));
    numeric();
}

static void factor(void) {
    OK(MatDestroy(&subject.factor));
    OK(MatGetFactor(subject.a, MATSOLVERPETSC, factor_type(argument), &subject.factor));
    factor_again();
}

static void factor_in_place(void) {
    MatFactorInfo info = info_of_options();
    MatFactorType type = factor_type(argument);
    IS rows = NULL, columns = NULL;
    get_ordering(&rows, &columns);
    if (type == MAT_FACTOR_LU) OK(MatLUFactor(subject.a, rows, columns, &info));
    if (type == MAT_FACTOR_ILU) OK(MatILUFactor(subject.a, rows, columns, &info));
    if (type == MAT_FACTOR_CHOLESKY) OK(MatCholeskyFactor(subject.a, rows, &info));
    if (type == MAT_FACTOR_ICC) OK(MatICCFactor(subject.a, rows, &info));
    OK(ISDestroy(&rows) || ISDestroy(&columns));
    OK(PetscObjectReference((PetscObject)subject.a) || MatDestroy(&subject.factor));
    subject.factor = subject.a;
}

static void set_unfactored(void) {
    OK(MatSetUnfactored(subject.a));
}

static void clear_error(void) {
    OK(MatFactorClearError(subject.a));
    if (subject.factor) OK(MatFactorClearError(subject.factor));
}

const struct step factor_steps[] = {
    STEP(factor),         STEP(factor_again), STEP(numeric), STEP(factor_in_place),
    STEP(set_unfactored), STEP(clear_error),  {NULL, NULL},
};
