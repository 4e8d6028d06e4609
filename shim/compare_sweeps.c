/* Sweeps pass rounding errors on from row to row, so an element is judged by its neighbourhood.
 * Most results agree there to nearly all of their digits, and pass at once.
 *
 * For the others, a rigorous bound would grow exponentially along the rows, and excuse anything. So
 * the sweeps are run again here, with an error as large as rounding's put in at each row, and what
 * those errors grow to is the tolerance. That is done with all of one sign, and with mixed signs.
 */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "shim/block_inverse.h"
#include "shim/compare.h"

enum { NEIGHBOURHOOD = 64, TRIALS = 2, SLACK = 256 };
/* Results that rightly differ by more than this share of their size show nothing. */
static const double SWAMPED = 1e-2;

struct noisy {
    double value, errors[TRIALS];
};

struct simulation {
    const struct problem *problem;
    lartune_csr a;
    double epsilon;
    struct noisy *x; /* rows */
    struct dense b;  /* a relaxation's; a solve is in place */
    int64_t *starts; /* blocks + 1: each one's first row */
    int64_t blocks;
    /* These are for one block. */
    double *diagonal, *inverse, *scratch; /* its size squared */
    struct noisy *sums;
    double *sizes, *roundings;
};

enum pass { PASS_LOWER, PASS_UPPER, PASS_RELAXATION };

static double element(const lartune_csr *a, struct dense d, int64_t row) {
    return value_get(d.values, a->value_type, row * d.row_step);
}

static int64_t offset_at(const lartune_csr *a, int64_t row) {
    return index_get(a->offsets, a->offset_type, row) - a->base;
}

static bool have_same_columns(const lartune_csr *a, int64_t row, int64_t other) {
    int64_t length = offset_at(a, row + 1) - offset_at(a, row);
    size_t size = index_size(a->index_type);
    return offset_at(a, other + 1) - offset_at(a, other) == length &&
           memcmp((const char *)a->indices + offset_at(a, row) * size,
                  (const char *)a->indices + offset_at(a, other) * size, length * size) == 0;
}

static void find_blocks(struct simulation *s) {
    for (int64_t row = 0; row < s->a.rows;) {
        int64_t first = s->starts[s->blocks++] = row++;
        while (row < s->a.rows && row - first < s->problem->block_size &&
               (!s->problem->by_inodes || have_same_columns(&s->a, first, row)))
            row++;
    }
    s->starts[s->blocks] = s->a.rows;
}

static void add_multiple(struct noisy *sum, double factor, const struct noisy *term) {
    sum->value += factor * term->value;
    for (int t = 0; t < TRIALS; t++) sum->errors[t] += factor * term->errors[t];
}

static void add_rounding(struct noisy *x, int64_t row, double error) {
    bool is_negative = ((uint64_t)(row * row + row) * 0x9e3779b97f4a7c15U) >> 63;
    x->errors[0] += error;
    x->errors[1] += is_negative ? -error : error;
}

/* Takes the terms off the diagonal block from the right-hand side, and copies that block. */
static void sum_rows(const struct simulation *s, enum pass pass, int64_t first, int64_t n) {
    memset(s->diagonal, 0, n * n * sizeof *s->diagonal);
    for (int64_t i = 0, row = first; i < n; i++, row++) {
        s->sums[i] = pass == PASS_RELAXATION ? (struct noisy){.value = element(&s->a, s->b, row)}
                                             : s->x[row];
        s->sizes[i] = fabs(s->sums[i].value);
        for (int64_t k = offset_at(&s->a, row), end = offset_at(&s->a, row + 1); k < end; k++) {
            int64_t column = index_get(s->a.indices, s->a.index_type, k) - s->a.base;
            double value = value_get(s->a.values, s->a.value_type, k);
            bool is_inside = column >= first && column < first + n;
            if (is_inside) s->diagonal[i * n + column - first] += value;
            if (pass != PASS_RELAXATION && (is_inside || (column < first) != (pass == PASS_LOWER)))
                continue;
            if (!is_inside) add_multiple(&s->sums[i], -value, &s->x[column]);
            s->sizes[i] += fabs(value * s->x[column].value);
        }
    }
}

/* to += |block| from. */
static void add_sizes(int64_t n, const double *block, const double *from, double *to) {
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++) to[i] += fabs(block[i * n + j]) * from[j];
}

/* A computed inverse P of D is wrong by about epsilon |P| |D| |P|. */
static bool solve_block(const struct simulation *s, int64_t first, int64_t n, double omega) {
    memcpy(s->scratch, s->diagonal, n * n * sizeof *s->scratch);
    if (!block_invert(n, s->scratch, s->inverse)) return false;
    const double *d = s->problem->inverted_pivots ? s->inverse : s->diagonal,
                 *p = s->problem->inverted_pivots ? s->diagonal : s->inverse;
    memset(s->roundings, 0, n * sizeof *s->roundings);
    add_sizes(n, p, s->sizes, s->roundings);
    add_sizes(n, d, s->roundings, s->sizes);
    add_sizes(n, p, s->sizes, s->roundings);
    for (int64_t i = 0; i < n; i++) {
        struct noisy next = {0};
        add_multiple(&next, 1 - omega, &s->x[first + i]);
        double rounding = fabs(next.value) + fabs(omega) * s->roundings[i];
        for (int64_t j = 0; j < n; j++) add_multiple(&next, omega * p[i * n + j], &s->sums[j]);
        add_rounding(&next, first + i, s->epsilon * rounding);
        s->x[first + i] = next;
    }
    return true;
}

static bool sweep(const struct simulation *s, enum pass pass, bool is_forward, double omega) {
    for (int64_t step = 0; step < s->blocks; step++) {
        int64_t block = is_forward ? step : s->blocks - 1 - step;
        int64_t first = s->starts[block], n = s->starts[block + 1] - first;
        sum_rows(s, pass, first, n);
        if (pass != PASS_LOWER && !solve_block(s, first, n, omega)) return false;
        for (int64_t i = 0; pass == PASS_LOWER && i < n; i++) {
            add_rounding(&s->sums[i], first + i, s->epsilon * s->sizes[i]);
            s->x[first + i] = s->sums[i];
        }
    }
    return true;
}

static bool simulate(struct simulation *s, const struct results *r) {
    bool is_solve = s->problem->operation == OPERATION_LU;
    find_blocks(s);
    for (int64_t row = 0; row < s->a.rows; row++)
        s->x[row].value = is_solve       ? r->alpha * element(&s->a, r->x, row)
                          : r->beta != 0 ? element(&s->a, r->before, row)
                                         : 0;
    if (is_solve) return sweep(s, PASS_LOWER, true, 1) && sweep(s, PASS_UPPER, false, 1);
    for (int i = 0; i < r->iterations; i++)
        if ((r->sweep != LARTUNE_SWEEP_BACKWARD && !sweep(s, PASS_RELAXATION, true, r->alpha)) ||
            (r->sweep != LARTUNE_SWEEP_FORWARD && !sweep(s, PASS_RELAXATION, false, r->alpha)))
            return false;
    return true;
}

/* The largest of each, over some rows. */
struct extremes {
    double error, size, noise;
};

static struct extremes neighbourhood_at(const struct simulation *s, const struct results *r,
                                        int64_t first) {
    struct extremes e = {0};
    for (int64_t row = first; row < first + NEIGHBOURHOOD && row < s->a.rows; row++) {
        double library = element(&s->a, r->library, row);
        e.error = larger_error(e.error, fabs(element(&s->a, r->plan, row) - library));
        e.size = larger_error(e.size, fabs(library));
        for (int t = 0; s->x && t < TRIALS; t++)
            e.noise = larger_error(e.noise, fabs(s->x[row].errors[t]));
    }
    return e;
}

/* Before the simulation there is no noise, and a disagreement is only a doubt. */
static enum verdict judge(const struct simulation *s, const struct results *r) {
    double tiniest = s->a.value_type == LARTUNE_F64 ? DBL_MIN : FLT_MIN;
    struct extremes all = {0};
    bool differs = false;
    for (int64_t first = 0; first < s->a.rows; first += NEIGHBOURHOOD) {
        struct extremes e = neighbourhood_at(s, r, first);
        if (!isfinite(e.size) || !isfinite(e.noise)) return VERDICT_UNPROVEN;
        differs |= !(e.error <= CLOSE_EPSILONS * (s->epsilon * e.size + tiniest) + SLACK * e.noise);
        all.error = larger_error(all.error, e.error);
        all.size = larger_error(all.size, e.size);
    }
    if (differs) return VERDICT_DISAGREE;
    return all.error < SWAMPED * all.size ? VERDICT_AGREE : VERDICT_UNPROVEN;
}

enum verdict compare_sweeps(const struct host_view *view, const struct results *results) {
    struct simulation s = {&view->problem, view->csr,
                           view->csr.value_type == LARTUNE_F64 ? DBL_EPSILON : FLT_EPSILON,
                           .b = results->x};
    enum verdict verdict = judge(&s, results);
    if (verdict != VERDICT_DISAGREE) return verdict;
    size_t n = view->problem.block_size, rows = view->csr.rows;
    void *matrix = NULL;
    s.x = calloc(rows + n, sizeof *s.x);
    s.starts = malloc((rows + 1) * sizeof *s.starts);
    s.diagonal = malloc((3 * n + 2) * n * sizeof *s.diagonal);
    verdict = VERDICT_UNPROVEN;
    if (s.x && s.starts && s.diagonal && !view_whole_matrix(view, true, &s.a, &matrix)) {
        s.sums = s.x + rows;
        s.inverse = s.diagonal + n * n;
        s.scratch = s.inverse + n * n;
        s.sizes = s.scratch + n * n;
        s.roundings = s.sizes + n;
        if (simulate(&s, results)) verdict = judge(&s, results);
    }
    free(matrix);
    free(s.x);
    free(s.starts);
    free(s.diagonal);
    return verdict;
}
