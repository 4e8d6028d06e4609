/* Solves on a grid once for each argument, which is a string of options. It prints the seconds that
 * all its set-ups and solves took. These options are its own:
 *
 *   -shell       the operator is a shell around the matrix
 *   -sleep       the preconditioner is a shell within a shell, and the inner one sleeps
 *   -own_log     it begins PETSc's log unless that is active, and views it
 *   -threads     two threads multiply at once first
 *   -restart     PETSc is finalized and initialized first
 */
#include <petscksp.h>
#include <unistd.h>

enum { SIDE = 40, ROWS = SIDE * SIDE, ITERATIONS = 12, SLEEP_MICROSECONDS = 5000 };

#define CHECK(call) PetscCallAbort(PETSC_COMM_SELF, call)

static PetscBool has_option(const char *name) {
    PetscBool found = PETSC_FALSE;
    CHECK(PetscOptionsHasName(NULL, NULL, name, &found));
    return found;
}

/* Within an event, which so begins before the shim has seen PETSc, and ends after. */
static Mat laplacian(MPI_Comm comm) {
    Mat a;
    PetscInt first = 0, end = 0;
    PetscLogEvent assembly = 0;
    CHECK(PetscLogEventRegister("Assembly", PETSC_OBJECT_CLASSID, &assembly));
    CHECK(PetscLogEventBegin(assembly, 0, 0, 0, 0));
    CHECK(MatCreate(comm, &a));
    CHECK(MatSetSizes(a, PETSC_DECIDE, PETSC_DECIDE, ROWS, ROWS));
    CHECK(MatSetFromOptions(a));
    CHECK(MatSetUp(a));
    CHECK(MatGetOwnershipRange(a, &first, &end));
    for (PetscInt row = first; row < end; row++) {
        PetscInt columns[] = {row - SIDE, row % SIDE ? row - 1 : -1, row,
                              (row + 1) % SIDE ? row + 1 : -1, row + SIDE < ROWS ? row + SIDE : -1};
        CHECK(MatSetValues(a, 1, &row, 5, columns, (PetscScalar[]){-1, -1, 4, -1, -1},
                           INSERT_VALUES));
    }
    CHECK(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
    CHECK(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
    CHECK(PetscLogEventEnd(assembly, 0, 0, 0, 0));
    return a;
}

static PetscErrorCode multiply_inner(Mat shell, Vec x, Vec y) {
    Mat inner;
    CHECK(MatShellGetContext(shell, (void *)&inner));
    return MatMult(inner, x, y);
}

static Mat shell_around(Mat a) {
    Mat shell;
    CHECK(MatCreateShell(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, ROWS, ROWS, a, &shell));
    CHECK(MatShellSetOperation(shell, MATOP_MULT, (void (*)(void))multiply_inner));
    return shell;
}

static PetscErrorCode apply_inner_or_sleep(PC pc, Vec x, Vec y) {
    PC inner;
    CHECK(PCShellGetContext(pc, (void *)&inner));
    if (inner) return PCApply(inner, x, y);
    usleep(SLEEP_MICROSECONDS);
    return VecCopy(x, y);
}

static void make_shell(PC pc, PC inner) {
    CHECK(PCSetType(pc, PCSHELL));
    CHECK(PCShellSetContext(pc, inner));
    CHECK(PCShellSetApply(pc, apply_inner_or_sleep));
}

static void multiply_on_threads(void) {
    Mat a[2];
    Vec x[2], y[2];
    for (int t = 0; t < 2; t++) {
        a[t] = laplacian(PETSC_COMM_SELF);
        CHECK(MatCreateVecs(a[t], &x[t], &y[t]));
    }
#pragma omp parallel for num_threads(2)
    for (int t = 0; t < 2; t++)
        for (int i = 0; i < 2000; i++) CHECK(MatMult(a[t], x[t], y[t]));
    for (int t = 0; t < 2; t++) {
        CHECK(MatDestroy(&a[t]));
        CHECK(VecDestroy(&x[t]));
        CHECK(VecDestroy(&y[t]));
    }
}

static double solve(Mat a) {
    Mat shell = has_option("-shell") ? shell_around(a) : NULL;
    KSP ksp;
    PC pc, inner = NULL;
    Vec x, b;
    CHECK(MatCreateVecs(a, &x, &b));
    CHECK(VecSet(b, 1));
    CHECK(KSPCreate(PETSC_COMM_WORLD, &ksp));
    CHECK(KSPSetOperators(ksp, shell ? shell : a, a));
    CHECK(KSPSetTolerances(ksp, 1e-30, 1e-300, PETSC_DEFAULT, ITERATIONS));
    CHECK(KSPSetFromOptions(ksp));
    if (has_option("-sleep")) {
        CHECK(PCCreate(PETSC_COMM_WORLD, &inner));
        CHECK(PCSetOperators(inner, a, a));
        make_shell(inner, NULL);
        CHECK(KSPGetPC(ksp, &pc));
        make_shell(pc, inner);
    }
    double start = MPI_Wtime();
    CHECK(KSPSolve(ksp, b, x));
    double seconds = MPI_Wtime() - start;
    CHECK(KSPDestroy(&ksp));
    CHECK(PCDestroy(&inner));
    CHECK(MatDestroy(&shell));
    CHECK(VecDestroy(&x));
    CHECK(VecDestroy(&b));
    return seconds;
}

int main(int argc, char **argv) {
    double seconds = 0;
    MPI_Init(NULL, NULL);
    CHECK(PetscInitializeNoArguments());
    for (int i = 1; i < argc; i++) {
        if (strstr(argv[i], "-restart")) {
            CHECK(PetscFinalize());
            CHECK(PetscInitializeNoArguments());
        }
        CHECK(PetscOptionsClear(NULL));
        CHECK(PetscOptionsInsertString(NULL, argv[i]));
        Mat a = laplacian(PETSC_COMM_WORLD);
        PetscBool is_logging = PETSC_FALSE;
        CHECK(PetscLogIsActive(&is_logging));
        if (has_option("-own_log") && !is_logging) CHECK(PetscLogDefaultBegin());
        if (has_option("-threads")) multiply_on_threads();
        seconds += solve(a);
        if (has_option("-own_log")) CHECK(PetscLogView(PETSC_VIEWER_STDOUT_WORLD));
        CHECK(MatDestroy(&a));
    }
    printf("solved in %.9f\n", seconds);
    CHECK(PetscFinalize());
    return MPI_Finalize();
}
