/* MatSolve on PETSc's own factors. With row and column orderings r and c, x[c] = U^-1 L^-1 b[r]. */
#include <stdlib.h>

#include "core/inline.h"
#include "shim/petsc/call.h"
#include "shim/petsc/petsc.h"

struct solve_call {
    struct petsc_call base; /* first, so that the hooks find the rest */
    const void *columns;    /* c, while the vectors are open */
};

/* A Cholesky factor has one ordering. */
static petsc_object column_order(const struct petsc_call *p) {
    return p->format == FORMAT_SBAIJ ? p->arrays.row_order : p->arrays.column_order;
}

/* Whether it is a permutation of the block rows. `seen` has a zero for each. */
static bool examine_order(const struct petsc_call *p, petsc_object order, int64_t rows, bool *seen,
                          bool *is_natural) {
    const void *indices = NULL;
    int64_t length = 0, i = 0;
    if (!petsc_is_index_set(p->host, order) ||
        PETSC_CALL(p->host, ISGetLocalSize, order, &length) || length != rows ||
        PETSC_CALL(p->host, ISGetIndices, order, &indices))
        return false;
    while (i < rows && index_get(indices, p->host->index_type, i) == i) i++;
    *is_natural &= i == rows;
    for (int64_t fixed = i; i < rows; i++) {
        int64_t index = index_get(indices, p->host->index_type, i);
        if (index < fixed || index >= rows || seen[index]) break;
        seen[index] = true;
    }
    return !PETSC_CALL(p->host, ISRestoreIndices, order, &indices) && i == rows;
}

/* Some factors in the natural ordering keep no index set. */
static void examine_orderings(const struct petsc_call *p, struct petsc_orderings *o) {
    int64_t rows = p->call.view.csr.rows / view_block_size(&p->call.view);
    double start = clock_seconds();
    bool *seen = calloc(2, rows), are_natural = true;
    o->are_sound = (!p->arrays.row_order && !column_order(p)) ||
                   (seen && examine_order(p, p->arrays.row_order, rows, seen, &are_natural) &&
                    examine_order(p, column_order(p), rows, seen + rows, &are_natural));
    o->are_natural = are_natural;
    o->key = petsc_survey_of(p)->key;
    free(seen);
    stats_count_overhead(&p->call.entry->stats, clock_seconds() - start);
}

ALWAYS_INLINE void move_blocks(void *to, const void *from, const void *order,
                               lartune_index_type index_type, int64_t rows, int64_t size,
                               lartune_value_type type, bool gathers) {
    for (int64_t row = 0; row < rows; row++) {
        int64_t other = index_get(order, index_type, row);
        for (int64_t i = 0; i < size; i++)
            value_set(to, type, (gathers ? row : other) * size + i,
                      value_get(from, type, (gathers ? other : row) * size + i));
    }
}

/* to = from[order] if it gathers, and otherwise to[order] = from. */
static void permute(const struct host_view *view, void *to, const void *from, const void *order,
                    bool gathers) {
    const lartune_csr *v = &view->csr;
    int64_t size = view_block_size(view);
    if (size == 1 && v->value_type == LARTUNE_F64)
        move_blocks(to, from, order, v->index_type, v->rows, 1, LARTUNE_F64, gathers);
    else
        move_blocks(to, from, order, v->index_type, v->rows / size, size, v->value_type, gathers);
}

static bool has_work(struct tracked *entry, size_t bytes) {
    struct petsc_orderings *o = &petsc_state_of(entry)->orderings;
    if (o->work_bytes >= bytes) return true;
    free(o->work);
    o->work = temporary_memory(bytes);
    if (!o->work) bytes = 0;
    stats_hold_bytes(&entry->stats, (int64_t)bytes - (int64_t)o->work_bytes);
    o->work_bytes = bytes;
    return o->work != NULL;
}

/* The plan solves in place. A check needs b kept, and x as PETSc has left it. */
static const char *open_permuted(struct call *call) {
    struct solve_call *solve = (struct solve_call *)call;
    struct petsc_call *p = &solve->base;
    size_t bytes = call->view.csr.rows * value_size(call->view.csr.value_type);
    const void *rows = NULL;
    const char *reason =
        has_work(call->entry, 2 * bytes) ? petsc_open_vectors(call) : "out of memory";
    if (reason) return reason;
    if (PETSC_CALL(p->host, ISGetIndices, p->arrays.row_order, &rows) ||
        PETSC_CALL(p->host, ISGetIndices, column_order(p), &solve->columns))
        return "PETSc does not give the factor's orderings";
    char *work = petsc_state_of(call->entry)->orderings.work;
    permute(&call->view, work, p->x_array, rows, true);
    p->status = PETSC_CALL(p->host, ISRestoreIndices, p->arrays.row_order, &rows);
    call->operands.x = call->operands.y = work;
    if (!call->cached->checks_left) return NULL;
    call->operands.y = work + bytes;
    permute(&call->view, call->operands.y, p->y_array, solve->columns, true);
    return NULL;
}

/* If the plan has refused, this spoils x, which PETSc's solve never reads. */
static void close_permuted(struct call *call) {
    struct solve_call *solve = (struct solve_call *)call;
    struct petsc_call *p = &solve->base;
    if (solve->columns) {
        permute(&call->view, p->y_array, call->operands.y, solve->columns, false);
        int status = PETSC_CALL(p->host, ISRestoreIndices, column_order(p), &solve->columns);
        if (!p->status) p->status = status;
    }
    solve->columns = NULL;
    petsc_close_vectors(call);
}

static const char *view_factor(struct petsc_call *p) {
    struct petsc_orderings *o = &petsc_state_of(p->call.entry)->orderings;
    const char *reason = p->x == p->y ? "b and x are one vector" : petsc_call_view(p);
    if (reason) return reason;
    p->call.view.problem = lu_problem(view_block_size(&p->call.view), true);
    if (o->key != petsc_survey_of(p)->key) examine_orderings(p, o);
    if (!o->are_sound) return "the factor's orderings are not permutations of its rows";
    if (!o->are_natural) {
        p->call.open_operands = open_permuted;
        p->call.close_operands = close_permuted;
    }
    return NULL;
}

static double solve_flops(const struct petsc_call *p) {
    double size = view_block_size(&p->call.view), rows = (double)p->call.view.csr.rows,
           nonzeros = (double)petsc_survey_of(p)->counted;
    return p->format == FORMAT_SBAIJ ? 4 * nonzeros - (1 + 2 * size) * rows
                                     : 2 * nonzeros - size * rows;
}

int petsc_solve(const struct stand_in *s, const struct petsc_arguments *arguments) {
    void *const *words = arguments->words;
    struct solve_call solve = {.columns = NULL};
    struct petsc_call *p = &solve.base;
    double flops = 0;
    if (petsc_call_start(p, s->host, OPERATION_LU, words[0], words[1], words[2])) {
        p->call.view.fallback_reason = view_factor(p);
        flops = solve_flops(p);
    }
    return petsc_call_finish(p, s, arguments, flops);
}

int petsc_solve_in_place(const struct stand_in *s, const struct petsc_arguments *arguments) {
    void *const *words = arguments->words;
    struct petsc_call p;
    if (petsc_call_start(&p, s->host, OPERATION_LU, words[0], words[1], words[2]))
        p.call.view.fallback_reason = "it is an incomplete factor that was made in place";
    return petsc_call_finish(&p, s, arguments, 0);
}
