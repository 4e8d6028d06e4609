/* What the steps of a case share. Each step is a function, listed in its file's table. */
#pragma once

#include <petscksp.h>
#include <stdbool.h>

struct step {
    const char *name;
    void (*take)(void);
};

extern const char *argument; /* what follows the step's "=" in the script, or "" */

#define STEP(name)                                                                                 \
    { #name, name }

/* Each ends with a step that has no name. */
extern const struct step matrix_steps[], change_steps[], factor_steps[], use_steps[];

/* All of it is destroyed when the case ends. */
extern struct subject {
    Mat a, factor;
    KSP solver;
    PetscScalar *kept; /* the values of a's diagonal block, if the program holds them */
    PetscInt *own_offsets, *own_indices;
    PetscScalar *own_values;
} subject;

_Noreturn void stop(const char *what_failed);

static inline void require(bool holds, const char *what) {
    if (!holds) stop(what);
}

#define OK(call) require((call) == 0, #call)

PetscInt integer_option(const char *name, PetscInt otherwise);
bool has_type(Mat m, MatType sequential, MatType parallel);
void assemble(Mat m);
void replace_matrix(Mat m);
/* A diagonally dominant matrix, of the type and shape that the options give. */
Mat new_matrix(void);
void fill_matrix(Mat m, double seed);
/* Appends what a call gave to the results. */
void note_result(PetscErrorCode status, Vec result, double flops);
