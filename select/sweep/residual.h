/* The check that a sweep kernel's result must pass before its time counts. */
#pragma once

#include "sweep/splitting.h"

/* Whether x is, to rounding, the solution with the pair of factors, or else the result of one
 * symmetric Gauss-Seidel sweep from zero. The scratch has two doubles for each row. */
bool sweeps_are_right(const struct splitting *splitting, const void *b, const void *x,
                      void *scratch);
