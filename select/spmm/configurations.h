/* The space of SpMM's candidates for one matrix, with their predicted times. */
#pragma once

#include "select/spmm/cost_model.h"
#include "select/tune/tuning.h"

enum block_size { BLOCK_NONE, BLOCK_IN_L1, BLOCK_IN_L2, BLOCK_SIZES };
enum { MAX_CONFIGURATIONS = 2048, PREFETCH_LINES_TRIED = 96 };
/* So many of SpMV's kernels are tried in the original order, and one on each ordering. */
enum { COLUMNWISE_UNORDERED = 2 };

/* An ordering's index, and a kernel's parameters. The block is an enum block_size, so that its rows
 * can follow the panel. */
struct configuration {
    int ordering, panel, prefetch, stream, density, block;
    int in_place; /* or 0: the index of a kernel that leaves a column-major X where it is */
};

struct configured {
    struct candidate *candidate; /* its analysis is `work` */
    struct configuration config;
    double work[WORK_KINDS];
    bool is_eligible; /* plain CSR is there even if a forced choice rules it out */
};

/* It lives in the tuning's pool. Each reordered matrix's analysis is its locality profile, and the
 * predictor's model is a cost model. */
struct configurations {
    struct tuning *tuning;
    lartune_values values;
    struct configured *all[MAX_CONFIGURATIONS]; /* plain CSR is the first */
    int count;
    struct configured *fastest; /* once hill climbing has found it */
};

/* Enters every configuration that the request allows, with each density at the cost model's
 * threshold. NULL on failure. */
struct configurations *configurations_open(struct tuning *tuning, lartune_values values);

/* Lists it with no prediction, and with the parameters that its kernel suggests. NULL on failure.
 */
struct configured *configurations_add(struct configurations *space, struct configuration config,
                                      int kernel);

/* Finds it, or else enters it. NULL on failure. */
struct configured *configurations_find(struct configurations *space, struct configuration config);

/* Whether the request and the machine allow it. */
bool configurations_allow(const struct configurations *space, struct configuration config);

/* The density from which the cost model prefers a tile. */
bool configurations_density(struct configurations *space, struct configuration config,
                            int *density);

/* Its time, measured or else predicted, with its share of the loading. There is a small penalty for
 * each of the split, the reordering, the panels, the blocks, and streaming, after which the
 * caller finds no Y in the cache. */
double configured_cost(const struct configurations *space, const struct configured *e,
                       bool as_measured);

/* The eligible one that is predicted best, among those on an ordering and of a kernel. Either may
 * be -1, for any. NULL if there is none. */
struct configured *configurations_best(const struct configurations *space, int ordering,
                                       int kernel);

/* Times the best prediction on each ordering. From the fastest it then changes one thing at a time,
 * and moves work between the engines, until the time stops falling. The times that it leaves are
 * all on one scale, and include plain CSR's. NULL on failure. */
struct configured *hill_climb(struct configurations *space);
