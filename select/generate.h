/* Synthetic matrices: a kind of graph, a numbering, and values. */
#pragma once

#include "matrix/triplets.h"

enum matrix_kind {
    KIND_STENCIL5,
    KIND_STENCIL7,
    KIND_STENCIL27,
    KIND_MESH2D,
    KIND_MESH3D,
    KIND_ROAD,
    KIND_BAND,
    KIND_RMAT,
    KIND_COMMUNITY,
    KIND_COUNT
};
extern const char *const kind_names[KIND_COUNT];

enum weights {
    WEIGHTS_RANDOM,   /* a shifted Laplacian: positive definite if the graph is undirected */
    WEIGHTS_CONSTANT, /* the same, with every edge's weight 1 */
    WEIGHTS_PAGERANK, /* no diagonal, and each column sums to 1 */
    WEIGHTS_COUNT
};
extern const char *const weights_names[WEIGHTS_COUNT];

struct recipe {
    enum matrix_kind kind;
    int32_t rows; /* about this many */
    int degree;   /* of band, rmat and community */
    int block;    /* unknowns at each vertex */
    enum weights weights;
    double scatter; /* the share of vertices that are renumbered at random, */
    int run;        /* in runs of this many, */
    int32_t reach;  /* within windows of this many; 0 for anywhere */
    uint64_t seed;
};

/* The same recipe gives the same matrix. */
bool generate_matrix(const struct recipe *recipe, struct pool *pool, struct csr *a);

/* The recipe's graph in its natural order, perhaps with loops and repeats. */
bool generate_edges(const struct recipe *recipe, uint64_t *seed, struct pool *pool,
                    struct triplets *edges);

static inline bool kind_is_directed(enum matrix_kind kind) {
    return kind == KIND_RMAT || kind == KIND_COMMUNITY;
}
