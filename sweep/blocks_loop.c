#include "sweep/blocks.h"
#include "sweep/row_update.h"

enum { VALUES_AHEAD = 2048 }; /* bytes */

/* A node, whose number of rows is a constant wherever these functions are inlined. */
struct placed_node {
    const struct blocks_side *side;
    const struct node *node;
    const int32_t *indices;
    int64_t lowest, rows;
};

/* sum + the `count` rows at `values` of a matrix with this stride, times v. */
ALWAYS_INLINE lanes add_columns(lanes sum, const real *values, int count, int64_t stride,
                                const real *v, int64_t columns) {
    for (int64_t j = 0; j < columns * stride; j += LINE_REALS)
        prefetch_ahead(values + j, VALUES_AHEAD);
    lanes product = lanes_multiply(lanes_load_first(values, count), lanes_broadcast(v[0]));
    for (int64_t j = 1; j < columns; j++)
        product =
            lanes_fma(lanes_load_first(values + j * stride, count), lanes_broadcast(v[j]), product);
    return lanes_add(sum, product);
}

ALWAYS_INLINE int strip_rows(struct placed_node n, int64_t done) {
    return n.rows - done < LANES ? (int)(n.rows - done) : LANES;
}

/* Returns what follows the columns. */
ALWAYS_INLINE const real *sum_columns(struct placed_node n, const real *x, int64_t width,
                                      real *own) {
    const real *values = n.node->values;
    for (int64_t done = 0; done < n.rows; done += LANES) {
        lanes sum = lanes_broadcast(0);
        for (int32_t i = 0; i < n.node->indices; i++)
            sum = add_columns(sum, values + i * width * n.rows + done, strip_rows(n, done), n.rows,
                              x + n.indices[i], width);
        lanes_store(own + done, sum);
    }
    return values + n.node->indices * width * n.rows;
}

ALWAYS_INLINE void substitute(const struct update *u, struct placed_node n, const real *values,
                              const real *own, bool is_lower) {
    real unknowns[LANES];
    for (int64_t step = 0; step < n.rows && step < LANES; step++) {
        int64_t i = is_lower ? step : n.rows - 1 - step;
        real sum = own[i];
        for (int64_t k = 0; k < step; k++) sum += *values++ * unknowns[k];
        update_row(u, n.lowest + i, sum, n.side->has_pivots ? *values++ : 1);
        unknowns[step] = u->x[n.lowest + i];
    }
}

ALWAYS_INLINE void apply_inverse(const struct update *u, struct placed_node n, const real *inverse,
                                 real *own) {
    for (int64_t i = 0; i < n.rows; i++) own[i] = take_remainder(u, n.lowest + i, own[i]);
    for (int64_t done = 0; done < n.rows; done += LANES) {
        real solved[LANES];
        lanes_store(solved, add_columns(lanes_broadcast(0), inverse + done, strip_rows(n, done),
                                        n.rows, own, n.rows));
        for (int i = 0; i < strip_rows(n, done); i++)
            put_unknown(u, n.lowest + done + i, u->gain * solved[i]);
    }
}

/* `own` has room for the rows, in whole vectors. */
ALWAYS_INLINE void update_node(const struct update *u, struct placed_node n, real *own) {
    const real *rest =
        n.node->is_square ? sum_columns(n, u->x, n.rows, own) : sum_columns(n, u->x, 1, own);
    if (n.side->substitutes && n.side->side == SIDE_LOWER)
        substitute(u, n, rest, own, true);
    else if (n.side->substitutes)
        substitute(u, n, rest, own, false);
    else if (n.side->has_pivots && !u->only_sums)
        apply_inverse(u, n, rest, own);
    else
        for (int64_t i = 0; i < n.rows; i++) update_row(u, n.lowest + i, own[i], 1);
}

struct cursor {
    const struct node *node;
    const int32_t *indices;
    int64_t edge; /* the next node's first row, or in an upper side the one after its last */
};

/* Takes the nodes while they have this many rows. */
ALWAYS_INLINE void update_nodes(const struct blocks_side *given, const struct pass *pass,
                                struct cursor *at, int64_t rows, real *own) {
    const struct blocks_side side = *given;
    const struct update u = update_of(pass);
    struct cursor c = *at;
    do {
        c.edge += side.side == SIDE_LOWER ? rows : -rows;
        int64_t lowest = side.side == SIDE_LOWER ? c.edge - rows : c.edge;
        update_node(&u, (struct placed_node){&side, c.node, c.indices, lowest, rows}, own);
        c.indices += c.node++->indices;
    } while (c.node < side.nodes + side.count && c.node->rows == rows);
    *at = c;
}

#define NODE_LOOP(name, rows, room)                                                                \
    static void name(const struct blocks_side *side, const struct pass *pass, struct cursor *at) { \
        real own[room];                                                                            \
        update_nodes(side, pass, at, rows, own);                                                   \
    }
NODE_LOOP(nodes_of_1, 1, LANES)
NODE_LOOP(nodes_of_2, 2, LANES)
NODE_LOOP(nodes_of_3, 3, LANES)
NODE_LOOP(nodes_of_4, 4, LANES)
NODE_LOOP(nodes_of_5, 5, LANES)
NODE_LOOP(nodes_of_6, 6, LANES)
NODE_LOOP(nodes_of_any, at->node->rows, MAX_BLOCK_SIZE)

void VARIANT(blocks_pass)(const void *layout, const struct pass *pass) {
    static void (*const loops[])(const struct blocks_side *, const struct pass *,
                                 struct cursor *) = {
        nodes_of_any, nodes_of_1, nodes_of_2, nodes_of_3, nodes_of_4, nodes_of_5, nodes_of_6};
    enum { UNROLLED = sizeof loops / sizeof *loops - 1 };
    const struct blocks_side *side = layout;
    struct cursor at = {side->nodes, side->indices, side->side == SIDE_LOWER ? 0 : side->rows};
    while (at.node < side->nodes + side->count)
        loops[at.node->rows <= UNROLLED ? at.node->rows : 0](side, pass, &at);
}
