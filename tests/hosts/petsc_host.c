/* An ordinary PETSc program, which the shim's tests script.
 *
 * usage: petsc_host STEP...
 *
 * Each product is compared with one computed from the current entries. Exits 1 if any differs. */
#include <petscksp.h>
#include <stdbool.h>
#include <string.h>

/* "mv" makes more products of each kind than the shim ever waits before it refreshes a plan. */
enum { N = 600, LENGTH = 12, NNZ = N * LENGTH, ROUNDS = 35, UNSAMPLED = 7 };

static Mat a, factor, *windows;
static PetscScalar *kept;
static bool is_subtype; /* whose own MatMultAdd may refuse x as the addend */

static void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "petsc_host: %s failed\n", what);
    exit(1);
}

#define OK(call) require((call) == 0, #call)

/* Ascending, with the diagonal among them, and half of them in another rank's columns. */
static PetscInt column_of(PetscInt row, PetscInt k) {
    return k * (N / LENGTH) + (k == row / (N / LENGTH) ? row : row * 7 + k * k) % (N / LENGTH);
}

static void assemble(Mat m) {
    OK(MatAssemblyBegin(m, MAT_FINAL_ASSEMBLY));
    OK(MatAssemblyEnd(m, MAT_FINAL_ASSEMBLY));
}

static Mat new_matrix(double seed, PetscInt shift) {
    Mat m = NULL;
    PetscInt first = 0, last = 0;
    OK(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, N, N, LENGTH, NULL, LENGTH, NULL,
                    &m));
    OK(MatSetOption(m, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    OK(MatGetOwnershipRange(m, &first, &last));
    for (PetscInt i = first; i < last; i++)
        for (PetscInt k = 0; k < LENGTH; k++)
            OK(MatSetValues(m, 1, &i, 1, &(PetscInt){(column_of(i, k) + shift) % N},
                            &(PetscScalar){sin(seed + (double)(i * LENGTH + k))}, INSERT_VALUES));
    assemble(m);
    return m;
}

static void replace(Mat m) {
    OK(MatDestroy(&a));
    a = m;
}

static void work_out(double expected[2][N]) {
    PetscInt first = 0, last = 0, length = 0;
    OK(MatGetOwnershipRange(a, &first, &last));
    for (PetscInt i = first; i < last; i++) {
        const PetscInt *columns = NULL;
        const PetscScalar *values = NULL;
        OK(MatGetRow(a, i, &length, &columns, &values));
        for (PetscInt k = 0; k < length; k++) {
            expected[0][i] += PetscRealPart(values[k]) * cos((double)columns[k]);
            expected[1][columns[k]] += PetscRealPart(values[k]) * cos((double)i);
        }
        OK(MatRestoreRow(a, i, &length, &columns, &values));
    }
    OK((MPI_Allreduce)(MPI_IN_PLACE, expected, 2 * N, MPI_DOUBLE, MPI_SUM, PETSC_COMM_WORLD));
}

/* y must be expected + addend x. */
static void check(Vec y, const double *expected, double addend) {
    PetscInt first = 0, last = 0;
    const PetscScalar *values = NULL;
    OK(VecGetOwnershipRange(y, &first, &last));
    OK(VecGetArrayRead(y, &values));
    for (PetscInt i = first; i < last; i++)
        require(fabs(PetscRealPart(values[i - first]) - expected[i] - addend * cos((double)i)) <
                    1e-10,
                "a product");
    OK(VecRestoreArrayRead(y, &values));
}

static void fill(Vec x) {
    PetscInt first = 0, last = 0;
    PetscScalar *values = NULL;
    OK(VecGetOwnershipRange(x, &first, &last));
    OK(VecGetArray(x, &values));
    for (PetscInt i = first; i < last; i++) values[i - first] = cos((double)i);
    OK(VecRestoreArray(x, &values));
}

static void multiply(int rounds, bool every_kind) {
    double expected[2][N] = {{0}};
    Vec x = NULL, y = NULL, addend = NULL;
    work_out(expected);
    OK(MatCreateVecs(a, &x, &y) || VecDuplicate(y, &addend));
    fill(x);
    fill(addend);
    for (int round = 0; round < rounds; round++) {
        for (int t = 0; t <= every_kind; t++) {
            OK((t ? MatMultTranspose : MatMult)(a, x, y));
            check(y, expected[t], 0);
            if (!every_kind) break;
            OK(VecCopy(x, y));
            Vec addends[] = {y, addend, is_subtype ? addend : x};
            OK((t ? MatMultTransposeAdd : MatMultAdd)(a, x, addends[round % 3], y));
            check(y, expected[t], 1);
        }
    }
    OK(VecDestroy(&addend));
    OK(VecDestroy(&x));
    OK(VecDestroy(&y));
}

static void mv(void) {
    multiply(ROUNDS, true);
}

static void create(void) {
    replace(new_matrix(0, 0));
}

static PetscInt own_offsets[N + 1], own_indices[NNZ];

static void fill_own_arrays(void) {
    static PetscScalar values[NNZ];
    for (PetscInt k = 0; k < NNZ; k++) {
        own_offsets[k / LENGTH + 1] = k + 1;
        own_indices[k] = column_of(k / LENGTH, k % LENGTH);
        values[k] = sin((double)k);
    }
    kept = values;
}

/* This and the next three are for one rank only. */
static void create_with_arrays(void) {
    Mat m = NULL;
    fill_own_arrays();
    OK(MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, N, N, own_offsets, own_indices, kept, &m));
    replace(m);
}

static void create_with_split_arrays(void) {
    static PetscInt no_offsets[N + 1], no_index;
    static PetscScalar no_value;
    Mat m = NULL;
    fill_own_arrays();
    OK(MatCreateMPIAIJWithSplitArrays(PETSC_COMM_SELF, N, N, N, N, own_offsets, own_indices, kept,
                                      no_offsets, &no_index, &no_value, &m));
    replace(m);
}

/* The two diagonal blocks of `factor` differ in the column of one entry. */
static void take_window(PetscInt first, MatReuse reuse) {
    IS window = NULL;
    OK(ISCreateStride(PETSC_COMM_SELF, N, first, 1, &window));
    OK(MatCreateSubMatrices(factor, 1, &window, &window, reuse, &windows));
    OK(ISDestroy(&window));
}

static void first_window(void) {
    const PetscInt blocks = 2;
    OK(MatCreateSeqAIJ(PETSC_COMM_SELF, blocks * N, blocks * N, LENGTH, NULL, &factor));
    for (PetscInt k = 0; k < blocks * NNZ; k++) {
        PetscInt row = k / LENGTH, column = row / N * N + column_of(row % N, k % LENGTH);
        OK(MatSetValue(factor, row, column + (k == NNZ + UNSAMPLED), 1, INSERT_VALUES));
    }
    assemble(factor);
    take_window(0, MAT_INITIAL_MATRIX);
    OK(PetscObjectReference((PetscObject)windows[0]));
    replace(windows[0]);
}

static void second_window(void) {
    take_window(N, MAT_REUSE_MATRIX);
    OK(MatDestroy(&factor));
}

static void keep_array(void) {
    Mat block = NULL;
    PetscScalar *values = NULL;
    OK(MatGetDiagonalBlock(a, &block));
    OK(MatSeqAIJGetArray(block, &values));
    kept = values;
    OK(MatSeqAIJRestoreArray(block, &values));
}

static void edit_kept(void) {
    require(kept != NULL, "keeping an array");
    kept[UNSAMPLED] += 1;
}

static void edit_all_kept(void) {
    require(kept != NULL, "keeping an array");
    for (int k = 0; k < NNZ; k++) kept[k] += 1;
}

/* An entry in each block of the first rank. */
static void add_to_row(Mat m, PetscInt shift) {
    PetscInt columns[] = {column_of(1, 1) + shift, column_of(1, LENGTH - 2) + shift};
    OK(MatSetValues(m, 1, &(PetscInt){1}, 2, columns, (PetscScalar[]){1, 2}, ADD_VALUES));
    assemble(m);
}

static void set_values(void) {
    add_to_row(a, 0);
}

static void new_nonzeros(void) {
    add_to_row(a, 1);
}

static void scale(void) {
    OK(MatScale(a, 2));
}

static void shift(void) {
    OK(MatShift(a, 3));
}

static void scale_rows(void) {
    Vec left = NULL;
    OK(MatCreateVecs(a, NULL, &left));
    OK(VecSet(left, 1));
    OK(VecSetValues(left, 1, &(PetscInt){1}, &(PetscScalar){5}, INSERT_VALUES));
    OK(VecAssemblyBegin(left));
    OK(VecAssemblyEnd(left));
    OK(MatDiagonalScale(a, left, NULL));
    OK(VecDestroy(&left));
}

static void add_matrix(PetscInt shift, MatStructure pattern) {
    Mat other = new_matrix(1, shift);
    OK(MatAXPY(a, 2, other, pattern));
    OK(MatDestroy(&other));
}

static void axpy(void) {
    add_matrix(0, SAME_NONZERO_PATTERN);
}

static void axpy_elsewhere(void) {
    add_matrix(1, DIFFERENT_NONZERO_PATTERN);
}

static void zero_rows(void) {
    OK(MatZeroRows(a, 1, &(PetscInt){1}, 1, NULL, NULL));
}

static void zero_rows_in_place(void) {
    OK(MatSetOption(a, MAT_KEEP_NONZERO_PATTERN, PETSC_TRUE));
    zero_rows();
}

static void copy(void) {
    Mat other = new_matrix(0, 0);
    add_to_row(other, 0);
    OK(MatCopy(other, a, SAME_NONZERO_PATTERN));
    OK(MatDestroy(&other));
}

static void duplicate(void) {
    Mat twin = NULL;
    OK(MatDuplicate(a, MAT_COPY_VALUES, &twin));
    add_to_row(twin, 0);
    replace(twin);
}

static void transpose(void) {
    OK(MatTranspose(a, MAT_INPLACE_MATRIX, &a));
}

static void transpose_apart(void) {
    Mat transposed = NULL;
    OK(MatTranspose(a, MAT_INITIAL_MATRIX, &transposed));
    replace(transposed);
}

static void become_subtype(void) {
    OK(MatConvert(a, MATSEQAIJPERM, MAT_INPLACE_MATRIX, &a));
    is_subtype = true;
}

/* Leaves PETSc as a program that has just started it would find it. */
static void restart(void) {
    OK(MatDestroy(&a));
    OK(PetscFinalize());
    OK(PetscInitializeNoArguments());
}

static void solve(void) {
    KSP solver = NULL;
    Vec b = NULL, x = NULL, residual = NULL;
    Mat copy = NULL;
    PetscReal norm = 1;
    OK(MatDuplicate(a, MAT_COPY_VALUES, &copy));
    OK(MatShift(copy, LENGTH));
    OK(MatCreateVecs(copy, &x, &b));
    OK(VecDuplicate(b, &residual));
    fill(b);
    OK(PetscOptionsInsertString(
        NULL, "-pc_type ksp -ksp_type fgmres -ksp_rtol 1e-13 -ksp_ksp_max_it 2 -ksp_pc_type none"));
    OK(KSPCreate(PETSC_COMM_WORLD, &solver));
    OK(KSPSetOperators(solver, copy, copy));
    OK(KSPSetFromOptions(solver));
    OK(KSPSolve(solver, b, x));
    OK(MatResidual(copy, b, x, residual));
    OK(VecNorm(residual, NORM_2, &norm));
    require(norm < 1e-9, "a solve");
    OK(KSPDestroy(&solver) || MatDestroy(&copy));
    OK(VecDestroy(&b) || VecDestroy(&x) || VecDestroy(&residual));
}

/* Products that PETSc makes itself, with a matrix that it made itself. */
static void mv_within(void) {
    Mat copy = NULL, wrapper = NULL;
    Vec x = NULL, y = NULL;
    double expected[2][N] = {{0}};
    work_out(expected);
    OK(MatDuplicate(a, MAT_COPY_VALUES, &copy));
    OK(MatCreateTranspose(copy, &wrapper));
    OK(MatCreateVecs(a, &x, &y));
    fill(x);
    for (int round = 0; round < ROUNDS; round++) OK(MatMultTranspose(wrapper, x, y));
    check(y, expected[0], 0);
    OK(MatDestroy(&wrapper) || MatDestroy(&copy) || VecDestroy(&x) || VecDestroy(&y));
}

static void store(void) {
    OK(MatSetOption(a, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
    OK(MatStoreValues(a));
    set_values();
}

static void retrieve(void) {
    OK(MatRetrieveValues(a));
}

/* The first call lays the matrix out afresh, and each changes one value of the last. */
static void set_coo(bool first_call) {
    static PetscInt rows[NNZ], columns[NNZ];
    static PetscScalar values[NNZ];
    PetscInt first = 0, last = 0;
    OK(MatGetOwnershipRange(a, &first, &last));
    for (PetscInt k = 0; first_call && k < (last - first) * LENGTH; k++) {
        rows[k] = first + k / LENGTH;
        columns[k] = column_of(rows[k], k % LENGTH);
        values[k] = cos((double)k);
    }
    if (first_call)
        OK(MatSetPreallocationCOO(a, (PetscCount)(last - first) * LENGTH, rows, columns));
    values[1] += 1;
    values[LENGTH - 2] += 1;
    OK(MatSetValuesCOO(a, values, INSERT_VALUES));
}

static void coo(void) {
    set_coo(true);
}

static void coo_again(void) {
    set_coo(false);
}

static void product(void) {
    factor = a;
    OK(MatMatMult(factor, factor, MAT_INITIAL_MATRIX, 2, &a));
}

static void reuse_product(void) {
    add_to_row(factor, 0);
    OK(MatMatMult(factor, factor, MAT_REUSE_MATRIX, 2, &a));
    OK(MatDestroy(&factor));
}

static void churn(void) {
    for (int i = 0; i < 100; i++) {
        set_values();
        multiply(1, false);
    }
}

/* As block Jacobi does. The row sums are read without a product. */
static void mv_block(void) {
    Mat block = NULL;
    Vec x = NULL, y = NULL;
    PetscInt rows = 0, length = 0;
    const PetscScalar *sums = NULL, *values = NULL;
    OK(MatGetDiagonalBlock(a, &block));
    OK(MatGetLocalSize(block, &rows, NULL));
    OK(MatCreateVecs(block, &x, &y));
    OK(VecSet(x, 1));
    OK(MatMult(block, x, y));
    OK(VecGetArrayRead(y, &sums));
    for (PetscInt i = 0; i < rows; i++) {
        PetscScalar error = sums[i];
        OK(MatGetRow(block, i, &length, NULL, &values));
        for (PetscInt k = 0; k < length; k++) error -= values[k];
        require(PetscAbsScalar(error) < 1e-10, "a block's product");
        OK(MatRestoreRow(block, i, &length, NULL, &values));
    }
    OK(VecRestoreArrayRead(y, &sums));
    OK(VecDestroy(&x));
    OK(VecDestroy(&y));
}

/* On one rank only. PETSc does not promise this, but without its logging it works. */
static void mv_in_threads(void) {
    enum { THREADS = 3 };
    double expected[2][N] = {{0}};
    Vec x[THREADS], y[THREADS];
    work_out(expected);
    for (int t = 0; t < THREADS; t++) {
        OK(MatCreateVecs(a, &x[t], &y[t]));
        fill(x[t]);
    }
#pragma omp parallel for num_threads(THREADS)
    for (int t = 0; t < THREADS; t++)
        for (int round = 0; round < 2000; round++) OK(MatMult(a, x[t], y[t]));
    for (int t = 0; t < THREADS; t++) {
        check(y[t], expected[0], 0);
        OK(VecDestroy(&x[t]));
        OK(VecDestroy(&y[t]));
    }
}

static PetscErrorCode negate(Mat m, Vec x, Vec y) {
    (void)m;
    return VecAXPBY(y, -1, 0, x);
}

static void own_operation(void) {
    Vec x = NULL, y = NULL;
    PetscScalar sum = 0;
    OK(MatSetOperation(a, MATOP_MULT, (void (*)(void))negate));
    OK(MatCreateVecs(a, &x, &y));
    OK(VecSet(x, 1));
    OK(MatMult(a, x, y));
    OK(VecSum(y, &sum));
    require(PetscRealPart(sum) == -N, "the program's own product");
    OK(VecDestroy(&x));
    OK(VecDestroy(&y));
}

/* From now on MatMult is the transposed product. */
static void swap_operation(void) {
    void (*transposed)(void) = NULL;
    double expected[2][N] = {{0}};
    Vec x = NULL, y = NULL;
    work_out(expected);
    OK(MatGetOperation(a, MATOP_MULT_TRANSPOSE, &transposed));
    OK(MatSetOperation(a, MATOP_MULT, transposed));
    OK(MatCreateVecs(a, &x, &y));
    fill(x);
    for (int round = 0; round < ROUNDS; round++) {
        OK(MatMult(a, x, y));
        check(y, expected[1], 0);
    }
    OK(VecDestroy(&x) || VecDestroy(&y));
}

static void count_flops(void) {
    PetscLogDouble before = 0, after = 0;
    OK(PetscGetFlops(&before));
    multiply(1, false);
    OK(PetscGetFlops(&after));
    require(after - before == 2 * NNZ - N, "counting flops");
}

/* Ends a case. In a report, a matrix of one row and of a new width parts it from the next. */
static void mark(void) {
    static PetscInt marks;
    Vec x = NULL, y = NULL;
    OK(MatDestroy(&a) || MatCreateSeqAIJ(PETSC_COMM_SELF, 1, ++marks, 1, NULL, &a));
    assemble(a);
    OK(MatCreateVecs(a, &x, &y) || MatMult(a, x, y));
    OK(MatDestroy(&a) || VecDestroy(&x) || VecDestroy(&y));
}

static void finish_mpi(void) {
    MPI_Finalize();
}

#define STEP(name)                                                                                 \
    { #name, name }

static const struct {
    const char *name;
    void (*take)(void);
} steps[] = {
    STEP(mv),
    STEP(mv_block),
    STEP(mv_in_threads),
    STEP(mv_within),
    STEP(solve),
    STEP(create),
    STEP(create_with_arrays),
    STEP(create_with_split_arrays),
    STEP(first_window),
    STEP(second_window),
    STEP(keep_array),
    STEP(edit_kept),
    STEP(edit_all_kept),
    STEP(set_values),
    STEP(new_nonzeros),
    STEP(scale),
    STEP(shift),
    STEP(scale_rows),
    STEP(axpy),
    STEP(axpy_elsewhere),
    STEP(zero_rows),
    STEP(zero_rows_in_place),
    STEP(copy),
    STEP(duplicate),
    STEP(transpose),
    STEP(transpose_apart),
    STEP(become_subtype),
    STEP(restart),
    STEP(store),
    STEP(retrieve),
    STEP(coo),
    STEP(coo_again),
    STEP(product),
    STEP(reuse_product),
    STEP(churn),
    STEP(own_operation),
    STEP(swap_operation),
    STEP(count_flops),
    STEP(mark),
    {NULL, NULL},
};

/* MPI is started apart from PETSc, so that PETSc can be started again, or another copy of it. */
int main(int argc, char **argv) {
    int has_mpi = 0;
    OK(MPI_Initialized(&has_mpi));
    if (!has_mpi) OK(MPI_Init(&argc, &argv) || atexit(finish_mpi));
    OK(PetscInitializeNoArguments());
    for (int i = 1, s = 0; i < argc; i++) {
        for (s = 0; steps[s].name && strcmp(steps[s].name, argv[i]) != 0; s++) continue;
        require(steps[s].name != NULL, argv[i]);
        steps[s].take();
    }
    OK(MatDestroy(&a));
    return PetscFinalize();
}
