/* BiCGSTAB on liblartune, with an ILU(0) preconditioner.
 *
 * usage: ilu MATRIX.petsc [MANIFEST [ITERATIONS]]
 *
 * The factors L and U have A's pattern, so one manifest serves the product and both solves:
 *
 *     lartune tune a.petsc
 *     lartune tune a.petsc --op sptrsv --triangle lower --diagonal unit
 *     lartune tune a.petsc --op sptrsv --triangle upper */
#include <math.h>
#include <omp.h>
#include <string.h>

#include <lartune.h>

#include "read_matrix.h"

static void check(lartune_status status) {
    require(status == LARTUNE_OK, EXIT_BAD_INPUT, lartune_last_error());
}

/* In place, on sorted rows. A pivot that is zero or missing is left for lartune to name. */
static void factorise(const lartune_csr *a) {
    const int32_t *offsets = a->offsets, *indices = a->indices;
    double *values = (double *)a->values, *pivots = allocate(a->rows, sizeof *pivots);
    int32_t *places = allocate(a->rows, sizeof *places); /* of each column, when last seen */
    memset(places, -1, a->rows * sizeof *places);
    for (int32_t i = 0; i < a->rows; i++) {
        for (int32_t k = offsets[i]; k < offsets[i + 1]; k++) places[indices[k]] = k;
        for (int32_t k = offsets[i]; k < offsets[i + 1] && indices[k] < i; k++) {
            int32_t j = indices[k];
            values[k] /= pivots[j];
            for (int32_t u = offsets[j + 1] - 1; u >= offsets[j] && indices[u] > j; u--)
                if (places[indices[u]] >= offsets[i])
                    values[places[indices[u]]] -= values[k] * values[u];
        }
        pivots[i] = places[i] >= offsets[i] ? values[places[i]] : 0;
    }
    free(places);
    free(pivots);
}

struct operators {
    lartune_plan *a, *l, *u;
    double in_solves;
};

/* z = (L U)^-1 v, and az = A z. */
static void apply(struct operators *o, const double *v, double *z, double *az) {
    o->in_solves -= omp_get_wtime();
    check(lartune_sptrsv_f64(o->l, 1, v, z));
    check(lartune_sptrsv_f64(o->u, 1, z, z));
    o->in_solves += omp_get_wtime();
    check(lartune_spmv_f64(o->a, 1, z, 0, az));
}

static double dot(const double *a, const double *b, int64_t n) {
    double sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
    for (int64_t i = 0; i < n; i++) sum += a[i] * b[i];
    return sum;
}

/* y = alpha x + beta y */
static void add(double alpha, const double *x, double beta, double *y, int64_t n) {
#pragma omp parallel for simd
    for (int64_t i = 0; i < n; i++) y[i] = alpha * x[i] + beta * y[i];
}

static void solve(struct operators *o, int64_t n, long most_iterations) {
    double *x = allocate(7 * n, sizeof *x), *b = x + n, *r = b + n, *p = r + n, *z = p + n;
    double *v = z + n, *t = v + n;
    for (int64_t i = 0; i < n; i++) b[i] = r[i] = p[i] = sin((double)i + 1);
    double bb = dot(b, b, n), rho = bb, start = omp_get_wtime();
    long iteration = 0;
    for (; iteration < most_iterations && dot(r, r, n) > 1e-20 * bb; iteration++) {
        apply(o, p, z, v);
        double alpha = rho / dot(b, v, n);
        add(alpha, z, 1, x, n);
        add(-alpha, v, 1, r, n);
        apply(o, r, z, t);
        double tt = dot(t, t, n), omega = tt > 0 ? dot(t, r, n) / tt : 0;
        add(omega, z, 1, x, n);
        add(-omega, t, 1, r, n);
        double next_rho = dot(b, r, n);
        add(-omega, v, 1, p, n);
        add(1, r, next_rho / rho * alpha / omega, p, n);
        rho = next_rho;
    }
    double seconds = omp_get_wtime() - start;
    check(lartune_spmv_f64(o->a, -1, x, 1, b));
    printf("%ld iterations in %.3g s, %.3g s of it in solves; residual %.3e\n", iteration, seconds,
           o->in_solves, n ? sqrt(dot(b, b, n) / bb) : 0);
    free(x);
}

static lartune_plan *plan_for(const lartune_csr *a, const char *manifest,
                              lartune_triangle triangle) {
    lartune_options options = {.size = sizeof options,
                               .manifest = manifest,
                               .triangle = triangle,
                               .unit_diagonal = triangle == LARTUNE_TRIANGLE_LOWER};
    lartune_plan *plan = NULL;
    check(lartune_plan_create(&plan, a, &options));
    puts(lartune_plan_description(plan));
    return plan;
}

int main(int argc, char **argv) {
    require(argc >= 2 && argc <= 4, EXIT_BAD_INPUT,
            "usage: ilu MATRIX.petsc [MANIFEST [ITERATIONS]]");
    const char *manifest = argc > 2 ? argv[2] : NULL;
    lartune_csr a = read_matrix(argv[1]);
    require(a.rows == a.cols, EXIT_BAD_INPUT, "the matrix is not square");

    /* The plans are copies, so the factors can take A's place. */
    struct operators o = {.a = plan_for(&a, manifest, LARTUNE_TRIANGLE_NONE)};
    factorise(&a);
    o.u = plan_for(&a, manifest, LARTUNE_TRIANGLE_UPPER);
    o.l = plan_for(&a, manifest, LARTUNE_TRIANGLE_LOWER);
    free_matrix(&a);
    solve(&o, a.rows, argc > 3 ? strtol(argv[3], NULL, 10) : 200);
    lartune_plan_destroy(o.a);
    lartune_plan_destroy(o.l);
    lartune_plan_destroy(o.u);
    return 0;
}
