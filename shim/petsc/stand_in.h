/* The functions that the shim gives PETSc in place of its own. Each holds no state, and stands for
 * one function of PETSc's in one role. So it stays right wherever PETSc or the program copies or
 * moves it. */
#pragma once

#include "shim/petsc/host.h"

/* A whole floating-point register, which holds a real of any type. */
typedef double petsc_register __attribute__((vector_size(16)));

/* Enough to pass on any of the calls, also where a scalar travels on the stack. */
struct petsc_arguments {
    void *words[10]; /* the objects, pointers and integers, in order */
    petsc_register reals[2];
};

struct stand_in;
typedef int petsc_effect(const struct stand_in *s, const struct petsc_arguments *arguments);

struct stand_in {
    struct petsc_host *host;
    void *own;
    int operation; /* its place in a matrix's table, or 0 */
    petsc_effect *effect;
};

/* Each gives `own` back if it has no stand-in. The first makes one, if `own` is PETSc's and there
 * is room. */
void *stand_in_make(struct petsc_host *host, void *own, int operation, petsc_effect *effect);
void *stand_in_find(const struct petsc_host *host, void *own, int operation, petsc_effect *effect);

/* Puts a stand-in in a matrix's table, for the function of PETSc's that is there now. */
void stand_in_wrap(struct petsc_host *host, petsc_object a, int operation, petsc_effect *effect);

/* Calls PETSc's own function. */
int stand_in_pass_on(const struct stand_in *s, const struct petsc_arguments *arguments);

static inline int64_t integer_argument(const struct petsc_host *host, const void *word) {
    return host->index_type == LARTUNE_I64 ? (int64_t)(intptr_t)word : (int32_t)(intptr_t)word;
}

static inline double real_argument(const struct petsc_host *host, petsc_register real) {
    union {
        petsc_register whole;
        float single;
    } bits = {real};
    return host->value_type == LARTUNE_F64 ? real[0] : bits.single;
}
