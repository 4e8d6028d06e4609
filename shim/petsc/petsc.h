/* PETSc's products, solves and sweeps reach the shim through the sequential matrices' own tables of
 * operations. So PETSc still does its checks, logging and communication, and a PETSc that binds its
 * calls to itself, as with -Bsymbolic-functions, is served like any other. */
#pragma once

#include "shim/petsc/stand_in.h"

/* Puts the shim's operations in a matrix's blocks, and in every matrix and factor that is made from
 * now on. `a` may be NULL, or of any type. */
void petsc_adopt(struct petsc_host *host, petsc_object a);

/* The four products, and MatSOR. */
extern petsc_effect petsc_multiply, petsc_relax;
/* MatInvertBlockDiagonal on BAIJ, whose result PETSc's sweeps then use. */
extern petsc_effect petsc_invert;
/* MatSolve, on a factor that is a matrix of its own, and on one that was made in place. */
extern petsc_effect petsc_solve, petsc_solve_in_place;
