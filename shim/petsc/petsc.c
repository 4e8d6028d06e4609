/* PETSc's products: the public functions, and the operation on a sequential block. */
#include "shim/petsc/petsc.h"

#include <stdatomic.h>

#include "shim/petsc/call.h"

/* A public product that this thread is within. */
struct outer_product {
    petsc_object matrix, blocks[2];
    int count;
    const struct outer_product *enclosing;
};

static _Thread_local const struct outer_product *current;

/* A program may announce a change to a block by raising only the outer matrix's counter. */
static void take_outer_state(const struct petsc_host *host, petsc_object block,
                             struct tracked *entry) {
    int64_t state = 0;
    if (current && current->count == 2 &&
        (block == current->blocks[0] || block == current->blocks[1]) &&
        !PETSC_CALL(host, PetscObjectStateGet, current->matrix, &state) &&
        atomic_exchange(&petsc_state_of(entry)->outer_state, state) != state)
        entry->value_edits++;
}

struct product_call {
    struct petsc_call base; /* first, so that its hook finds the rest */
    petsc_object addend;    /* until it has been copied to y */
};

static const char *open_with_addend(struct call *call) {
    struct product_call *p = (struct product_call *)call;
    bool failed = p->addend && p->addend != p->base.y &&
                  PETSC_CALL(p->base.host, VecCopy, p->addend, p->base.y);
    p->addend = NULL;
    return failed ? "PETSc does not give the vectors' arrays" : petsc_open_vectors(call);
}

/* As PETSc counts them, which for some multiply-adds is not as they are. */
static double product_flops(const struct petsc_call *p, bool adds) {
    const struct host_view *view = &p->call.view;
    double size = view_block_size(view), area = size * size,
           blocks = (double)petsc_survey_of(p)->blocks,
           rows = (double)petsc_survey_of(p)->filled_rows;
    if (p->format == FORMAT_SBAIJ) {
        bool is_undercounted =
            adds && p->host->minor_version < 26 && (size == 2 || !p->is_unrolled);
        double per_block = !is_undercounted ? 2 * area : p->is_unrolled ? 4 : 2;
        return per_block * (2 * blocks - rows) - (adds ? 0 : rows);
    }
    if (view->problem.transposed) return 2 * area * blocks;
    if (adds && p->is_unrolled && size == 2) return area * blocks;
    return 2 * area * blocks - (adds && !(p->is_unrolled && size == 12) ? 0 : size * rows);
}

int petsc_multiply(const struct stand_in *s, const struct petsc_arguments *arguments) {
    void *const *words = arguments->words;
    bool adds = s->operation == MATOP_MULT_ADD || s->operation == MATOP_MULT_TRANSPOSE_ADD;
    struct product_call product = {.addend = adds ? words[2] : NULL};
    struct petsc_call *p = &product.base;
    double flops = 0;
    bool may_take =
        petsc_call_start(p, s->host, OPERATION_SPMV, words[0], words[1], words[2 + adds]);
    p->call.view.problem.transposed =
        s->operation >= MATOP_MULT_TRANSPOSE && p->format != FORMAT_SBAIJ;
    if (may_take) {
        p->is_unrolled = s->own != s->host->general_products[p->format][adds];
        p->call.operands.beta = adds;
        p->call.open_operands = open_with_addend;
        take_outer_state(s->host, p->matrix, p->call.entry);
        p->call.view.fallback_reason = petsc_call_view(p);
        flops = product_flops(p, adds);
    }
    return petsc_call_finish(p, s, arguments, flops);
}

static int multiply(struct route route, petsc_object a, petsc_object x, bool adds,
                    petsc_object addend, petsc_object y) {
    if (!route.function) return PETSC_ERROR_UNSUPPORTED;
    struct petsc_host *host = petsc_host(route.library);
    struct outer_product outer = {.matrix = a, .enclosing = current};
    struct call refused = {0}; /* counts the products of a PETSc that has no operations of ours */
    if (host) {
        petsc_adopt(host, a);
        outer.count = petsc_blocks(host, a, outer.blocks);
    }
    if (outer.count > 0 && !host->minor_version) {
        refused.entry = petsc_entry(host, outer.blocks[0]);
        refused.view.fallback_reason = host->fallback_reason;
        call_tuned(&refused);
    }
    current = &outer;
    int status = adds ? ((petsc_mult_add *)route.function)(a, x, addend, y)
                      : ((petsc_mult *)route.function)(a, x, y);
    current = outer.enclosing;
    return call_forwarded(&refused, status);
}

SHIM_EXPORT int MatMult(petsc_object a, petsc_object x, petsc_object y) {
    return multiply(ROUTE(&petsc_kind, MatMult, a), a, x, false, NULL, y);
}

SHIM_EXPORT int MatMultAdd(petsc_object a, petsc_object x, petsc_object addend, petsc_object y) {
    return multiply(ROUTE(&petsc_kind, MatMultAdd, a), a, x, true, addend, y);
}

SHIM_EXPORT int MatMultTranspose(petsc_object a, petsc_object x, petsc_object y) {
    return multiply(ROUTE(&petsc_kind, MatMultTranspose, a), a, x, false, NULL, y);
}

SHIM_EXPORT int MatMultTransposeAdd(petsc_object a, petsc_object x, petsc_object addend,
                                    petsc_object y) {
    return multiply(ROUTE(&petsc_kind, MatMultTransposeAdd, a), a, x, true, addend, y);
}
