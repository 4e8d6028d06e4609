/* Ways to use a matrix. Each step makes -calls calls, on changing vectors, and notes each result.
 */
#include "tests/hosts/petsc_cases/cases.h"

/* y holds a guess or an addend. */
typedef PetscErrorCode call(Vec x, Vec y);

static int turn; /* the calls that this step has made */

static void fill(Vec v, int seed) {
    PetscInt first = 0, last = 0;
    PetscScalar *values = NULL;
    OK(VecGetOwnershipRange(v, &first, &last) || VecGetArray(v, &values));
    for (PetscInt i = first; i < last; i++)
        values[i - first] = (double)((i + seed) * 37 % 101) / 33 - 1;
    OK(VecRestoreArray(v, &values));
}

/* A call that fails is the last, since PETSc may then still hold the vectors. */
static void repeat(call *make_call) {
    Vec x = NULL, y = NULL;
    PetscErrorCode status = 0;
    OK(MatCreateVecs(subject.a, &x, &y));
    PetscInt calls = integer_option("-calls", 1);
    for (turn = 0; turn < calls && !status; turn++) {
        PetscLogDouble before = 0, after = 0;
        fill(x, turn);
        fill(y, turn + 50);
        OK(PetscGetFlops(&before));
        status = make_call(x, y);
        OK(PetscGetFlops(&after));
        note_result(status, y, after - before);
    }
    OK(VecDestroy(&x) || VecDestroy(&y));
}

/* The first is PETSc's own call, which a preload cannot see if PETSc is bound locally. */
static PetscErrorCode call_product(Vec x, Vec y) {
    if (turn % 3 == 0) return MatResidual(subject.a, x, x, y);
    return turn % 3 == 1 ? MatMult(subject.a, x, y) : MatMultAdd(subject.a, x, y, y);
}

static void mult(void) {
    repeat(call_product);
}

static PetscErrorCode call_transposed_product(Vec x, Vec y) {
    return turn % 2 ? MatMultTranspose(subject.a, x, y) : MatMultTransposeAdd(subject.a, x, x, y);
}

static void mult_transpose(void) {
    repeat(call_transposed_product);
}

static struct { double flags, omega, shift, iterations, local_iterations; } sweep;

static PetscErrorCode call_sor(Vec b, Vec x) {
    return MatSOR(subject.a, b, sweep.omega, (MatSORType)sweep.flags, sweep.shift,
                  (PetscInt)sweep.iterations, (PetscInt)sweep.local_iterations, x);
}

/* The argument is MatSOR's five numbers, with commas between. */
static void sor(void) {
    char *next = NULL;
    sweep.flags = strtod(argument, &next);
    sweep.omega = strtod(next + 1, &next);
    sweep.shift = strtod(next + 1, &next);
    sweep.iterations = strtod(next + 1, &next);
    sweep.local_iterations = strtod(next + 1, &next);
    repeat(call_sor);
}

static PetscErrorCode call_solve(Vec b, Vec x) {
    return MatSolve(subject.factor, b, x);
}

static void solve(void) {
    repeat(call_solve);
}

static PetscErrorCode call_other_solve(Vec b, Vec x) {
    return turn % 2 ? MatSolveAdd(subject.factor, b, x, x)
                    : MatSolveTranspose(subject.factor, b, x);
}

static void solve_otherwise(void) {
    repeat(call_other_solve);
}

/* PETSc's options describe it. It lasts through the case, and sets itself up after each change. */
static void set_operators(void) {
    bool is_new = !subject.solver;
    if (is_new) OK(KSPCreate(PETSC_COMM_WORLD, &subject.solver));
    OK(KSPSetOperators(subject.solver, subject.a, subject.a));
    if (is_new) OK(KSPSetFromOptions(subject.solver));
}

static PetscErrorCode call_preconditioner(Vec b, Vec x) {
    PC preconditioner = NULL;
    OK(KSPGetPC(subject.solver, &preconditioner));
    return PCApply(preconditioner, b, x);
}

static void precondition(void) {
    set_operators();
    repeat(call_preconditioner);
}

static PetscErrorCode call_solver(Vec b, Vec x) {
    return KSPSolve(subject.solver, b, x);
}

static void iterate(void) {
    set_operators();
    repeat(call_solver);
}

const struct step use_steps[] = {
    STEP(mult),         STEP(mult_transpose), STEP(sor),    STEP(solve), STEP(solve_otherwise),
    STEP(precondition), STEP(iterate),        {NULL, NULL},
};
