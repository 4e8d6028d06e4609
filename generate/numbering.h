/* Ways to spoil a natural numbering. */
#pragma once

#include "matrix/csr.h"

enum { SWAP_SETTINGS = 9 };

struct numbering {
    double scatter; /* the share of vertices that are renumbered at random, */
    int run;        /* in runs of this many, */
    int32_t reach;  /* within windows of this many; 0 for anywhere */
    int swap;       /* then local swaps, by the reordering paper's setting 1 to 9; 0 for none */
};

/* A permutation of [0, n). */
int32_t *numbering_draw(const struct numbering *numbering, int32_t n, uint64_t *seed,
                        struct pool *pool);
/* One of the settings whose swaps are short enough for n vertices; 0 if there is none. */
int numbering_draw_swap(int32_t n, uint64_t *seed);

/* Renumbers a square matrix's rows and columns alike, and another's apart. Columns come sorted. */
bool matrix_relabel(const struct csr *a, const struct numbering *numbering, uint64_t seed,
                    struct pool *pool, struct csr *relabelled);
