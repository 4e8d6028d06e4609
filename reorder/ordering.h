/* The interface and the registry of orderings. They renumber a graph's vertices, and give the same
 * result for any number of threads. A rectangular matrix's rows and columns are separate vertices.
 */
#pragma once

#include "matrix/csr.h"

enum { MAX_ORDERINGS = 16, ORDERING_NONE_INDEX = 0, ORDERING_RCM_INDEX = 2 };

/* What the ordered matrix will be multiplied by, and where. */
struct ordering_use {
    lartune_target target;
    int columns; /* 1 for a vector */
};

/* A square matrix with distinct columns in each row, and its transpose. */
struct graph {
    struct csr out, in;
    struct ordering_use use;
};

struct ordering {
    const char *name;
    bool automatic;         /* cheap enough for the tuner to try unasked */
    bool only_for_products; /* a sweep does not try it unasked */
    /* Whether it is worth trying unasked on this matrix, times so many vectors. NULL suits all. */
    bool (*suits)(const struct csr *a, int columns);
    /* Fills old_index. NULL for the ordering that changes nothing. */
    bool (*compute)(const struct graph *graph, int32_t *old_index);
};

extern const struct ordering *const orderings[];
extern const int ordering_count;
extern const struct ordering ordering_none;

/* For a name that is unknown these give -1 and NULL. */
int ordering_index(const char *name);
const struct ordering *ordering_find(const char *name);
/* A rectangular matrix's rows are the first vertices, and its columns the last. */
bool graph_of(const struct csr *a, struct ordering_use use, struct pool *pool, struct graph *graph);
/* Sets *old_index to the permutation (see matrix/permute.h), or to NULL for ordering_none. */
bool ordering_compute_for(const struct ordering *ordering, const struct csr *a,
                          struct ordering_use use, struct pool *pool, const int32_t **old_index);

/* For one vector on a CPU. */
bool ordering_compute(const struct ordering *ordering, const struct csr *a, struct pool *pool,
                      const int32_t **old_index);
