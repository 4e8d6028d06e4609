/* usage: petsc_solve MATRIX.petsc [PETSC OPTIONS]
 * An ordinary PETSc program. It solves one system, and prints the iterations, the true relative
 * residual and the seconds in KSPSolve, which include the preconditioner's set-up. */
#include <petscksp.h>

int main(int argc, char **argv) {
    PetscViewer file;
    Mat a;
    Vec x, b;
    KSP solver;
    PetscInt iterations;
    PetscReal norm, residual;
    if (argc < 2) return fputs("usage: petsc_solve MATRIX.petsc [PETSC OPTIONS]\n", stderr), 2;
    if (PetscInitialize(&argc, &argv, NULL, NULL) ||
        PetscViewerBinaryOpen(PETSC_COMM_WORLD, argv[1], FILE_MODE_READ, &file) ||
        MatCreate(PETSC_COMM_WORLD, &a) || MatSetFromOptions(a) || MatLoad(a, file) ||
        PetscViewerDestroy(&file) || MatCreateVecs(a, &x, &b) || VecSetRandom(b, NULL) ||
        VecNorm(b, NORM_2, &norm) || KSPCreate(PETSC_COMM_WORLD, &solver) ||
        KSPSetOperators(solver, a, a) || KSPSetErrorIfNotConverged(solver, PETSC_TRUE) ||
        KSPSetFromOptions(solver))
        return 1;
    double start = MPI_Wtime();
    if (KSPSolve(solver, b, x)) return 1;
    double seconds = MPI_Wtime() - start;
    return KSPGetIterationNumber(solver, &iterations) || VecScale(b, -1) ||
           MatMultAdd(a, x, b, b) || VecNorm(b, NORM_2, &residual) ||
           PetscPrintf(PETSC_COMM_WORLD, "%d %g %g\n", (int)iterations, residual / norm, seconds) ||
           KSPDestroy(&solver) || MatDestroy(&a) || VecDestroy(&x) || VecDestroy(&b) ||
           PetscFinalize();
}
