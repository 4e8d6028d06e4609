#include "sweep/nodes.h"
#include "sweep/row_update.h"
#include "sweep/short_vector.h"

enum { VALUES_AHEAD = 2048 }; /* bytes */

/* A node, whose number of rows is a constant wherever these functions are inlined. */
struct placed_node {
    const struct nodes_side *side;
    const struct node *node;
    const int32_t *indices;
    int64_t lowest, rows;
};

/* A large node is taken four rows at a time. */
ALWAYS_INLINE int strip_rows(int64_t rows, int64_t done) {
    return rows - done <= SHORT_LENGTH ? (int)(rows - done) : 4;
}

ALWAYS_INLINE void prefetch_values(const real *values, int64_t count) {
    for (int64_t j = 0; j < count; j += LINE_REALS) prefetch_ahead(values + j, VALUES_AHEAD);
}

ALWAYS_INLINE void add_columns(struct short_vector *sum, struct placed_node n, const real *x,
                               int64_t width, int64_t done) {
    const real *values = (const real *)n.node->values + done;
    for (int32_t i = 0; i < n.node->indices; i++, values += width * n.rows) {
        prefetch_values(values, width * n.rows);
        short_add_product(sum, values, n.rows, x + n.indices[i], width, strip_rows(n.rows, done));
    }
}

ALWAYS_INLINE void sum_node(struct short_vector *sum, struct placed_node n, const real *x,
                            int64_t done) {
    if (n.node->is_square)
        add_columns(sum, n, x, n.rows, done);
    else
        add_columns(sum, n, x, 1, done);
}

/* Each row waits for the one before, so whatever else it needs is added first. */
ALWAYS_INLINE void substitute(const struct update *u, struct placed_node n, const real *own,
                              bool is_lower) {
    const real *values = n.node->pivots;
    real unknowns[MOST_SUBSTITUTED];
    prefetch_values(values, n.rows * (n.rows + 1) / 2);
    for (int64_t step = 0; step < n.rows && step < MOST_SUBSTITUTED; step++) {
        int64_t i = is_lower ? step : n.rows - 1 - step, row = n.lowest + i;
        real sum = u->sums ? own[i] : take_remainder(u, row, own[i]);
        for (int64_t k = 0; k < step; k++) sum += *values++ * unknowns[k];
        real pivot = n.side->has_pivots ? *values++ : 1;
        if (u->sums) update_row(u, row, sum, pivot);
        unknowns[step] = u->sums ? u->x[row] : put_unknown(u, row, u->gain * pivot * sum);
    }
}

ALWAYS_INLINE void update_supernode(const struct update *u, struct placed_node n) {
    real own[SHORT_LENGTH] = {0};
    struct short_vector sum = {0};
    sum_node(&sum, n, u->x, 0);
    short_store(own, &sum, (int)n.rows);
    if (n.side->side == SIDE_LOWER)
        substitute(u, n, own, true);
    else
        substitute(u, n, own, false);
}

/* The sums here have been multiplied by the inverse, on both sides. `b` is the node's part. */
ALWAYS_INLINE void update_strip(const struct update *u, struct placed_node n, const real *b,
                                int64_t done) {
    int count = strip_rows(n.rows, done);
    real *x = u->x + n.lowest + done, *sums = u->sums ? u->sums + n.lowest + done : NULL;
    struct short_vector own = {0}, given = {0}, known = {0};
    if (u->b && n.side->has_pivots) {
        prefetch_values(n.node->pivots, n.rows * n.rows);
        short_add_product(&given, (const real *)n.node->pivots + done, n.rows, b, n.rows, count);
    } else if (u->b) {
        short_set_scaled(&given, b + done, 1, count);
    }
    short_add(&known, &given, u->gain * u->b_scale, count);
    if (u->keeps) short_add_scaled(&known, x, u->keep, count);
    if (sums && !u->only_sums) short_add_scaled(&known, sums, u->gain, count);
    sum_node(&own, n, u->x, done);
    if (sums) short_store(sums, &own, count);
    short_add(&known, &own, u->gain, count);
    if (!u->only_sums) short_store(x, &known, count);
}

ALWAYS_INLINE void update_node(const struct update *u, struct placed_node n, bool is_large) {
    const real *b = u->b ? u->b + n.lowest : NULL;
    real kept[MAX_BLOCK_SIZE]; /* since b may be x, and a large node overwrites that as it goes */
    if (is_large && b) b = memcpy(kept, b, n.rows * sizeof *b);
    if (!is_large && n.side->substitutes)
        update_supernode(u, n);
    else
        for (int64_t done = 0; done < n.rows; done += strip_rows(n.rows, done))
            update_strip(u, n, b, done);
}

struct cursor {
    const struct node *node;
    const int32_t *indices;
    int64_t edge; /* the next node's first row, or in an upper side the one after its last */
};

/* Takes the nodes while they have this many rows. */
ALWAYS_INLINE void update_nodes(const struct nodes_side *given, const struct pass *pass,
                                struct cursor *at, int64_t rows, bool is_large) {
    const struct nodes_side side = *given;
    const struct update u = update_of(pass);
    struct cursor c = *at;
    do {
        c.edge += side.side == SIDE_LOWER ? rows : -rows;
        int64_t lowest = side.side == SIDE_LOWER ? c.edge - rows : c.edge;
        update_node(&u, (struct placed_node){&side, c.node, c.indices, lowest, rows}, is_large);
        c.indices += c.node++->indices;
    } while (c.node < side.nodes + side.count && c.node->rows == rows);
    *at = c;
}

#define NODE_LOOP(name, rows, is_large)                                                            \
    static void name(const struct nodes_side *side, const struct pass *pass, struct cursor *at) {  \
        update_nodes(side, pass, at, rows, is_large);                                              \
    }
NODE_LOOP(large_nodes, at->node->rows, true)
NODE_LOOP(nodes_of_1, 1, false)
NODE_LOOP(nodes_of_2, 2, false)
NODE_LOOP(nodes_of_3, 3, false)
NODE_LOOP(nodes_of_4, 4, false)
NODE_LOOP(nodes_of_5, 5, false)
NODE_LOOP(nodes_of_6, 6, false)
NODE_LOOP(nodes_of_7, 7, false)

void VARIANT(nodes_pass)(const void *layout, const struct pass *pass) {
    static void (*const loops[SHORT_LENGTH + 1])(const struct nodes_side *, const struct pass *,
                                                 struct cursor *) = {
        large_nodes, nodes_of_1, nodes_of_2, nodes_of_3,
        nodes_of_4,  nodes_of_5, nodes_of_6, nodes_of_7};
    const struct nodes_side *side = layout;
    struct cursor at = {side->nodes, side->indices, side->side == SIDE_LOWER ? 0 : side->rows};
    while (at.node < side->nodes + side->count)
        loops[at.node->rows <= SHORT_LENGTH ? at.node->rows : 0](side, pass, &at);
}

ALWAYS_INLINE void scale_columns(const real *square, int64_t rows, real *values, int64_t columns) {
    real column[MAX_BLOCK_SIZE];
    for (; columns > 0; columns--, values += rows) {
        for (int64_t i = 0; i < rows; i++) column[i] = values[i];
        for (int64_t done = 0; done < rows; done += strip_rows(rows, done)) {
            struct short_vector scaled = {0};
            short_add_product(&scaled, square + done, rows, column, rows, strip_rows(rows, done));
            short_store(values + done, &scaled, strip_rows(rows, done));
        }
    }
}

void VARIANT(nodes_scale)(const void *square, int64_t rows, void *values, int64_t columns) {
    if (rows == 3)
        scale_columns(square, 3, values, columns);
    else if (rows == 4)
        scale_columns(square, 4, values, columns);
    else
        scale_columns(square, rows, values, columns);
}
