/* The PETSc calls that the shim only watches: those that show it a matrix or start a solve, and
 * those after which values can change with no state counter moving.
 *
 * PETSc's calls to itself may pass the shim by, so every public way to each effect is listed, with
 * Fortran's stub, which lies within PETSc. */
#include "shim/petsc/petsc.h"

/* Every argument travels in a 64-bit register or stack slot. So one signature, as long as the
 * longest, passes any of these calls on untouched. */
#define PARAMETERS                                                                                 \
    void *a0, void *a1, void *a2, void *a3, void *a4, void *a5, void *a6, void *a7, void *a8,      \
        void *a9, void *a10, void *a11, void *a12
#define ARGUMENTS a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12
enum { WATCHED_ARGUMENTS = 13 };
typedef int watched_function(PARAMETERS);

struct watched_call {
    struct route route;
    struct petsc_host *host; /* NULL if the call is only passed on */
    bool is_fortran;         /* objects are passed by reference, and the status is an argument */
    bool is_petscs_own;
    void *const *arguments;
};

/* Fortran marks an object that is absent or not yet made with 0, or a small negative number. */
static petsc_object fortran_object(const void *reference) {
    return reference && *(const intptr_t *)reference > 0 ? *(const petsc_object *)reference : NULL;
}

static petsc_object object_argument(const struct watched_call *c, int place) {
    return c->is_fortran ? fortran_object(c->arguments[place]) : c->arguments[place];
}

static int pass_on(const struct watched_call *c) {
    void *const *a = c->arguments;
    return ((watched_function *)c->route.function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7],
                                                   a[8], a[9], a[10], a[11], a[12]);
}

static void expose_blocks(struct petsc_host *host, petsc_object a) {
    petsc_object blocks[2];
    for (int count = petsc_blocks(host, a, blocks), b = 0; b < count; b++) {
        struct tracked *entry = petsc_entry(host, blocks[b]);
        if (entry) entry->exposed = true;
    }
}

static int shows_matrix(const struct watched_call *c) {
    petsc_adopt(c->host, object_argument(c, 0));
    return pass_on(c);
}

static int shows_operators(const struct watched_call *c) {
    petsc_adopt(c->host, object_argument(c, 1));
    petsc_adopt(c->host, object_argument(c, 2));
    return pass_on(c);
}

static int will_make_matrices(const struct watched_call *c) {
    petsc_adopt(c->host, NULL);
    return pass_on(c);
}

static int edits_values(const struct watched_call *c) {
    petsc_note_edit(c->host, object_argument(c, 0));
    return pass_on(c);
}

/* The program may keep the array, and write to it at any time. PETSc's own callers give it back,
 * which moves the counter. */
static int gives_values(const struct watched_call *c) {
    if (!c->is_petscs_own) expose_blocks(c->host, object_argument(c, 0));
    return pass_on(c);
}

/* Giving these back moves no counter. */
static int gives_block_values(const struct watched_call *c) {
    return c->is_petscs_own ? edits_values(c) : gives_values(c);
}

static int may_give_values(const struct watched_call *c) {
    enum { VALUES_PLACE = 3 };
    return c->arguments[VALUES_PLACE] ? gives_values(c) : pass_on(c);
}

/* PETSc's own callers hand the arrays over to the matrix, or leave them as they are. */
static int makes_on_arrays(const struct watched_call *c, int result_place) {
    int status = pass_on(c);
    if (c->is_petscs_own || (c->is_fortran ? *(const int *)c->arguments[result_place + 1] : status))
        return status;
    petsc_object made = *(petsc_object *)c->arguments[result_place];
    expose_blocks(c->host, made);
    petsc_adopt(c->host, made);
    return status;
}

static int makes_on_csr(const struct watched_call *c) {
    return makes_on_arrays(c, 6);
}

static int makes_on_block_csr(const struct watched_call *c) {
    return makes_on_arrays(c, 7);
}

static int makes_on_split_csr(const struct watched_call *c) {
    return makes_on_arrays(c, 11);
}

static int makes_on_hypre(const struct watched_call *c) {
    return makes_on_arrays(c, 3);
}

/* The second block is made anew on the old one's arrays, which the program may hold. Since 3.23 the
 * matrix's shape comes first. */
static int makes_on_blocks(const struct watched_call *c) {
    return makes_on_arrays(c, c->host->minor_version < 23 ? 4 : 6);
}

static int watch(int (*effect)(const struct watched_call *), struct route route, bool is_fortran,
                 const void *caller, void *const *arguments) {
    struct watched_call c = {route, petsc_host(route.library), is_fortran, .arguments = arguments};
    if (!route.function) return PETSC_ERROR_UNSUPPORTED;
    if (!c.host || !c.host->minor_version) return pass_on(&c);
    c.is_petscs_own = !is_fortran && petsc_owns_code(c.host, caller);
    return effect(&c);
}

typedef int array_getter(petsc_object a, void *array);
static array_getter *_Atomic own_array_getters[MAX_PETSC_HOSTS];

__attribute__((noinline)) static int route_array_request(petsc_object a, void *array,
                                                         const void *caller) {
    static struct route_cache routes = {.symbol.name = "MatSeqAIJGetArray"};
    struct route route = route_find(&petsc_kind, &routes, caller, a);
    struct petsc_host *host = petsc_host(route.library);
    if (host && petsc_owns_code(host, caller))
        own_array_getters[host - petsc_hosts] = route.function;
    return watch(gives_values, route, false, caller, (void *const[WATCHED_ARGUMENTS]){a, array});
}

/* MatSetValues asks for the array at every call. So PETSc's own requests, which are only passed on,
 * take the route that was found for its first. */
SHIM_EXPORT int MatSeqAIJGetArray(petsc_object a, void *array) {
    const void *caller = __builtin_return_address(0);
    for (int i = 0; i < MAX_PETSC_HOSTS; i++) {
        array_getter *own = own_array_getters[i];
        if (own && library_holds(petsc_hosts[i].library, caller)) return own(a, array);
    }
    return route_array_request(a, array, caller);
}

#define WATCH_NAME(name, effect, is_fortran, object)                                               \
    SHIM_EXPORT int name(PARAMETERS) {                                                             \
        return watch(effect, ROUTE(&petsc_kind, name, object), is_fortran,                         \
                     __builtin_return_address(0), (void *const[]){ARGUMENTS});                     \
    }
#define WATCH_C(name, effect) WATCH_NAME(name, effect, false, a0)
#define WATCH_FORTRAN(name, effect) WATCH_NAME(name, effect, true, fortran_object(a0))
#define WATCH(name, stub, effect) WATCH_C(name, effect) WATCH_FORTRAN(stub, effect)
/* For a call whose first argument is not an object. */
#define WATCH_MAKER(name, stub, effect)                                                            \
    WATCH_NAME(name, effect, false, NULL) WATCH_NAME(stub, effect, true, NULL)

WATCH(MatAssemblyEnd, matassemblyend_, shows_matrix)
WATCH(MatLoad, matload_, shows_matrix)
WATCH(KSPSetOperators, kspsetoperators_, shows_operators)
WATCH(DMCreateMatrix, dmcreatematrix_, will_make_matrices)
WATCH(SNESSolve, snessolve_, will_make_matrices)
WATCH(TSSolve, tssolve_, will_make_matrices)

WATCH(MatRetrieveValues, matretrievevalues_, edits_values)
WATCH(MatImaginaryPart, matimaginarypart_, edits_values)
WATCH_FORTRAN(matseqaijgetarray_, gives_values)
WATCH(MatSeqAIJGetArrayWrite, matseqaijgetarraywrite_, gives_values)
WATCH_FORTRAN(matseqaijgetarrayf90_, gives_values)
WATCH_C(MatSeqAIJGetCSRAndMemType, may_give_values)
WATCH_C(MatSeqBAIJGetArray, gives_block_values)
WATCH_C(MatSeqSBAIJGetArray, gives_block_values)

WATCH_MAKER(MatCreateSeqAIJWithArrays, matcreateseqaijwitharrays_, makes_on_csr)
WATCH_MAKER(MatCreateSeqBAIJWithArrays, matcreateseqbaijwitharrays_, makes_on_block_csr)
WATCH_MAKER(MatCreateSeqSBAIJWithArrays, matcreateseqsbaijwitharrays_, makes_on_block_csr)
WATCH_MAKER(MatCreateMPIAIJWithSplitArrays, matcreatempiaijwithsplitarrays_, makes_on_split_csr)
WATCH_MAKER(MatCreateMPIAIJWithSeqAIJ, matcreatempiaijwithseqaij_, makes_on_blocks)
WATCH_NAME(MatCreateFromParCSR, makes_on_hypre, false, NULL)
