#include "kernel/real.h"
#include "spmv/merbit/merbit.h"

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

/* Reads, and masks, up to `vectors` vectors past the end, so that a short run takes no branch. */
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

/* A part's working space. It starts zeroed. */
struct tile_sums {
    _Alignas(64) real products[TILE_STEPS + MAX_MASKED];
    real rows[TILE_STEPS], carry;
    bool has_head;
};

/* Writes the rows that end in the tile, but for the part's first, which becomes its head. */
ALWAYS_INLINE void sum_tile(const struct merbit_state *s, const struct operands *operands, int part,
                            const struct merbit_tile *tile, struct tile_sums *t) {
    int count = (int)(tile[1].first_entry - tile->first_entry);
    int rows = tile[1].first_row - tile->first_row;
    real left_over = count <= 5 * rows    ? sum_rows(tile, t->products, count, 1, t->rows)
                     : count <= 12 * rows ? sum_rows(tile, t->products, count, 2, t->rows)
                                          : sum_rows(tile, t->products, count, 3, t->rows);
    if (rows == 0) {
        t->carry += left_over;
        return;
    }
    t->rows[0] += t->carry;
    t->carry = left_over;
    int heads = !t->has_head;
    if (heads) s->edges[part].head = t->rows[0];
    t->has_head = true;
    put_rows((real *)operands->y + tile->first_row + heads, (real)operands->alpha, t->rows + heads,
             (real)operands->beta, rows - heads);
}

void VARIANT(merbit_loop)(const void *state, const struct operands *operands, int part,
                          int worker) {
    (void)worker;
    const struct merbit_state *s = state;
    struct tile_sums sums = {0};
    const struct merbit_tile *end = s->tiles + merbit_first_tile(s, part + 1);
    for (const struct merbit_tile *tile = s->tiles + merbit_first_tile(s, part); tile < end;
         tile++) {
        multiply_tile(s->entries.indices + tile->first_entry,
                      (const real *)s->entries.values + tile->first_entry, operands->x,
                      (int)(tile[1].first_entry - tile->first_entry), sums.products);
        sum_tile(s, operands, part, tile, &sums);
    }
    s->edges[part].tail = sums.carry;
}
