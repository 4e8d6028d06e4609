#include "sweep/nodes.h"

#include <string.h>

#include "core/inline.h"
#include "kernel/store.h"

struct builder {
    const struct splitting *s;
    struct nodes_side laid;
    int64_t index_count;
    column_scaler *scale;
    struct store values, pivots;
};

/* Whether the row's columns are those of the row before it in the sweep, and that row. */
static bool extends_node(const struct splitting *s, enum side side, int32_t before, int32_t row) {
    struct half_row earlier = half_row(s, side, before), h = half_row(s, side, row);
    return h.length == earlier.length + 1 &&
           h.columns[in_sweep_order(side, earlier.length, h.length)] == before &&
           memcmp(h.columns + (side == SIDE_UPPER), earlier.columns,
                  earlier.length * sizeof *h.columns) == 0;
}

static int32_t node_rows(const struct builder *b, int32_t step, int32_t node) {
    const struct splitting *s = b->s;
    enum side side = b->laid.side;
    if (s->starts) {
        int32_t block = in_sweep_order(side, node, s->blocks);
        return s->starts[block + 1] - s->starts[block];
    }
    int32_t rows = 1;
    while (rows < MOST_SUBSTITUTED && rows < s->a.rows - step &&
           extends_node(s, side, in_sweep_order(side, step + rows - 1, s->a.rows),
                        in_sweep_order(side, step + rows, s->a.rows)))
        rows++;
    return rows;
}

static void write_indices(struct builder *b, struct half_row h, struct node *node) {
    int32_t rows = node->rows;
    node->is_square = h.length % rows == 0;
    for (int32_t k = 0; node->is_square && k < h.length; k += rows)
        node->is_square = h.columns[k + rows - 1] == h.columns[k] + rows - 1;
    int64_t width = node->is_square ? rows : 1;
    node->indices = (int32_t)(h.length / width);
    for (int32_t i = 0; i < node->indices; i++)
        b->laid.indices[b->index_count++] =
            h.columns[in_sweep_order(b->laid.side, i, node->indices) * width];
}

ALWAYS_INLINE void write_columns(const struct builder *b, const struct node *node, int32_t lowest,
                                 lartune_value_type type, void *to) {
    const struct splitting *s = b->s;
    const enum side side = b->laid.side;
    const int64_t rows = node->rows, width = node->is_square ? rows : 1;
    for (int32_t i = 0; i < rows; i++) {
        struct half_row h = half_row(s, side, lowest + i);
        int64_t first = h.first + (side == SIDE_LOWER ? 0 : h.length - node->indices * width);
        for (int32_t index = 0; index < node->indices; index++) {
            int64_t from = first + in_sweep_order(side, index, node->indices) * width;
            for (int64_t j = 0; j < width; j++)
                value_set(to, type, (index * width + j) * rows + i,
                          -value_get(s->a.values, type, from + j));
        }
    }
}

/* Returns the number of values. */
static int64_t write_substitution(const struct builder *b, int32_t lowest, int32_t rows, void *to) {
    const struct splitting *s = b->s;
    enum side side = b->laid.side;
    int64_t at = 0;
    for (int32_t step = 0; step < rows; step++) {
        int32_t row = lowest + in_sweep_order(side, step, rows);
        struct half_row h = half_row(s, side, row);
        for (int32_t k = h.length - step; k < h.length; k++)
            value_set(to, s->a.type, at++,
                      -csr_value(&s->a, h.first + in_sweep_order(side, k, h.length)));
        if (b->laid.has_pivots)
            value_set(to, s->a.type, at++, value_get(s->pivots, s->a.type, row));
    }
    return at;
}

static bool write_pivots(struct builder *b, int32_t lowest, struct node *node) {
    const struct splitting *s = b->s;
    size_t size = value_size(s->a.type), count = (size_t)node->rows * node->rows;
    node->pivots = NULL;
    if (s->starts && !b->laid.has_pivots) return true;
    char *room = store_room(&b->pivots, count * size);
    if (!room) return false;
    if (s->starts) {
        int64_t at = s->pivot_starts[in_sweep_order(b->laid.side, b->laid.count, s->blocks)];
        memcpy(room, (const char *)s->pivots + at * size, count * size);
    } else {
        count = write_substitution(b, lowest, node->rows, room);
    }
    node->pivots = store_keep(&b->pivots, count * size);
    return true;
}

static bool write_node(struct builder *b, int32_t step, struct node *node) {
    const struct splitting *s = b->s;
    enum side side = b->laid.side;
    int32_t rows = node_rows(b, step, b->laid.count), first = in_sweep_order(side, step, s->a.rows);
    int32_t lowest = side == SIDE_LOWER ? first : first - rows + 1;
    struct half_row h = half_row(s, side, first);
    size_t bytes = (size_t)h.length * rows * value_size(s->a.type);
    void *values = store_room(&b->values, bytes);
    node->rows = (int16_t)rows;
    if (!values || !write_pivots(b, lowest, node)) return false;
    write_indices(b, h, node);
    if (s->a.type == LARTUNE_F64)
        write_columns(b, node, lowest, LARTUNE_F64, values);
    else
        write_columns(b, node, lowest, LARTUNE_F32, values);
    if (s->starts && node->pivots) b->scale(node->pivots, rows, values, h.length);
    node->values = store_keep(&b->values, bytes);
    return true;
}

static bool lay_out(const struct side_job *job, struct laid_side *laid) {
    SCOPED_POOL(scratch);
    const struct splitting *s = job->splitting;
    struct builder *b = pool_take_zeroed(&scratch, 1, sizeof *b);
    if (!b) return false;
    struct nodes_side *side = &b->laid;
    *side = (struct nodes_side){job->side,
                                s->form.has_pivots[job->side],
                                .substitutes = !s->starts,
                                .rows = s->a.rows,
                                .nodes = pool_take(&scratch, s->blocks, sizeof *side->nodes),
                                .indices = pool_take(&scratch, s->a.nnz, sizeof *side->indices)};
    if (scratch.failed) return false;
    b->s = s;
    b->scale = LOOP_OF_TYPE(column_scaler, nodes_scale, s->a.type, job->setup->isa);
    b->values.pool = b->pivots.pool = job->pool;
    for (int32_t step = 0; step < s->a.rows; step += side->nodes[side->count++].rows) {
        struct node *node = &side->nodes[side->count];
        if (!write_node(b, step, node)) return false;
        laid->pieces +=
            step > 0 && (node->indices != node[-1].indices || node->rows != node[-1].rows);
    }
    laid->links = side->count;
    side->nodes = pool_copy(job->pool, side->nodes, side->count, sizeof *side->nodes);
    side->indices = pool_copy(job->pool, side->indices, b->index_count, sizeof *side->indices);
    laid->loop = LOOP_OF_TYPE(pass_loop, nodes_pass, s->a.type, job->setup->isa);
    laid->layout = pool_copy(job->pool, side, 1, sizeof *side);
    return !job->pool->failed;
}

static bool takes(const struct splitting *s) {
    return !s->is_ragged && !s->must_divide;
}

const struct side_format nodes_format = {.takes = takes, .lay_out = lay_out};
