/* Synthetic matrices: a kind of pattern, a numbering, and values. */
#pragma once

#include "generate/numbering.h"
#include "matrix/triplets.h"

/* The grids come first, and the rectangular kinds last. */
enum matrix_kind {
    KIND_STENCIL5,
    KIND_STENCIL7,
    KIND_STENCIL27,
    KIND_MESH2D,
    KIND_MESH3D,
    KIND_ROAD,
    KIND_FEM,
    KIND_BAND,
    KIND_RMAT,
    KIND_COMMUNITY,
    KIND_CIRCUIT,
    KIND_LP,
    KIND_LAYER,
    KIND_COUNT
};
extern const char *const kind_names[KIND_COUNT];

enum weights {
    WEIGHTS_RANDOM,      /* a shifted Laplacian: positive definite if the graph is undirected */
    WEIGHTS_CONSTANT,    /* the same, with every edge's weight 1 */
    WEIGHTS_PAGERANK,    /* no diagonal, and each column sums to 1 */
    WEIGHTS_UNSYMMETRIC, /* random, with each direction of an edge drawn alone */
    WEIGHTS_FEW,         /* random, among 32 values */
    WEIGHTS_HALF,        /* random, among those that half precision holds */
    WEIGHTS_COUNT
};
extern const char *const weights_names[WEIGHTS_COUNT];

struct recipe {
    enum matrix_kind kind;
    int32_t rows;    /* about this many */
    int32_t cols;    /* of lp and layer */
    int degree;      /* of band, rmat, community and circuit; for lp, the entries of a column */
    int block;       /* unknowns at each vertex */
    double sparsity; /* of layer */
    enum weights weights;
    struct numbering numbering;
    uint64_t seed;
};

/* The same recipe gives the same matrix. */
bool generate_matrix(const struct recipe *recipe, struct pool *pool, struct csr *a);

/* The patterns, in their natural order and perhaps with loops and repeats. An undirected edge is
 * listed once. */
bool generate_grid(enum matrix_kind kind, int32_t vertices, uint64_t *seed, struct pool *pool,
                   struct triplets *edges);
bool generate_graph(const struct recipe *recipe, int32_t vertices, uint64_t *seed,
                    struct pool *pool, struct triplets *edges);
bool generate_rectangle(const struct recipe *recipe, uint64_t *seed, struct pool *pool,
                        struct triplets *entries);

static inline bool kind_is_directed(enum matrix_kind kind) {
    return kind == KIND_RMAT || kind == KIND_COMMUNITY;
}

static inline bool kind_is_rectangular(enum matrix_kind kind) {
    return kind >= KIND_LP;
}
