#include "spmv/merbit.h"
#include "spmv/real.h"

enum { PREFETCH_BYTES = 4096 };

/* No branch depends on the rows here, so many misses on x are in flight at once. */
ALWAYS_INLINE void multiply_tile(const int32_t *indices, const real *values, const real *x,
                                 int count, real *products) {
    int k = 0;
    for (; k + LANES <= count; k += LANES) {
        prefetch_ahead(values + k, PREFETCH_BYTES);
        prefetch_ahead(indices + k, PREFETCH_BYTES);
        lanes_store(products + k,
                    lanes_multiply(lanes_load(values + k), lanes_gather32(x, indices + k)));
    }
    for (; k < count; k++) products[k] = values[k] * x[indices[k]];
}

/* Reads, and masks, up to `vectors` vectors past the end. Runs that fit in so many take no branch.
 */
ALWAYS_INLINE real sum_run(const real *products, int count, int vectors) {
    lanes sums = lanes_broadcast(0);
    for (; count > vectors * LANES; count -= LANES, products += LANES)
        sums = lanes_add(sums, lanes_load(products));
    for (int i = 0; i < vectors; i++, count -= LANES, products += LANES)
        sums = lanes_add(sums, lanes_keep_first(lanes_load(products), count));
    return lanes_sum(sums);
}

/* Stores the sum of each row that ends in the tile, and returns the sum of what is left over. */
ALWAYS_INLINE real sum_rows(const struct merbit_tile *tile, const real *products, int count,
                            int vectors, real *row_sums) {
    int rows = 0, start = 0;
    for (int lane = 0; lane < TILE_LANES; lane++) {
        for (uint64_t ends = tile->row_ends[lane]; ends; ends &= ends - 1) {
            int end = lane * LANE_STEPS + __builtin_ctzll(ends) - rows;
            row_sums[rows++] = sum_run(products + start, end - start, vectors);
            start = end;
        }
    }
    return sum_run(products + start, count - start, vectors);
}

void VARIANT(merbit_loop)(const void *state, const struct operands *operands, int part,
                          int worker) {
    (void)worker;
    const struct merbit_state *s = state;
    const real alpha = (real)operands->alpha, beta = (real)operands->beta;
    _Alignas(64) real products[TILE_STEPS + MAX_MASKED] = {0};
    real row_sums[TILE_STEPS] = {0}, carry = 0;
    const struct merbit_tile *first = s->tiles + merbit_first_tile(s, part);
    const struct merbit_tile *last = s->tiles + merbit_first_tile(s, part + 1);
    for (const struct merbit_tile *tile = first; tile < last; tile++) {
        int count = (int)(tile[1].first_entry - tile->first_entry);
        int rows = tile[1].first_row - tile->first_row;
        multiply_tile(s->entries.indices + tile->first_entry,
                      (const real *)s->entries.values + tile->first_entry, operands->x, count,
                      products);
        real left_over = count <= 5 * rows    ? sum_rows(tile, products, count, 1, row_sums)
                         : count <= 12 * rows ? sum_rows(tile, products, count, 2, row_sums)
                                              : sum_rows(tile, products, count, 3, row_sums);
        if (rows == 0) {
            carry += left_over;
            continue;
        }
        row_sums[0] += carry;
        carry = left_over;
        int heads = tile->first_row == first->first_row;
        if (heads) s->edges[part].head = row_sums[0];
        put_rows((real *)operands->y + tile->first_row + heads, alpha, row_sums + heads, beta,
                 rows - heads);
    }
    s->edges[part].tail = carry;
}
