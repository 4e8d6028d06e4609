/* The space of SpMM's candidates for one matrix, with their predicted times. */
#pragma once

#include "select/spmm/rates.h"
#include "select/tune.h"

enum block_size { BLOCK_NONE, BLOCK_IN_L1, BLOCK_IN_L2, BLOCK_SIZES };
enum { MAX_DESIGNS = 2048, DESIGN_PREFETCH_LINES = 96 };

/* The parameters, but that the block is by its cache, so that it can follow the panel. */
struct design {
    int ordering, panel, prefetch, stream, density, block;
};

struct entrant {
    struct candidate candidate; /* first, so that each leads to the other */
    struct design design;
    double work[WORK_KINDS];
    bool is_eligible; /* plain CSR is there even if a forced choice rules it out */
};

struct designs {
    struct study *study;
    lartune_values values;
    struct entrant *entrants[MAX_DESIGNS]; /* plain CSR is the first */
    int count;
    struct pool pool;
};

/* Enters every design that the request allows, with each density at the rates' threshold. */
bool designs_open(struct designs *designs, struct study *study, lartune_values values);
void designs_release(struct designs *designs);
#define SCOPED_DESIGNS(name) __attribute__((cleanup(designs_release))) struct designs name = {0}

/* Finds it, or else enters it. NULL on failure. */
struct entrant *designs_find(struct designs *designs, struct design design);
/* Whether the request and the machine allow it. */
bool designs_allow(const struct designs *designs, struct design design);
/* The rates' threshold for a design. */
bool designs_density(struct designs *designs, struct design design, int *density);

/* Its time, measured or else predicted, with its share of the loading. Each of the split, the
 * reordering and the reuse must earn its place. */
double entrant_cost(const struct designs *designs, const struct entrant *entrant, bool as_measured);
/* The eligible one that is predicted best, among those on an ordering and of a kernel. Either may
 * be -1, for any. NULL if there is none. */
struct entrant *designs_best(const struct designs *designs, int ordering, int kernel);
