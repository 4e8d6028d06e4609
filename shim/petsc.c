/* PETSc's products. For the length of each call, the SeqAIJ blocks get the shim's operations, so
 * PETSc still does its own checks, logging and communication. Nothing of the shim's stays in a
 * table that PETSc might copy or move. */
#include "shim/call.h"
#include "shim/petsc_host.h"
#include "shim/settings.h"

/* No plan gains on fewer, and solvers have many such matrices. */
enum { LEAST_NONZEROS = 1000 };

/* What one call swapped. Threads that multiply one matrix may meet each other's swaps, so the
 * operations rely only on the block's entry. */
struct takeover {
    petsc_object outer, blocks[2];
    int count, first_operation;
    void *own[2][2];     /* each block's multiply and multiply-add */
    struct call refused; /* if no call on this PETSc can be tuned */
    const struct takeover *enclosing;
};

static _Thread_local const struct takeover *current;

static int threads(void) {
    return settings()->threads;
}

/* Some changes move only the outer matrix's counter, and some only the block's. */
static const char *fill_claim(petsc_object block, struct tracked *entry, struct claim *claim) {
    const struct petsc_host *host = petsc_host(block);
    lartune_csr *v = &claim->view;
    int64_t outer_state = entry->petsc.outer_state;
    bool has_outer = current && current->count == 2 &&
                     (block == current->blocks[0] || block == current->blocks[1]);
    *v = (lartune_csr){.size = sizeof *v,
                       .offset_type = host->index_type,
                       .index_type = host->index_type,
                       .value_type = host->value_type};
    if (PETSC_CALL(MatGetLocalSize, block, &v->rows, &v->cols) ||
        PETSC_CALL(MatSeqAIJGetCSRAndMemType, block, &v->offsets, &v->indices, &v->values,
                   &(int){0}) ||
        PETSC_CALL(PetscObjectStateGet, block, &claim->values_stamp) ||
        PETSC_CALL(MatGetNonzeroState, block, &claim->structure_stamp) ||
        (has_outer && PETSC_CALL(PetscObjectStateGet, current->outer, &outer_state)) || !v->offsets)
        return "PETSc does not give the matrix's arrays";
    if (outer_state != entry->petsc.outer_state) {
        entry->value_edits++;
        entry->petsc.outer_state = outer_state;
    }
    claim->nnz = index_get(v->offsets, v->offset_type, v->rows);
    claim->structure_stamp = (int64_t)((uint64_t)claim->structure_stamp << 40) ^ claim->nnz;
    if (claim->nnz < LEAST_NONZEROS) return "it has under 1,000 nonzeros";
    return claim->nnz < v->rows / 2 ? "most rows are empty, and PETSc skips them" : NULL;
}

struct product {
    struct call call; /* first, so that finish_operands finds the rest */
    petsc_object x, addend, y;
};

static const char *get_arrays(struct call *call) {
    const struct product *p = (const struct product *)call;
    if ((p->addend && p->addend != p->y && PETSC_CALL(VecCopy, p->addend, p->y)) ||
        PETSC_CALL(VecGetArrayRead, p->x, &call->x) || PETSC_CALL(VecGetArray, p->y, &call->y))
        return "PETSc does not give the vectors' arrays";
    return NULL;
}

/* Only a multiply-add has an addend. */
static int multiply_block(int operation, petsc_object block, petsc_object x, petsc_object addend,
                          petsc_object y) {
    struct product p = {
        {petsc_entry(block), 1, addend != NULL, .finish_operands = get_arrays}, x, addend, y};
    struct claim claim = {.form.transposed = operation >= MATOP_MULT_TRANSPOSE, .threads = threads};
    void *own = p.call.entry ? p.call.entry->petsc.operations[operation - MATOP_MULT] : NULL;
    if (!own) return PETSC_ERROR_UNSUPPORTED; /* take_over has ruled this out */
    claim.obstacle = fill_claim(block, p.call.entry, &claim);
    bool tuned = call_tuned(&p.call, &claim);
    int status = p.call.x ? PETSC_CALL(VecRestoreArrayRead, x, &p.call.x) : 0;
    if (p.call.y && !status) status = PETSC_CALL(VecRestoreArray, y, &p.call.y);
    if (tuned)
        petsc_log_flops(
            (double)(2 * claim.nnz - (addend || claim.form.transposed ? 0 : claim.view.rows)));
    if (tuned || status) return status;
    return call_forwarded(&p.call, addend ? ((petsc_mult_add *)own)(block, x, addend, y)
                                          : ((petsc_mult *)own)(block, x, y));
}

static int mult(petsc_object a, petsc_object x, petsc_object y) {
    return multiply_block(MATOP_MULT, a, x, NULL, y);
}

static int mult_add(petsc_object a, petsc_object x, petsc_object addend, petsc_object y) {
    return multiply_block(MATOP_MULT_ADD, a, x, addend, y);
}

static int mult_transpose(petsc_object a, petsc_object x, petsc_object y) {
    return multiply_block(MATOP_MULT_TRANSPOSE, a, x, NULL, y);
}

static int mult_transpose_add(petsc_object a, petsc_object x, petsc_object addend, petsc_object y) {
    return multiply_block(MATOP_MULT_TRANSPOSE_ADD, a, x, addend, y);
}

/* An operation that the program has put in place of PETSc's may mean anything, and is left. */
static void take_over(struct takeover *t, petsc_object a, int first_operation) {
    static void *const ours[] = {mult, mult_add, mult_transpose, mult_transpose_add};
    *t = (struct takeover){.outer = a, .first_operation = first_operation, .enclosing = current};
    t->count = petsc_blocks(a, t->blocks);
    current = t;
    const char *obstacle = t->count > 0 ? petsc_host(t->blocks[0])->obstacle : NULL;
    if (obstacle) {
        t->refused.entry = petsc_entry(t->blocks[0]);
        call_tuned(&t->refused, &(struct claim){.obstacle = obstacle});
        return;
    }
    for (int b = 0; b < t->count; b++) {
        struct tracked *entry = petsc_entry(t->blocks[b]);
        for (int operation = first_operation; entry && operation < first_operation + 2;
             operation++) {
            void *own = NULL;
            if (PETSC_CALL(MatGetOperation, t->blocks[b], operation, &own) || !petsc_owns_code(own))
                continue;
            entry->petsc.operations[operation - MATOP_MULT] =
                t->own[b][operation - first_operation] = own;
            PETSC_CALL(MatSetOperation, t->blocks[b], operation, ours[operation - MATOP_MULT]);
        }
    }
}

static int hand_back(const struct takeover *t, int status) {
    for (int b = 0; b < t->count; b++)
        for (int add = 0; add < 2; add++)
            if (t->own[b][add])
                PETSC_CALL(MatSetOperation, t->blocks[b], t->first_operation + add, t->own[b][add]);
    current = t->enclosing;
    return call_forwarded(&t->refused, status);
}

int MatMult(petsc_object a, petsc_object x, petsc_object y) {
    struct takeover t;
    take_over(&t, a, MATOP_MULT);
    return hand_back(&t, PETSC_CALL(MatMult, a, x, y));
}

int MatMultAdd(petsc_object a, petsc_object x, petsc_object addend, petsc_object y) {
    struct takeover t;
    take_over(&t, a, MATOP_MULT);
    return hand_back(&t, PETSC_CALL(MatMultAdd, a, x, addend, y));
}

int MatMultTranspose(petsc_object a, petsc_object x, petsc_object y) {
    struct takeover t;
    take_over(&t, a, MATOP_MULT_TRANSPOSE);
    return hand_back(&t, PETSC_CALL(MatMultTranspose, a, x, y));
}

int MatMultTransposeAdd(petsc_object a, petsc_object x, petsc_object addend, petsc_object y) {
    struct takeover t;
    take_over(&t, a, MATOP_MULT_TRANSPOSE);
    return hand_back(&t, PETSC_CALL(MatMultTransposeAdd, a, x, addend, y));
}
