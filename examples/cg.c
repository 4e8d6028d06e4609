/* Conjugate gradients on liblartune, with a Jacobi preconditioner.
 *
 * usage: cg MATRIX.petsc [MANIFEST [ITERATIONS]]
 *
 * Solves A x = b for a symmetric positive definite A. Exits 3 if A turns out not to be one. */
#include <math.h>
#include <omp.h>

#include <lartune.h>

#include "read_matrix.h"

enum { EXIT_NOT_DEFINITE = 3 };

static double *inverse_diagonal(const lartune_csr *a) {
    const int32_t *offsets = a->offsets, *indices = a->indices;
    double *inverse = allocate(a->rows, sizeof *inverse);
    for (int32_t i = 0; i < a->rows; i++) {
        for (int32_t k = offsets[i]; k < offsets[i + 1]; k++)
            if (indices[k] == i) inverse[i] = 1 / ((const double *)a->values)[k];
        require(inverse[i] > 0 && isfinite(inverse[i]), EXIT_NOT_DEFINITE,
                "the matrix is not positive definite");
    }
    return inverse;
}

static double dot(const double *a, const double *b, int64_t n) {
    double sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
    for (int64_t i = 0; i < n; i++) sum += a[i] * b[i];
    return sum;
}

static void solve(lartune_plan *plan, const double *jacobi, int64_t n, long most_iterations) {
    double *x = allocate(4 * n, sizeof *x), *r = x + n, *p = r + n, *ap = p + n;
    for (int64_t i = 0; i < n; i++) {
        r[i] = sin((double)i + 1); /* b, since x starts at 0 */
        p[i] = jacobi[i] * r[i];
    }
    double rz = dot(r, p, n), first_rr = dot(r, r, n), rr = first_rr;
    double start = omp_get_wtime(), in_products = 0;
    long iteration = 0;
    for (; iteration < most_iterations && rr > 1e-20 * first_rr; iteration++) {
        in_products -= omp_get_wtime();
        lartune_status status = lartune_spmv_f64(plan, 1, p, 0, ap);
        in_products += omp_get_wtime();
        require(status == LARTUNE_OK, EXIT_BAD_INPUT, lartune_last_error());
        double step = rz / dot(p, ap, n), next_rz = 0;
        require(step > 0, EXIT_NOT_DEFINITE, "the matrix is not positive definite");
        rr = 0;
#pragma omp parallel for simd reduction(+ : rr, next_rz)
        for (int64_t i = 0; i < n; i++) {
            x[i] += step * p[i];
            r[i] -= step * ap[i];
            rr += r[i] * r[i];
            next_rz += r[i] * jacobi[i] * r[i];
        }
        double keep = next_rz / rz;
#pragma omp parallel for simd
        for (int64_t i = 0; i < n; i++) p[i] = jacobi[i] * r[i] + keep * p[i];
        rz = next_rz;
    }
    printf("%ld iterations in %.3g s, %.3g s of it in products; residual %.3e\n", iteration,
           omp_get_wtime() - start, in_products, n ? sqrt(rr / first_rr) : 0);
    free(x);
}

int main(int argc, char **argv) {
    require(argc >= 2 && argc <= 4, EXIT_BAD_INPUT,
            "usage: cg MATRIX.petsc [MANIFEST [ITERATIONS]]");
    lartune_csr a = read_matrix(argv[1]);
    require(a.rows == a.cols, EXIT_NOT_DEFINITE, "the matrix is not square");

    lartune_options options = {.size = sizeof options, .manifest = argc > 2 ? argv[2] : NULL};
    lartune_plan *plan = NULL;
    lartune_status status = lartune_plan_create(&plan, &a, &options);
    require(status == LARTUNE_OK, EXIT_BAD_INPUT, lartune_last_error());
    double *jacobi = inverse_diagonal(&a);
    puts(lartune_plan_description(plan));

    /* The plan is a copy, so the matrix can go. */
    free_matrix(&a);
    solve(plan, jacobi, a.rows, argc > 3 ? strtol(argv[3], NULL, 10) : 200);
    free(jacobi);
    lartune_plan_destroy(plan);
    return 0;
}
