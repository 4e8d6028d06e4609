/* An ordinary oneMKL program, which the shim's tests script.
 *
 * usage: mkl_host BASE STEP...
 *
 * Each product is compared with one computed from the current entries. Exits 1 if any differs. */
#include <math.h>
#include <mkl_spblas.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 3000, LENGTH = 6, NNZ = N * LENGTH, K = 11 };

/* The Fortran names, which take everything by reference. */
int MKL_SPARSE_DESTROY(sparse_matrix_t *handle);
int MKL_SPARSE_D_UPDATE_VALUES(sparse_matrix_t *handle, MKL_INT *count, MKL_INT *rows,
                               MKL_INT *cols, double *values);

static const struct matrix_descr general = {.type = SPARSE_MATRIX_TYPE_GENERAL};
static const struct matrix_descr lower = {SPARSE_MATRIX_TYPE_TRIANGULAR, SPARSE_FILL_MODE_LOWER,
                                          SPARSE_DIAG_NON_UNIT};
static const struct matrix_descr symmetric = {SPARSE_MATRIX_TYPE_SYMMETRIC, SPARSE_FILL_MODE_LOWER,
                                              SPARSE_DIAG_NON_UNIT};
static const struct matrix_descr unit_upper = {SPARSE_MATRIX_TYPE_SYMMETRIC, SPARSE_FILL_MODE_UPPER,
                                               SPARSE_DIAG_UNIT};
static MKL_INT base, offsets[N + 1], ends[N], indices[NNZ];
static double values[NNZ];
static sparse_matrix_t handle;

static void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "mkl_host: %s failed\n", what);
    exit(1);
}

/* Columns are unsorted, and some repeat. */
static void fill(int stride) {
    for (int i = 0; i <= N; i++) offsets[i] = (MKL_INT)i * LENGTH + base;
    memcpy(ends, offsets + 1, sizeof ends);
    for (int k = 0; k < NNZ; k++) {
        indices[k] = (k / LENGTH + k % LENGTH % 5 * stride * (k % 7 + 1)) % N + base;
        values[k] = sin(k);
    }
}

static void print_matrix(void) {
    printf("%%%%MatrixMarket matrix coordinate real general\n%d %d %d\n", N, N, NNZ);
    for (int k = 0; k < NNZ; k++)
        printf("%d %d %.17g\n", k / LENGTH + 1, (int)(indices[k] - base + 1), values[k]);
}

/* The steps "rows" and "columns" make later hints and products SpMM's, until "vectors". */
static sparse_layout_t layout;

/* Column c of X and Y is c + 1 times the vector. Leaves y as the last, over that factor. */
static bool multiply_block(sparse_operation_t operation, struct matrix_descr descriptor,
                           double alpha, const double *x, double beta, double *y) {
    static double in[(N + 2) * (K + 2)], out[(N + 1) * (K + 1)];
    bool by_rows = layout == SPARSE_LAYOUT_ROW_MAJOR;
    int ldx = (by_rows ? K : N) + 2, ldy = ldx - 1;
    for (int i = 0; i < N * K; i++) {
        int row = i / K, c = i % K;
        in[by_rows ? row * ldx + c : c * ldx + row] = (c + 1) * x[row];
        out[by_rows ? row * ldy + c : c * ldy + row] = (c + 1) * y[row];
    }
    bool right =
        !mkl_sparse_d_mm(operation, alpha, handle, descriptor, layout, in, K, ldx, beta, out, ldy);
    for (int i = 0; i < N * K; i++) {
        int row = i / K, c = i % K;
        double value = out[by_rows ? row * ldy + c : c * ldy + row] / (c + 1);
        right = right && (c == 0 || fabs(value - y[row]) < 1e-11);
        y[row] = value;
    }
    return right;
}

static bool hint(sparse_operation_t operation, struct matrix_descr descriptor) {
    return !(layout ? mkl_sparse_set_mm_hint(handle, operation, descriptor, layout, K, 1000)
                    : mkl_sparse_set_mv_hint(handle, operation, descriptor, 1000));
}

static bool product_is_right(sparse_operation_t operation, struct matrix_descr descriptor,
                             double alpha, double beta) {
    double x[N], y[N], expected[N];
    bool is_whole = descriptor.type == SPARSE_MATRIX_TYPE_GENERAL;
    bool is_unit = !is_whole && descriptor.diag == SPARSE_DIAG_UNIT;
    for (int i = 0; i < N; i++) {
        x[i] = cos(i);
        y[i] = beta == 0 ? NAN : (double)i / N;
        expected[i] = beta * i / N + (is_unit ? alpha * x[i] : 0);
    }
    for (int k = 0; k < NNZ; k++) {
        MKL_INT row = k / LENGTH, col = indices[k] - base;
        if (!is_whole &&
            (row == col ? is_unit : (col < row) != (descriptor.mode == SPARSE_FILL_MODE_LOWER)))
            continue;
        bool plain = operation == SPARSE_OPERATION_NON_TRANSPOSE;
        expected[plain ? row : col] += alpha * values[k] * x[plain ? col : row];
        if (descriptor.type == SPARSE_MATRIX_TYPE_SYMMETRIC && row != col)
            expected[col] += alpha * values[k] * x[row];
    }
    bool right = layout ? multiply_block(operation, descriptor, alpha, x, beta, y)
                        : mkl_sparse_d_mv(operation, alpha, handle, descriptor, x, beta, y) == 0;
    for (int i = 0; i < N; i++) right = right && fabs(y[i] - expected[i]) < 1e-11;
    return right;
}

static bool both_are_right(sparse_operation_t operation, struct matrix_descr descriptor) {
    return product_is_right(operation, descriptor, 1, 0) &&
           product_is_right(operation, descriptor, -2.5, 0.5);
}

/* Gives every row one diagonal entry, which dominates it. */
static void dominate(void) {
    for (int k = 0; k < NNZ; k++) {
        if (k % LENGTH == LENGTH - 1) indices[k] = (k / LENGTH + N - 1) % N + base;
        values[k] = k % LENGTH ? values[k] / 8 : 2 + k % 5;
    }
}

/* Solves apart and in place, and multiplies each solution back. */
static bool solve_is_right(sparse_operation_t operation, struct matrix_descr descriptor) {
    bool right = true, is_unit = descriptor.diag == SPARSE_DIAG_UNIT;
    for (int in_place = 0; in_place < 2; in_place++) {
        double b[N], x[N], back[N];
        for (int i = 0; i < N; i++) b[i] = x[i] = cos(i);
        right = right && !mkl_sparse_d_trsv(operation, -2, handle, descriptor, in_place ? x : b, x);
        for (int i = 0; i < N; i++) back[i] = is_unit ? x[i] : 0;
        for (int k = 0; k < NNZ; k++) {
            MKL_INT row = k / LENGTH, col = indices[k] - base;
            bool plain = operation == SPARSE_OPERATION_NON_TRANSPOSE;
            if (row == col ? !is_unit : (col < row) == (descriptor.mode == SPARSE_FILL_MODE_LOWER))
                back[plain ? row : col] += values[k] * x[plain ? col : row];
        }
        for (int i = 0; i < N; i++) right = right && fabs(back[i] + 2 * b[i]) < 1e-11;
    }
    return right;
}

/* "sv" or "hint-sv", with any of "-upper", "-unit" and "-transposed". */
static bool take_solve_step(const char *step) {
    sparse_operation_t operation =
        strstr(step, "transposed") ? SPARSE_OPERATION_TRANSPOSE : SPARSE_OPERATION_NON_TRANSPOSE;
    struct matrix_descr descriptor = lower;
    if (strstr(step, "upper")) descriptor.mode = SPARSE_FILL_MODE_UPPER;
    if (strstr(step, "unit")) descriptor.diag = SPARSE_DIAG_UNIT;
    return *step == 'h' ? !mkl_sparse_set_sv_hint(handle, operation, descriptor, 1000)
                        : solve_is_right(operation, descriptor);
}

static bool right_in_threads(void) {
    bool right = true;
#pragma omp parallel num_threads(3) reduction(&& : right)
    right = both_are_right(SPARSE_OPERATION_NON_TRANSPOSE, general);
    return right;
}

static bool right_in_child(void) {
    int status = 1;
    pid_t child = fork();
    if (child == 0) {
        alarm(60); /* a hang fails the test */
        _exit(!both_are_right(SPARSE_OPERATION_NON_TRANSPOSE, general));
    }
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static bool create(MKL_INT *row_ends) {
    return !mkl_sparse_d_create_csr(&handle, (sparse_index_base_t)base, N, N, offsets, row_ends,
                                    indices, values);
}

static bool export_arrays(void) {
    sparse_index_base_t indexing = SPARSE_INDEX_BASE_ZERO;
    MKL_INT rows = 0, cols = 0, *starts = NULL, *row_ends = NULL, *columns = NULL;
    double *exported = NULL;
    return !mkl_sparse_d_export_csr(handle, &indexing, &rows, &cols, &starts, &row_ends, &columns,
                                    &exported) &&
           exported[1] == values[1];
}

static bool multiply(const char *step) {
    const sparse_operation_t plain = SPARSE_OPERATION_NON_TRANSPOSE;
    const sparse_operation_t transposed = SPARSE_OPERATION_TRANSPOSE;
    if (!strcmp(step, "mv")) return both_are_right(plain, general);
    if (!strcmp(step, "mv-transposed")) return both_are_right(transposed, general);
    if (!strcmp(step, "mv-lower")) return both_are_right(plain, lower);
    if (!strcmp(step, "mv-in-threads")) return right_in_threads();
    if (!strcmp(step, "mv-in-child")) return right_in_child();
    if (!strcmp(step, "mv-symmetric"))
        return both_are_right(plain, symmetric) && both_are_right(plain, unit_upper);
    bool right = !strcmp(step, "mv-on-new-handles");
    for (int i = 0; right && i < 6; i++)
        right = create(offsets + 1) && product_is_right(plain, general, 1, 0) &&
                !mkl_sparse_destroy(handle);
    return right;
}

static bool take_step(const char *step) {
    const sparse_operation_t plain = SPARSE_OPERATION_NON_TRANSPOSE;
    const sparse_operation_t transposed = SPARSE_OPERATION_TRANSPOSE;
    if (!strcmp(step, "create")) return create(offsets + 1);
    if (!strcmp(step, "create-4-array")) return create(ends);
    if (!strcmp(step, "hint")) return hint(plain, general);
    if (!strcmp(step, "hint-transposed")) return hint(transposed, general);
    if (!strcmp(step, "hint-symmetric")) return hint(plain, symmetric) && hint(plain, unit_upper);
    if (!strcmp(step, "memory-none"))
        return !mkl_sparse_set_memory_hint(handle, SPARSE_MEMORY_NONE);
    if (!strcmp(step, "optimize")) return !mkl_sparse_optimize(handle);
    if (!strcmp(step, "update")) return !mkl_sparse_d_update_values(handle, 0, NULL, NULL, values);
    if (!strcmp(step, "update-elsewhere")) {
        static double elsewhere[NNZ];
        return !mkl_sparse_d_update_values(handle, 0, NULL, NULL,
                                           memcpy(elsewhere, values, sizeof values));
    }
    if (!strcmp(step, "fortran-update"))
        return !MKL_SPARSE_D_UPDATE_VALUES(&handle, &(MKL_INT){0}, NULL, NULL, values);
    if (!strcmp(step, "set-same-value"))
        return !mkl_sparse_d_set_value(handle, base, indices[1], values[1]);
    if (!strcmp(step, "order")) return !mkl_sparse_order(handle);
    if (!strcmp(step, "export")) return export_arrays();
    if (!strcmp(step, "destroy")) return !mkl_sparse_destroy(handle);
    if (!strcmp(step, "fortran-destroy")) return !MKL_SPARSE_DESTROY(&handle);
    if (!strncmp(step, "mv", 2)) return multiply(step);
    if (strstr(step, "sv")) return take_solve_step(step);
    if (!strcmp(step, "dominate"))
        dominate();
    else if (!strcmp(step, "print"))
        print_matrix();
    else if (!strcmp(step, "rows") || !strcmp(step, "columns"))
        layout = *step == 'r' ? SPARSE_LAYOUT_ROW_MAJOR : SPARSE_LAYOUT_COLUMN_MAJOR;
    else if (!strcmp(step, "vectors"))
        layout = 0;
    else if (!strcmp(step, "edit"))
        values[NNZ / 3] += 1;
    else if (!strcmp(step, "edit-first"))
        values[0] += 1;
    else if (!strcmp(step, "edit-structure"))
        indices[NNZ - 1] = base;
    else if (!strcmp(step, "other-matrix"))
        fill(13);
    else
        return false;
    return true;
}

int main(int argc, char **argv) {
    require(argc > 1, "reading BASE");
    base = argv[1][0] == '1';
    fill(11);
    for (int i = 2; i < argc; i++) require(take_step(argv[i]), argv[i]);
    return 0;
}
