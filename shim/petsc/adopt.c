/* Puts the stand-ins in place: through the constructors of PETSc's types and of its factors, and
 * again after each function that rewrites a matrix's table. */
#include "shim/petsc/petsc.h"
#include "shim/petsc/untaken.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static const int served[] = {MATOP_MULT, MATOP_MULT_ADD, MATOP_MULT_TRANSPOSE,
                             MATOP_MULT_TRANSPOSE_ADD, MATOP_SOR};

static petsc_effect *effect_of(int operation) {
    return operation == MATOP_SOR ? petsc_relax : petsc_multiply;
}

/* For a table that only PETSc has written. */
static void wrap_served(struct petsc_host *host, petsc_object block) {
    for (int i = 0; i < COUNT(served); i++)
        stand_in_wrap(host, block, served[i], effect_of(served[i]));
}

/* A new matrix shows which functions are a type's own, at a block size. SBAIJ's assembly may choose
 * others; it is called directly, since MatAssemblyEnd would obey -mat_view. */
static void learn(struct petsc_host *host, petsc_object block, enum petsc_format format) {
    static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    static _Thread_local bool is_learning;
    int64_t size = 1;
    if (format != FORMAT_AIJ && PETSC_CALL(host, MatGetBlockSize, block, &size)) return;
    uint64_t bit = (uint64_t)1 << (size < 63 ? size : 63); /* all large blocks share functions */
    if (is_learning || size < 1 || host->learnt[format] & bit) return;
    pthread_mutex_lock(&lock);
    is_learning = true;
    petsc_object fresh = petsc_new_matrix(host, block, format, size < 63 ? size : 63);
    void *assemble = NULL;
    if (fresh) wrap_served(host, fresh);
    if (fresh && format == FORMAT_SBAIJ &&
        !PETSC_CALL(host, MatGetOperation, fresh, MATOP_ASSEMBLY_END, &assemble) && assemble &&
        !((int (*)(petsc_object, int))assemble)(fresh, MAT_FINAL_ASSEMBLY))
        wrap_served(host, fresh);
    if (fresh) PETSC_CALL(host, MatDestroy, &fresh);
    is_learning = false;
    host->learnt[format] |= bit;
    pthread_mutex_unlock(&lock);
}

/* Any other function in the table may mean anything, even if it is PETSc's, and is left. */
static void replace_served(struct petsc_host *host, petsc_object block, enum petsc_format format) {
    for (int i = 0; i < COUNT(served); i++) {
        void *present = NULL;
        if (PETSC_CALL(host, MatGetOperation, block, served[i], &present) ||
            !petsc_owns_code(host, present))
            continue;
        learn(host, block, format);
        PETSC_CALL(host, MatSetOperation, block, served[i],
                   stand_in_find(host, present, served[i], effect_of(served[i])));
    }
}

/* Preallocation and assembly choose the functions of a matrix of blocks. */
static int assembles(const struct stand_in *s, const struct petsc_arguments *arguments) {
    int status = stand_in_pass_on(s, arguments);
    enum petsc_format format = petsc_format_of(s->host, arguments->words[0], sequential_types);
    if (!status && format) replace_served(s->host, arguments->words[0], format);
    return status;
}

static int edits(const struct stand_in *s, const struct petsc_arguments *arguments) {
    int status = stand_in_pass_on(s, arguments);
    petsc_note_edit(s->host, arguments->words[s->operation == MATOP_COPY]);
    return status;
}

/* Its layout is not that of other factors. */
static int factors_in_place(const struct stand_in *s, const struct petsc_arguments *arguments) {
    int status = stand_in_pass_on(s, arguments);
    petsc_note_edit(s->host, arguments->words[0]);
    if (!status) stand_in_wrap(s->host, arguments->words[0], MATOP_SOLVE, petsc_solve_in_place);
    return status;
}

/* Before 3.25, SeqAIJ keeps its old inverse diagonal after a copy. */
static void watch_block(struct petsc_host *host, petsc_object block, enum petsc_format format) {
    if (format != FORMAT_AIJ) stand_in_wrap(host, block, MATOP_ASSEMBLY_END, assembles);
    if (format == FORMAT_BAIJ)
        stand_in_wrap(host, block, matop_invert_block_diagonal(host->minor_version), petsc_invert);
    if (format == FORMAT_AIJ && host->minor_version < 25)
        stand_in_wrap(host, block, MATOP_COPY, edits);
    stand_in_wrap(host, block, format == FORMAT_SBAIJ ? MATOP_ICCFACTOR : MATOP_ILUFACTOR,
                  factors_in_place);
}

/* These write to the blocks of MPIBAIJ and MPISBAIJ, and move only the outer matrix's counter. */
static void watch_outer(struct petsc_host *host, petsc_object a) {
    static const int editors[] = {MATOP_DIAGONAL_SCALE, MATOP_ZERO_ROWS, MATOP_AXPY,
                                  MATOP_ZERO_ROWS_COLUMNS};
    if (petsc_format_of(host, a, parallel_types) <= FORMAT_AIJ) return;
    for (int i = 0; i < COUNT(editors); i++) stand_in_wrap(host, a, editors[i], edits);
}

/* An option may have made it a subtype. */
static int constructs(const struct stand_in *s, const struct petsc_arguments *arguments) {
    petsc_object a = arguments->words[0];
    int status = stand_in_pass_on(s, arguments);
    if (status) return status;
    enum petsc_format format = petsc_format_of(s->host, a, sequential_types);
    watch_outer(s->host, a);
    if (!format) return 0;
    for (int adds = 0; adds < 2; adds++) {
        void *general = NULL;
        PETSC_CALL(s->host, MatGetOperation, a, MATOP_MULT + adds, &general);
        s->host->general_products[format][adds] = general;
    }
    wrap_served(s->host, a);
    watch_block(s->host, a, format);
    if (format == FORMAT_AIJ) s->host->learnt[format] = UINT64_MAX;
    return 0;
}

static int factors_numerically(const struct stand_in *s, const struct petsc_arguments *arguments) {
    int status = stand_in_pass_on(s, arguments);
    struct tracked *entry = petsc_entry(s->host, arguments->words[0]);
    if (entry) entry->value_edits++;
    stand_in_wrap(s->host, arguments->words[0], MATOP_SOLVE, petsc_solve);
    return status;
}

static petsc_effect factors_symbolically;

/* Each step of a factorization chooses the next one's function. */
static void watch_factor(struct petsc_host *host, petsc_object factor) {
    static const int symbolic[] = {MATOP_LUFACTOR_SYMBOLIC, MATOP_CHOLESKY_FACTOR_SYMBOLIC,
                                   MATOP_ILUFACTOR_SYMBOLIC, MATOP_ICCFACTOR_SYMBOLIC};
    if (!petsc_format_of(host, factor, sequential_types)) return;
    for (int i = 0; i < COUNT(symbolic); i++)
        stand_in_wrap(host, factor, symbolic[i], factors_symbolically);
    stand_in_wrap(host, factor, MATOP_LUFACTOR_NUMERIC, factors_numerically);
    stand_in_wrap(host, factor, MATOP_CHOLESKY_FACTOR_NUMERIC, factors_numerically);
}

static int factors_symbolically(const struct stand_in *s, const struct petsc_arguments *arguments) {
    int status = stand_in_pass_on(s, arguments);
    struct tracked *entry = petsc_entry(s->host, arguments->words[0]);
    if (entry) entry->structure_edits++;
    if (!status) watch_factor(s->host, arguments->words[0]);
    return status;
}

static int makes_factor(const struct stand_in *s, const struct petsc_arguments *arguments) {
    int status = stand_in_pass_on(s, arguments);
    if (!status) watch_factor(s->host, *(petsc_object *)arguments->words[2]);
    return status;
}

/* PetscFinalize empties the lists of types, and the program may initialize PETSc again. */
static int forget_registrations(void) {
    for (int i = 0; i < MAX_PETSC_HOSTS; i++) petsc_hosts[i].is_registered = false;
    return 0;
}

static void register_constructor(struct petsc_host *host, void *types, const char *type) {
    void *own = NULL;
    if (!PETSC_CALL(host, PetscFunctionListFind_Private, types, type, &own) &&
        petsc_owns_code(host, own))
        PETSC_CALL(host, MatRegister, type, stand_in_make(host, own, 0, constructs));
}

static void register_factor(struct petsc_host *host, const char *type, int factor) {
    void *own = NULL;
    if (!PETSC_CALL(host, MatSolverTypeGet, "petsc", type, factor, NULL, NULL, &own) &&
        petsc_owns_code(host, own))
        PETSC_CALL(host, MatSolverTypeRegister, "petsc", type, factor,
                   stand_in_make(host, own, 0, makes_factor));
}

static void register_all(struct petsc_host *host) {
    void **types = library_variable(host->library, "MatList");
    if (!types || PETSC_CALL(host, MatInitializePackage, ) ||
        PETSC_CALL(host, PetscRegisterFinalize, forget_registrations))
        return;
    for (int format = FORMAT_AIJ; format < PETSC_FORMATS; format++) {
        register_constructor(host, *types, sequential_types[format]);
        if (format != FORMAT_AIJ) register_constructor(host, *types, parallel_types[format]);
        for (int factor = MAT_FACTOR_LU; factor <= MAT_FACTOR_ICC; factor++)
            register_factor(host, sequential_types[format], factor);
    }
}

/* Nothing here is collective: ranks may come at different times, or run without the shim. */
void petsc_adopt(struct petsc_host *host, petsc_object a) {
    static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    petsc_object blocks[2];
    petsc_watch_untaken(host);
    if (!host->minor_version) return;
    if (!host->is_registered) {
        pthread_mutex_lock(&lock);
        if (!host->is_registered) register_all(host);
        host->is_registered = true;
        pthread_mutex_unlock(&lock);
    }
    watch_outer(host, a);
    for (int count = petsc_blocks(host, a, blocks), b = 0; b < count; b++) {
        enum petsc_format format = petsc_format_of(host, blocks[b], sequential_types);
        if (!format) continue;
        watch_block(host, blocks[b], format);
        replace_served(host, blocks[b], format);
    }
}
