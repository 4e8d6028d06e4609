/* usage: race[_f32] MATRIX MANIFEST...
 * Checks a plain loop, oneMKL plain and optimized, and each manifest's first plan, and then times
 * them in turn, on the same operands. Prints a line for each: the seconds of a call, and of its
 * preparation. The plans are for one problem. A solve's matrix is a lower triangle. */
#include <mkl_spblas.h>
#include <omp.h>
#include <stdio.h>

#include "bench/mkl_loops.h"
#include "bench/peers.h"
#include "core/error.h"
#include "io/matrix_file.h"
#include "manifest/manifest.h"
#include "select/timing/reference.h"
#include "select/timing/timing.h"
#include "sptrsv/accuracy.h"

enum { PEER_LOOP, PEER_MKL, PEER_MKL_OPTIMIZED, PEERS };
enum { MOST_CONTENDERS = 16, EXPECTED_CALLS = 100000 };

static const sparse_operation_t as_stored = SPARSE_OPERATION_NON_TRANSPOSE;
static const struct matrix_descr general = {.type = SPARSE_MATRIX_TYPE_GENERAL};
static const struct matrix_descr lower = {SPARSE_MATRIX_TYPE_TRIANGULAR, SPARSE_FILL_MODE_LOWER,
                                          SPARSE_DIAG_NON_UNIT};

struct race {
    struct problem problem;
    struct csr a;
    lartune_csr view; /* with the 32-bit offsets that oneMKL takes */
    struct dense_block x, y;
    int columns, ldx, ldy;
    sparse_layout_t mkl_layout;
    struct reference reference;
    struct triangle triangle;
};

struct contender {
    const struct race *race;
    sparse_matrix_t handle; /* with neither of these, it is the plain loop */
    lartune_plan *plan;
    double seconds, preparation_seconds;
};

static bool call_once(const struct contender *c) {
    const struct race *r = c->race;
    real *x = r->x.values, *y = r->y.values;
    if (r->problem.operation == OPERATION_SPTRSV) {
        if (c->plan) return !LARTUNE(sptrsv)(c->plan, 1, x, y);
        if (c->handle) return !MKL(trsv)(as_stored, 1, c->handle, lower, x, y);
        return plain_solve(&r->view, x, y), true;
    }
    if (r->problem.operation == OPERATION_SPMV) {
        if (c->plan) return !LARTUNE(spmv)(c->plan, 1, x, 0, y);
        if (c->handle) return !MKL(mv)(as_stored, 1, c->handle, general, x, 0, y);
    }
    if (c->plan) return !LARTUNE(spmm)(c->plan, r->columns, 1, x, r->ldx, 0, y, r->ldy);
    if (c->handle)
        return !MKL(mm)(as_stored, 1, c->handle, general, r->mkl_layout, x, r->columns, r->ldx, 0,
                        y, r->ldy);
    return plain_spmm(&r->view, r->columns, r->x.layout, x, y), true;
}

static bool time_calls(const void *contender, int calls, double *seconds) {
    double start = omp_get_wtime();
    for (int call = 0; call < calls; call++)
        if (!call_once(contender)) return fail("a call failed");
    *seconds = omp_get_wtime() - start;
    return true;
}

static sparse_status_t hint(const struct race *r, sparse_matrix_t a) {
    if (r->problem.operation == OPERATION_SPMV)
        return mkl_sparse_set_mv_hint(a, as_stored, general, EXPECTED_CALLS);
    if (r->problem.operation == OPERATION_SPTRSV)
        return mkl_sparse_set_sv_hint(a, as_stored, lower, EXPECTED_CALLS);
    return mkl_sparse_set_mm_hint(a, as_stored, general, r->mkl_layout, r->columns, EXPECTED_CALLS);
}

static bool create_handle(const struct race *r, bool optimizes, sparse_matrix_t *handle) {
    int *offsets = (int *)r->view.offsets;
    if (MKL(create_csr)(handle, SPARSE_INDEX_BASE_ZERO, r->a.rows, r->a.cols, offsets, offsets + 1,
                        (int *)r->a.indices, (real *)r->a.values) ||
        (optimizes && (hint(r, *handle) || mkl_sparse_optimize(*handle))))
        return fail("oneMKL refused the matrix");
    return true;
}

static bool read_options(const char *path, lartune_options *options) {
    SCOPED_MANIFEST(manifest);
    *options = (lartune_options){.size = sizeof *options, .manifest = path, .require_tuned = 1};
    if (!manifest_read(path, &manifest)) return false;
    if (!manifest.plan_count) return fail("%s has no plan", path);
    options->values = manifest.plans->key.values;
    problem_set_options(&manifest.plans->key.problem, options);
    return true;
}

static bool set_up(const char *path, struct problem problem, struct pool *pool, struct race *r) {
    const struct csr *a = &r->a;
    if (!matrix_read(path, pool, &r->a) || !csr_set_type(&r->a, VALUE_TYPE, pool)) return false;
    if (a->nnz > INT32_MAX) return fail("too many nonzeros");
    bool by_rows = problem.layout == LARTUNE_ROW_MAJOR;
    r->problem = problem;
    r->columns = problem.columns ? problem.columns : 1;
    r->ldx = by_rows ? r->columns : a->cols;
    r->ldy = by_rows ? r->columns : a->rows;
    r->mkl_layout = by_rows ? SPARSE_LAYOUT_ROW_MAJOR : SPARSE_LAYOUT_COLUMN_MAJOR;
    size_t row = r->columns * sizeof(real);
    r->x = (struct dense_block){pool_take(pool, a->cols, row), a->cols, r->columns, problem.layout};
    r->y = (struct dense_block){pool_take(pool, a->rows, row), a->rows, r->columns, problem.layout};
    int *offsets = pool_take(pool, a->rows + 1L, sizeof *offsets);
    if (pool->failed || !reference_compute(a, pool, &r->reference)) return false;
    for (int64_t i = 0; i <= a->rows; i++) offsets[i] = (int)a->offsets[i];
    r->view = (lartune_csr){sizeof r->view,
                            a->rows,
                            a->cols,
                            .offsets = offsets,
                            .indices = a->indices,
                            .values = a->values,
                            .value_type = VALUE_TYPE};
    reference_fill_x(&r->reference, a, r->x, NULL);
    return problem.operation != OPERATION_SPTRSV ||
           (triangle_check(a, problem.form, false) &&
            triangle_take(a, problem.form, pool, &r->triangle));
}

static bool is_right(const struct contender *c) {
    const struct race *r = c->race;
    real *y = r->y.values;
    for (int64_t i = 0; i < r->y.rows * r->columns; i++) y[i] = 1e30F; /* no NaN: oneMKL reads it */
    if (!call_once(c)) return false;
    if (r->problem.operation != OPERATION_SPTRSV)
        return reference_matches_y(&r->reference, &r->a, r->y, NULL);
    struct backward_error error = backward_error(&r->triangle, r->x.values, y);
    /* oneMKL promises no bound, so it need only keep about half of the digits. */
    return !error.overflows &&
           error.worst <= (c->handle ? (REAL_BITS == 64 ? 1e8 : 4e3) : REWRITTEN_ERROR_BOUND);
}

static bool run(const char *matrix, char **manifests, int count, struct pool *pool) {
    static struct race race;
    static struct contender contenders[MOST_CONTENDERS];
    struct subject subjects[MOST_CONTENDERS];
    lartune_options options;
    if (!read_options(manifests[0], &options) ||
        !set_up(matrix, problem_of_options(&options), pool, &race))
        return false;
    for (int i = 0; i < count; i++) {
        struct contender *c = &contenders[i];
        c->race = &race;
        subjects[i] = (struct subject){time_calls, c, .seconds = &c->seconds};
        if (i >= PEERS && !read_options(manifests[i - PEERS], &options)) return false;
        double start = omp_get_wtime();
        if (i >= PEERS ? lartune_plan_create(&c->plan, &race.view, &options) != LARTUNE_OK
                       : i != PEER_LOOP && !create_handle(&race, i != PEER_MKL, &c->handle))
            return false;
        c->preparation_seconds = omp_get_wtime() - start;
        if (!is_right(c)) return fail("contender %d's result is wrong", i);
    }
    require_mkl_vector_loops();
    if (!time_subjects(&wall_clock, subjects, count, NULL)) return false;
    for (int i = 0; i < count; i++)
        printf("%g %g\n", contenders[i].seconds, contenders[i].preparation_seconds);
    return true;
}

int main(int argc, char **argv) {
    SCOPED_POOL(pool);
    if (argc < 3 || argc - 2 + PEERS > MOST_CONTENDERS)
        return fputs("usage: race MATRIX MANIFEST...\n", stderr), 2;
    if (run(argv[1], argv + 2, argc - 2 + PEERS, &pool)) return 0;
    return fprintf(stderr, "race: %s\n", error_message()), 1;
}
