/* Runs oneMKL's symgs in each form, with each kind of hint and edit, and prints a sum of each
 * result, for a run without the shim to judge.
 *
 * usage: mkl_sweeps CASE...
 *
 * A case is seven digits, for the fields of struct form. Each has a handle of its own. */
#include <math.h>
#include <mkl_spblas.h>
#include <stdio.h>
#include <string.h>

enum { N = 300, REACH = 9, LENGTH = 3, CALLS = 24, EDITED_ROW = 101 };

struct form {
    int type, mode, is_unit, is_transposed; /* the first two count from GENERAL and LOWER */
    enum { UNOPTIMIZED, SWEEP_HINT, PRODUCT_HINT } hint;
    enum { SYMMETRIC, ASYMMETRIC, ZERO_PIVOT } values;
    enum { ZERO_AND_ONE, HALF } alphas;
};

static MKL_INT offsets[N + 1], indices[N * LENGTH];
static double values[N * LENGTH];

static void fill(const struct form *form, MKL_INT base) {
    offsets[0] = base;
    for (int i = 0, k = 0; i < N; offsets[++i] = k + base)
        for (int j = i - REACH; j <= i + REACH; j += REACH) {
            if (j < 0 || j >= N) continue;
            indices[k] = j + base;
            values[k] = sin(i + j) + (i == j ? 4 : form->values == ASYMMETRIC && i < j ? 0.5 : 0);
            values[k++] *= form->values != ZERO_PIVOT || i != EDITED_ROW || j != i;
        }
}

static void sweep(const struct form *form, sparse_matrix_t a, sparse_operation_t operation,
                  struct matrix_descr descriptor) {
    for (int call = 0; call < CALLS; call++) {
        double b[N], x[N], sum = 0, alpha = form->alphas == HALF ? 0.5 : call % 2;
        for (int i = 0; i < N; i++) b[i] = (i + call) % 7 - 2, x[i] = i % 5;
        int status = mkl_sparse_d_symgs(operation, a, descriptor, alpha, b, x);
        for (int i = 0; i < N; i++) sum += x[i] * (1 + i % 11);
        printf("%d %.17g\n", status, sum);
    }
}

/* Unannounced; then announced for a diagonal entry, for a pair, and for one of a pair. */
static void edit(sparse_matrix_t a, MKL_INT base, int step) {
    double *row = values + offsets[EDITED_ROW] - base;
    MKL_INT i = EDITED_ROW + base;
    if (step == 0) row[1] *= 2;
    if (step == 1) mkl_sparse_d_update_values(a, 0, NULL, NULL, values);
    if (step == 2) mkl_sparse_d_set_value(a, i + 1, i + 1, 7);
    if (step == 3) mkl_sparse_d_set_value(a, i, i - REACH, 0.25);
    if (step == 3) mkl_sparse_d_set_value(a, i - REACH, i, 0.25);
    if (step == 4) mkl_sparse_d_set_value(a, i, i - REACH, 0.75);
}

static int run_case(const struct form *form, MKL_INT base) {
    struct matrix_descr descriptor = {SPARSE_MATRIX_TYPE_GENERAL + form->type,
                                      SPARSE_FILL_MODE_LOWER + form->mode,
                                      SPARSE_DIAG_NON_UNIT + form->is_unit};
    sparse_operation_t operation = SPARSE_OPERATION_NON_TRANSPOSE + form->is_transposed;
    struct matrix_descr general = {.type = SPARSE_MATRIX_TYPE_GENERAL};
    sparse_matrix_t a = NULL;
    fill(form, base);
    if (mkl_sparse_d_create_csr(&a, base, N, N, offsets, offsets + 1, indices, values) ||
        (form->hint == SWEEP_HINT && mkl_sparse_set_symgs_hint(a, operation, descriptor, 1000)) ||
        (form->hint == PRODUCT_HINT && mkl_sparse_set_mv_hint(a, operation, general, 1000)) ||
        (form->hint != UNOPTIMIZED && mkl_sparse_optimize(a)))
        return 1;
    for (int step = 0; step <= 5; step++) {
        sweep(form, a, operation, descriptor);
        edit(a, base, step);
    }
    return mkl_sparse_destroy(a);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        const char *d = argv[i];
        if (strlen(d) != 7) return 2;
        struct form form = {d[0] - '0', d[1] - '0', d[2] - '0', d[3] - '0',
                            d[4] - '0', d[5] - '0', d[6] - '0'};
        if (run_case(&form, i % 2)) return 1;
    }
    return 0;
}
