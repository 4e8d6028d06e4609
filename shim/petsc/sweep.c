/* MatSOR on a sequential matrix, which also makes the local sweeps of a parallel one.
 *
 * PETSc inverts the diagonal at the first sweep after a change, and reports zero pivots then. It
 * does not notice every change. So that sweep is always its own, and it keeps a matrix whose
 * inverses are old, where its result is not the one that a plan would give. */
#include <limits.h>

#include "shim/petsc/call.h"
#include "shim/petsc/petsc.h"

struct sweep_call {
    struct petsc_call base; /* first, so that its hook finds the rest */
    double omega, shift;
    int flags;
    int64_t outer_iterations, local_iterations;
};

/* A plan is checked on its first call of each kind, since PETSc has other code for each. */
static const char *open_for_sweep(struct call *call) {
    const struct sweep_call *sweep = (struct sweep_call *)call;
    const struct operands *o = &call->operands;
    uint32_t *checked = &petsc_state_of(call->entry)->sweep.checked_forms;
    int counts = sweep->local_iterations > 1 ? 2 : sweep->outer_iterations > 1;
    uint32_t form = 1U << (((int)o->sweep * 2 + (o->beta != 0)) * 3 + counts);
    if (!(*checked & form) && !call->cached->checks_left) call->cached->checks_left = 1;
    *checked |= form;
    return petsc_open_vectors(call);
}

/* Assembly always renews the inverses. For SeqAIJ so does nearly all that moves its counter, and a
 * check makes sure. Returns the fallback reason, or NULL. */
static const char *follow_inverses(const struct sweep_call *sweep) {
    const struct petsc_call *p = &sweep->base;
    struct petsc_state *state = petsc_state_of(p->call.entry);
    struct petsc_sweep *last = &state->sweep;
    struct petsc_matrix_info info = {0};
    bool is_quietly_edited = state->quiet_edits != last->quiet_edits,
         is_changed =
             !last->has_run || is_quietly_edited || p->call.view.values_stamp != last->state,
         is_first = is_changed || sweep->omega != last->omega || sweep->shift != last->shift;
    if (is_changed) {
        bool is_assembled = !PETSC_CALL(p->host, MatGetInfo, p->matrix, MAT_LOCAL, &info) &&
                            (!last->has_run || (int64_t)info.assemblies != last->assemblies);
        last->has_old_diagonal = !is_assembled && (last->has_old_diagonal || is_quietly_edited ||
                                                   p->format != FORMAT_AIJ);
        if (!is_assembled) last->checked_forms = 0;
        last->assemblies = (int64_t)info.assemblies;
    }
    last->has_run = true;
    last->state = p->call.view.values_stamp;
    last->quiet_edits = state->quiet_edits;
    last->omega = sweep->omega;
    last->shift = sweep->shift;
    if (last->has_old_diagonal)
        return "PETSc may keep the inverse diagonal from before a change, until the next assembly";
    return is_first ? "PETSc inverts the diagonal at the first sweep after a change" : NULL;
}

/* With inodes and omega = 1, PETSc solves a block for each inode, and ignores the local count. */
static const char *choose_blocks(struct sweep_call *sweep) {
    struct petsc_call *p = &sweep->base;
    struct host_view *view = &p->call.view;
    int64_t count = 0, limit = 0;
    const void *sizes = NULL;
    bool by_inodes = false;
    if (p->format == FORMAT_BAIJ && sweep->omega != 1) return "PETSc has no omega for BAIJ";
    if (p->format == FORMAT_BAIJ && view_block_size(view) == 1 && sweep->flags & SOR_BACKWARD &&
        sweep->flags & SOR_ZERO_INITIAL_GUESS)
        return "PETSc's first backward sweep on BAIJ blocks of 1 takes the next row's diagonal";
    if (p->format == FORMAT_SBAIJ && view_block_size(view) > 1)
        return "PETSc has no sweeps for SBAIJ's blocks";
    if (p->format == FORMAT_AIJ && sweep->omega == 1 &&
        (PETSC_CALL(p->host, MatInodeGetInodeSizes, p->matrix, &count, &sizes, &limit) ||
         (count > 0 && sizes && !petsc_inode_option(p->host, p->matrix, &by_inodes))))
        return "PETSc does not say whether it uses inodes";
    int64_t *first_inodes = &petsc_state_of(p->call.entry)->sweep.first_inodes;
    if (by_inodes && !*first_inodes) *first_inodes = count;
    if (by_inodes && *first_inodes != count)
        return "the inodes have changed, and PETSc keeps its old room for their blocks";
    view->problem = relax_problem(by_inodes ? (int)limit : view_block_size(view), by_inodes);
    int64_t local = by_inodes ? 1 : sweep->local_iterations;
    if (sweep->outer_iterations < 1 || local < 1 || sweep->outer_iterations > INT_MAX / local)
        return "the count of iterations is out of range";
    p->call.operands.iterations = (int)(sweep->outer_iterations * local);
    return NULL;
}

static const char *view_sweep(struct sweep_call *sweep) {
    struct petsc_call *p = &sweep->base;
    struct operands *o = &p->call.operands;
    const char *left_to_petsc = follow_inverses(sweep), *reason = petsc_call_view(p);
    if (reason) return reason;
    if (sweep->flags & ~(SOR_FORWARD | SOR_BACKWARD | SOR_ZERO_INITIAL_GUESS) ||
        !(sweep->flags & (SOR_FORWARD | SOR_BACKWARD)))
        return "it is Eisenstat's form or a triangle's product, and not a sweep";
    if (sweep->shift != 0) return "the diagonal is shifted";
    if (p->call.view.csr.rows != p->call.view.csr.cols) return "the matrix is not square";
    o->alpha = sweep->omega;
    o->beta = !(sweep->flags & SOR_ZERO_INITIAL_GUESS);
    o->sweep = !(sweep->flags & SOR_BACKWARD)  ? LARTUNE_SWEEP_FORWARD
               : !(sweep->flags & SOR_FORWARD) ? LARTUNE_SWEEP_BACKWARD
                                               : LARTUNE_SWEEP_SYMMETRIC;
    p->call.open_operands = open_for_sweep;
    reason = choose_blocks(sweep);
    return reason ? reason : left_to_petsc;
}

/* As PETSc counts them, in passes over a triangle. SeqAIJ keeps the forward sweep's sums. */
static double sweep_flops(const struct petsc_call *p) {
    const struct operands *o = &p->call.operands;
    int directions = o->sweep == LARTUNE_SWEEP_SYMMETRIC ? 2 : 1, from_zero = o->beta == 0;
    int passes = p->format == FORMAT_AIJ ? directions + 1 : 2 * directions;
    double per_pass = (double)petsc_survey_of(p)->counted * (p->format == FORMAT_SBAIJ ? 2 : 1);
    return per_pass * (from_zero * directions + (double)(o->iterations - from_zero) * passes);
}

int petsc_relax(const struct stand_in *s, const struct petsc_arguments *arguments) {
    void *const *words = arguments->words;
    struct sweep_call sweep;
    struct petsc_call *p = &sweep.base;
    double flops = 0;
    if (petsc_call_start(p, s->host, OPERATION_RELAX, words[0], words[1], words[5])) {
        sweep.omega = real_argument(s->host, arguments->reals[0]);
        sweep.shift = real_argument(s->host, arguments->reals[1]);
        sweep.flags = (int)(intptr_t)words[2];
        sweep.outer_iterations = integer_argument(s->host, words[3]);
        sweep.local_iterations = integer_argument(s->host, words[4]);
        p->call.view.fallback_reason = view_sweep(&sweep);
        flops = sweep_flops(p);
    }
    return petsc_call_finish(p, s, arguments, flops);
}

int petsc_invert(const struct stand_in *s, const struct petsc_arguments *arguments) {
    struct sweep_call sweep = {.omega = 1};
    if (petsc_call_start(&sweep.base, s->host, OPERATION_RELAX, arguments->words[0], NULL, NULL))
        follow_inverses(&sweep);
    return stand_in_pass_on(s, arguments);
}
