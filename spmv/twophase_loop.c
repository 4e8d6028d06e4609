#include "core/numeric.h"
#include "spmv/real.h"
#include "spmv/twophase.h"

enum { PREFETCH_BYTES = 2048 };

/* Reading the block in order is what brings it into the cache at full speed. */
static void load_block(const struct twophase_state *s, const real *x, int block, real *loaded) {
    int64_t first = (int64_t)block * s->tile_cols, count = min64(s->tile_cols, s->cols - first);
    const real *scale = s->column_values;
    if (!scale) {
        memcpy(loaded, x + first, count * sizeof *x);
        return;
    }
    for (int64_t j = 0; j < count; j++) loaded[j] = scale[first + j] * x[first + j];
}

ALWAYS_INLINE void scatter_tiles(const struct twophase_state *s, int block, const real *x,
                                 bool has_values) {
    const uint16_t *columns = s->columns;
    const real *values = s->values;
    int64_t k = s->first_entry[block];
    for (int64_t t = s->first_tile[block]; t < s->first_tile[block + 1]; t++) {
        real *out = (real *)s->products + (int64_t)s->tiles[t].first_group * LANES;
        for (uint32_t left = s->tiles[t].groups; left > 0; left--, k += LANES, out += LANES) {
            prefetch_ahead(columns + k, PREFETCH_BYTES / 2);
            lanes products = lanes_gather16(x, columns + k);
            if (has_values) {
                prefetch_ahead(values + k, PREFETCH_BYTES);
                products = lanes_multiply(products, lanes_load(values + k));
            }
            lanes_stream(out, products);
        }
    }
}

void VARIANT(twophase_scatter)(const void *state, const struct operands *operands, int part,
                               int worker) {
    const struct twophase_state *s = state;
    real *x = (real *)s->blocks + worker * s->block_length;
    load_block(s, operands->x, part, x);
    if (s->values)
        scatter_tiles(s, part, x, true);
    else
        scatter_tiles(s, part, x, false);
    lanes_fence();
}

void VARIANT(twophase_gather)(const void *state, const struct operands *operands, int part,
                              int worker) {
    const struct twophase_state *s = state;
    real *sums = (real *)s->blocks + worker * s->block_length;
    int64_t first = (int64_t)part * s->tile_rows, count = min64(s->tile_rows, s->rows - first);
    memset(sums, 0, count * sizeof *sums);
    sums[s->tile_rows] = 0;
    const real *products = s->products;
    const uint16_t *rows = s->bin_rows;
    for (int64_t k = s->bin_start[part], end = s->bin_start[part + 1]; k < end; k += LANES) {
        prefetch_ahead(products + k, PREFETCH_BYTES);
        prefetch_ahead(rows + k, PREFETCH_BYTES / 2);
        for (int lane = 0; lane < LANES; lane++) sums[rows[k + lane]] += products[k + lane];
    }
    put_rows((real *)operands->y + first, (real)operands->alpha, sums, (real)operands->beta, count);
}
