/* Most elements agree to nearly all of their digits, and pass at once. Only a row whose terms
 * cancel needs its rounding bound, which is (terms + 4) epsilon (|alpha| sum |a x| + |beta y|).
 *
 * Two right solutions of an ill-conditioned triangle may be far apart, so there the bound is on
 * T (plan - library), with sum |t| (|plan| + |library|) as the size. */
#include "shim/compare.h"

#include <float.h>
#include <stdlib.h>

/* For a block, the error is the worst column's, and each term has its largest column's size. */
struct row {
    double error, size;
    int64_t terms; /* 0 in a row that has passed */
};

struct comparison {
    const struct host_view *view;
    const struct error_bound *bound;
    const struct results *results;
    int64_t length; /* of y */
    double epsilon, tiniest;
    struct row *rows; /* length */
};

static inline double element(const struct comparison *c, struct dense d, int64_t row,
                             int64_t column) {
    return value_get(d.values, c->view->csr.value_type, row * d.row_step + column * d.column_step);
}

static double largest_in_row(const struct comparison *c, struct dense d, int64_t row) {
    double largest = 0;
    for (int64_t column = 0; column < c->results->columns; column++)
        largest = larger_error(largest, fabs(element(c, d, row, column)));
    return largest;
}

struct error_bound {
    void (*start_row)(const struct comparison *c, int64_t row, struct row *sums);
    /* Takes an entry of the matrix as it is applied, so after any transposing. */
    void (*add_entry)(const struct comparison *c, int64_t row, int64_t column, double value,
                      struct row *sums);
    double slack;           /* the factor on the bound */
    bool excuses_nonfinite; /* a row with an Inf or a NaN among its inputs passes */
    bool only_grows;        /* with each entry, so a row that passes on some passes on all */
};

static void start_product_row(const struct comparison *c, int64_t row, struct row *sums) {
    const struct results *r = c->results;
    if (r->beta != 0) sums->size = fabs(r->beta) * largest_in_row(c, r->before, row);
}

static void add_product_entry(const struct comparison *c, int64_t row, int64_t column, double value,
                              struct row *sums) {
    (void)row;
    sums->terms++;
    sums->size += fabs(c->results->alpha * value) * largest_in_row(c, c->results->x, column);
}

static void add_residual_term(const struct comparison *c, int64_t column, double value,
                              struct row *sums) {
    double plan = element(c, c->results->plan, column, 0),
           library = element(c, c->results->library, column, 0);
    sums->terms++;
    sums->error += value * (plan - library);
    sums->size += fabs(value) * (fabs(plan) + fabs(library));
}

static void start_residual_row(const struct comparison *c, int64_t row, struct row *sums) {
    if (isfinite(sums->error)) sums->error = 0;
    if (c->view->problem.form.unit_diagonal) add_residual_term(c, row, 1, sums);
}

static void add_residual_entry(const struct comparison *c, int64_t row, int64_t column,
                               double value, struct row *sums) {
    const struct problem *p = &c->view->problem;
    bool is_lower = (p->form.triangle == LARTUNE_TRIANGLE_LOWER) != p->transposed;
    if (column == row ? !p->form.unit_diagonal : (column < row) == is_lower)
        add_residual_term(c, column, value, sums);
}

static bool is_within_bound(const struct comparison *c, struct row sums) {
    if (!isfinite(sums.size)) return c->bound->excuses_nonfinite;
    return fabs(sums.error) <=
           c->bound->slack * (double)sums.terms * (c->epsilon * sums.size + c->tiniest);
}

/* Whether an entry that is stored at this place is also there in the matrix as it is applied. */
static bool is_applied_as_stored(const struct host_view *view, int64_t row, int64_t column) {
    if (column == row) return !view->symmetric.unit_diagonal;
    if (view->symmetric.triangle)
        return (column < row) == (view->symmetric.triangle == LARTUNE_TRIANGLE_LOWER);
    return view->stored.storage == STORAGE_UPPER_BLOCKS ? column > row : !view->problem.transposed;
}

/* Most doubtful rows pass on the entries that the library stores in that row, and then nothing is
 * assembled or walked. */
static bool passes_as_stored(const struct comparison *c, int64_t row, struct row sums) {
    const lartune_csr *a = &c->view->csr;
    if (c->view->device || row >= a->rows || (c->view->problem.transposed && !c->bound->only_grows))
        return false;
    int64_t size = view_block_size(c->view), block_row = row / size;
    int64_t end = index_get(a->offsets, a->offset_type, block_row + 1) - a->base;
    c->bound->start_row(c, row, &sums);
    for (int64_t k = index_get(a->offsets, a->offset_type, block_row) - a->base; k < end; k++)
        for (int64_t j = 0; j < size; j++) {
            int64_t column = (index_get(a->indices, a->index_type, k) - a->base) * size + j;
            double value = value_get(a->values, a->value_type, (k * size + j) * size + row % size);
            if (is_applied_as_stored(c->view, row, column))
                c->bound->add_entry(c, row, column, value, &sums);
        }
    return is_within_bound(c, sums);
}

/* Marks the rows that need the whole matrix, and returns whether there are any. */
static bool mark_doubtful_rows(const struct comparison *c, bool *all_zero) {
    bool any = false, zero = true;
    for (int64_t row = 0; row < c->length; row++) {
        struct row sums = {0};
        for (int64_t column = 0; column < c->results->columns; column++) {
            double plan = element(c, c->results->plan, row, column),
                   library = element(c, c->results->library, row, column),
                   error = fabs(plan - library);
            zero &= plan == 0 && library == 0;
            if (isfinite(library) ? error <= CLOSE_EPSILONS * c->epsilon * fabs(library)
                                  : !isfinite(plan))
                continue;
            sums = (struct row){larger_error(sums.error, error), .terms = 4};
        }
        if (!sums.terms || passes_as_stored(c, row, sums)) continue;
        c->rows[row] = sums;
        any = true;
    }
    *all_zero = zero;
    return any;
}

static void add_terms(const struct comparison *c, const lartune_csr *a) {
    bool transposed = c->view->problem.transposed;
    for (int64_t row = 0; row < c->length; row++)
        if (c->rows[row].terms) c->bound->start_row(c, row, &c->rows[row]);
    for (int64_t i = 0; i < a->rows; i++) {
        if (!transposed && !c->rows[i].terms) continue;
        int64_t end = index_get(a->offsets, a->offset_type, i + 1) - a->base;
        for (int64_t k = index_get(a->offsets, a->offset_type, i) - a->base; k < end; k++) {
            int64_t j = index_get(a->indices, a->index_type, k) - a->base;
            int64_t row = transposed ? j : i, column = transposed ? i : j;
            if (c->rows[row].terms)
                c->bound->add_entry(c, row, column, value_get(a->values, a->value_type, k),
                                    &c->rows[row]);
        }
    }
}

static enum verdict judge_doubtful_rows(const struct comparison *c) {
    lartune_csr whole;
    void *memory = NULL;
    enum verdict verdict =
        view_whole_matrix(c->view, true, &whole, &memory) ? VERDICT_UNPROVEN : VERDICT_AGREE;
    if (verdict == VERDICT_AGREE) add_terms(c, &whole);
    for (int64_t row = 0; verdict == VERDICT_AGREE && row < c->length; row++)
        if (c->rows[row].terms && !is_within_bound(c, c->rows[row])) verdict = VERDICT_DISAGREE;
    free(memory);
    return verdict;
}

static enum verdict compare(const struct host_view *view, const struct error_bound *bound,
                            const struct results *results) {
    bool is_double = view->csr.value_type == LARTUNE_F64, all_zero = true;
    struct comparison c = {.view = view,
                           .results = results,
                           .length = view->problem.transposed ? view->csr.cols : view->csr.rows,
                           .bound = bound,
                           .epsilon = is_double ? DBL_EPSILON : FLT_EPSILON,
                           .tiniest = is_double ? DBL_MIN : FLT_MIN};
    c.rows = calloc(c.length + 1, sizeof *c.rows); /* untouched pages cost nothing */
    if (!c.rows) return VERDICT_UNPROVEN;
    enum verdict verdict =
        mark_doubtful_rows(&c, &all_zero) ? judge_doubtful_rows(&c) : VERDICT_AGREE;
    free(c.rows);
    return all_zero ? VERDICT_UNPROVEN : verdict;
}

enum verdict compare_products(const struct host_view *view, const struct results *results) {
    static const struct error_bound bound = {start_product_row, add_product_entry, .slack = 4,
                                             .excuses_nonfinite = true, .only_grows = true};
    return compare(view, &bound, results);
}

/* A solver that rewrites equations or inverts diagonal blocks is less accurate than substitution.
 */
enum verdict compare_solutions(const struct host_view *view, const struct results *results) {
    static const struct error_bound bound = {start_residual_row, add_residual_entry, .slack = 256};
    return compare(view, &bound, results);
}
