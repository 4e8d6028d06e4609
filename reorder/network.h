/* The weighted graphs of the community ordering. The finest is the pattern of A + A^T, and each
 * other has a vertex for each cluster of the one before. */
#pragma once

#include "core/numeric.h"
#include "reorder/ordering.h"

/* Of a list of links, no more than this many are read, evenly spaced. */
enum { MOST_LINKS = 128 };

struct network {
    int32_t vertices;
    int side_count;      /* 2 for a pattern and its transpose, where those differ */
    struct csr sides[2]; /* their values are floats, or NULL where all weigh 1 */
    const float *volume; /* vertices: the sum of the finest degrees that each stands for */
    int32_t *cluster;    /* vertices: each one's vertex in the next network */
    int32_t clusters;
    /* Each cluster's vertices. */
    int64_t *first_member; /* clusters + 1 */
    int32_t *members;      /* vertices */
};

static inline int64_t network_degree(const struct network *net, int32_t v) {
    return csr_row_length(&net->sides[0], v) +
           (net->side_count == 2 ? (int64_t)csr_row_length(&net->sides[1], v) : 0);
}

/* The links of one vertex on one side: every `step`th of [first, end), which stands for as many. */
struct links {
    const int32_t *ends;
    const float *weights;
    int64_t first, end, step;
};

static inline struct links links_of(const struct network *net, int side, int32_t v) {
    const struct csr *a = &net->sides[side];
    int64_t first = a->offsets[v], end = a->offsets[v + 1];
    int64_t step = end - first > MOST_LINKS ? divide_up(end - first, MOST_LINKS) : 1;
    return (struct links){a->indices, a->values, first, end, step};
}

static inline float link_weight(const struct links *links, int64_t k) {
    return (links->weights ? links->weights[k] : 1) * (float)links->step;
}

/* Sets the last four fields. A vertex joins the cluster C for which its links to C, less its volume
 * times C's over `scale`, weigh most. That is modularity's rule, if scale is the whole volume. */
bool network_cluster(struct network *net, float scale, struct pool *pool);
/* The network of the clusters. Each keeps only its heaviest links. */
bool network_contract(const struct network *fine, struct pool *pool, struct network *coarse);
