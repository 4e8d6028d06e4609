/* Under `lartune record`, the time in PETSc's preconditioners and matrix operations that lartune
 * cannot take, by name. */
#pragma once

#include "shim/petsc/host.h"

/* For each sight of a running PETSc, of any version. It returns at once unless recording. */
void petsc_watch_untaken(struct petsc_host *host);
