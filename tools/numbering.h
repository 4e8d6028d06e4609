/* Whether a mesh is so badly numbered that its user should renumber it. */
#pragma once

#include "tools/shares.h"

/* Looks at the run's largest matrix with solves or sweeps, in the recording's folder. If it has
 * advice, it prints it to standard error. */
void advise_on_numbering(const char *folder, const struct shares *shares);
