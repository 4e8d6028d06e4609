/* What SpMM's cost depends on in one ordering of a matrix. A "use" is one entry's row of X. */
#pragma once

#include "features/rd/reuse.h"
#include "spmm/kernel.h"

enum { MAX_KEPT_STATISTICS = 64 };

/* The layout that some parameters give, scaled up from a sample of its bands. */
struct tile_statistics {
    int density, block, band_rows;
    double indices, values, tile_columns, tiled_entries, runs, staged_rows;
    double band_columns; /* each band's distinct ones, summed; only with a density or a block */
};

struct locality_profile {
    const struct csr *a;
    struct csr sample;        /* for tile statistics: the pattern of a, or of some of its columns */
    const int32_t *old_index; /* NULL for the original order */
    bool is_brief;            /* its samples are smaller */
    double first_uses, shares[REUSE_BINS]; /* the second is of the other uses, by distance */
    double x_jumps, y_jumps; /* the share of first uses, and of rows, out of sequence */
    double uneven;           /* the share of rows whose length is not the last one's */
    double tile_density;     /* of the nonempty columns of windows of equal height */
    struct tile_statistics tiles[MAX_KEPT_STATISTICS];
    int tiles_count;
};

struct locality_profile *profile_new(const struct csr *a, const int32_t *old_index,
                                     const struct machine *machine, bool is_brief,
                                     struct pool *pool);
/* The share of the reuses that come after more than so many other rows of X. */
double profile_share_beyond(const struct locality_profile *s, double rows);
/* Of the original order. False only if one side of the matrix dwarfs the other, so that ordering it
 * takes long, and X is hardly reused or never leaves the first cache. */
bool profile_invites_ordering(const struct locality_profile *profile, lartune_vectors vectors);
bool profile_tiles(struct locality_profile *profile, const struct kernel_setup *setup,
                   struct tile_statistics *tiles);
