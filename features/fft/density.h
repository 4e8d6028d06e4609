/* The sparsity pattern seen as an image. */
#pragma once

#include "matrix/csr.h"

struct image {
    int height, width;
    int64_t stride; /* from one row to the next; it leaves room to transform a row in place */
    double *pixels;
};

/* Each pixel is the share of its cells that hold a nonzero. No side exceeds `limit`. */
bool density_map(const struct csr *a, int limit, struct pool *pool, struct image *map);
/* Each pixel is the mean of the area that it covers. */
bool image_resize(const struct image *image, int side, struct pool *pool, struct image *resized);
/* Both in one step, without the memory or the time of the larger map. */
bool density_map_resized(const struct csr *a, int limit, int side, struct pool *pool,
                         struct image *resized);
