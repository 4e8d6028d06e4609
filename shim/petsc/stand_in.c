#include "shim/petsc/stand_in.h"

/* A process uses some dozens: most of PETSc's functions are for one block size and ordering. */
enum { MAX_STAND_INS = 256 };

static struct stand_in stand_ins[MAX_STAND_INS];
static _Atomic int count;

#define PARAMETERS                                                                                 \
    void *a0, void *a1, void *a2, void *a3, void *a4, void *a5, void *a6, void *a7, void *a8,      \
        void *a9, petsc_register r0, petsc_register r1
typedef int any_function(PARAMETERS);

__attribute__((noinline)) static int enter(PARAMETERS, int index) {
    struct petsc_arguments arguments = {{a0, a1, a2, a3, a4, a5, a6, a7, a8, a9}, {r0, r1}};
    return stand_ins[index].effect(&stand_ins[index], &arguments);
}

/* PETSc passes an operation no context, so each stand-in has an entry point, named in base 4. */
#define DEFINE(a, b, c, d)                                                                         \
    static int enter_##a##b##c##d(PARAMETERS) {                                                    \
        return enter(a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, r0, r1,                               \
                     64 * (a) + 16 * (b) + 4 * (c) + (d));                                         \
    }
#define LIST(a, b, c, d) enter_##a##b##c##d,
#define FOR_4(f, a, b, c) f(a, b, c, 0) f(a, b, c, 1) f(a, b, c, 2) f(a, b, c, 3)
#define FOR_16(f, a, b) FOR_4(f, a, b, 0) FOR_4(f, a, b, 1) FOR_4(f, a, b, 2) FOR_4(f, a, b, 3)
#define FOR_64(f, a) FOR_16(f, a, 0) FOR_16(f, a, 1) FOR_16(f, a, 2) FOR_16(f, a, 3)
#define FOR_256(f) FOR_64(f, 0) FOR_64(f, 1) FOR_64(f, 2) FOR_64(f, 3)

FOR_256(DEFINE)

static any_function *const entry_points[MAX_STAND_INS] = {FOR_256(LIST)};

void *stand_in_find(const struct petsc_host *host, void *own, int operation, petsc_effect *effect) {
    for (int i = 0, end = petsc_owns_code(host, own) ? count : 0; i < end; i++)
        if (stand_ins[i].own == own && stand_ins[i].operation == operation &&
            stand_ins[i].effect == effect)
            return entry_points[i];
    return own;
}

void *stand_in_make(struct petsc_host *host, void *own, int operation, petsc_effect *effect) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    void *found = stand_in_find(host, own, operation, effect);
    if (found != own || !petsc_owns_code(host, own)) return found;
    pthread_mutex_lock(&lock);
    found = stand_in_find(host, own, operation, effect);
    if (found == own && count < MAX_STAND_INS) {
        stand_ins[count] = (struct stand_in){host, own, operation, effect};
        found = entry_points[count++];
    }
    pthread_mutex_unlock(&lock);
    return found;
}

void stand_in_wrap(struct petsc_host *host, petsc_object a, int operation, petsc_effect *effect) {
    void *own = NULL;
    if (!PETSC_CALL(host, MatGetOperation, a, operation, &own) && petsc_owns_code(host, own))
        PETSC_CALL(host, MatSetOperation, a, operation,
                   stand_in_make(host, own, operation, effect));
}

int stand_in_pass_on(const struct stand_in *s, const struct petsc_arguments *arguments) {
    void *const *a = arguments->words;
    return ((any_function *)s->own)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9],
                                    arguments->reals[0], arguments->reals[1]);
}
