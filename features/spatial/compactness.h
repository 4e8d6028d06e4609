#pragma once

#include "matrix/csr.h"

/* Whether any numbering could be local: the share of a breadth-first ball that is interior, over a
 * few sampled balls. It is near 1 for meshes and roads, near 0 for random graphs, and 0 for a
 * matrix that is not square. Reuse distance alone cannot tell a scrambled mesh from a random graph.
 */
bool graph_compactness(const struct csr *a, double *compactness);
