#include "select/sptrsv/graph.h"

#include <math.h>

#include "core/numeric.h"

struct graph_row {
    int32_t dependencies, left, right;
};

/* Ties go to the earlier row. */
static int32_t merge_heaps(struct graph_row *rows, int32_t a, int32_t b) {
    int32_t top = -1, *link = &top;
    while (a >= 0 && b >= 0) {
        bool swaps = rows[b].dependencies < rows[a].dependencies ||
                     (rows[b].dependencies == rows[a].dependencies && b < a);
        int32_t least = swaps ? b : a;
        b = swaps ? a : b;
        a = rows[least].right;
        rows[least].right = rows[least].left;
        *link = least;
        link = &rows[least].left;
    }
    *link = a >= 0 ? a : b;
    return top;
}

/* `sign` is 1 or -1. */
static void tally(struct level_graph *g, const struct level *level, int sign) {
    g->count += sign * (level->rows > 0);
    g->cost += sign * (double)level->cost;
    g->cost_squares += sign * (double)level->cost * (double)level->cost;
    g->rows_squares += sign * (double)level->rows * level->rows;
}

static void put_row(struct level_graph *g, struct level *level, int32_t row, int32_t dependencies) {
    tally(g, level, -1);
    g->rows[row] = (struct graph_row){dependencies, -1, -1};
    *level = (struct level){level->cost + row_cost(dependencies), level->rows + 1,
                            merge_heaps(g->rows, level->cheapest, row)};
    tally(g, level, 1);
}

bool graph_open(struct level_graph *g, const struct triangle *t, struct pool *pool) {
    int32_t rows = t->below.rows;
    *g = (struct level_graph){
        .rewrite_room = (int32_t)min64((int64_t)MAX_REWRITES_PER_ROW * rows, MAX_REWRITES)};
    if (!substitution_open(&g->substitution, t, pool)) return false;
    g->first_count = g->substitution.levels.count;
    g->levels = pool_take(pool, g->first_count, sizeof *g->levels);
    g->rows = pool_take(pool, rows, sizeof *g->rows);
    g->rewrites = pool_take(pool, g->rewrite_room, sizeof *g->rewrites);
    if (pool->failed) return false;
    for (int32_t level = 0; level < g->first_count; level++)
        g->levels[level] = (struct level){.cheapest = -1};
    for (int32_t row = 0; row < rows; row++)
        put_row(g, &g->levels[g->substitution.levels.of_row[row]], row,
                csr_row_length(&t->below, row));
    return true;
}

bool graph_lift(struct level_graph *g, int32_t source, int32_t target) {
    struct level *from = &g->levels[source];
    int32_t row = from->cheapest;
    g->is_spent = g->is_spent || g->rewrite_count == g->rewrite_room ||
                  !substitute(&g->substitution, row, target);
    if (g->is_spent) return false;
    tally(g, from, -1);
    *from = (struct level){from->cost - row_cost(g->rows[row].dependencies), from->rows - 1,
                           merge_heaps(g->rows, g->rows[row].left, g->rows[row].right)};
    tally(g, from, 1);
    put_row(g, &g->levels[target], row, g->substitution.kept_count);
    g->substitution.levels.of_row[row] = target;
    g->rewrites[g->rewrite_count++] =
        (struct rewrite){callers_index(g->substitution.t, row), target};
    return true;
}

double graph_cost_cv(const struct level_graph *g) {
    return variation(g->cost, g->cost_squares, g->count);
}

double graph_rows_cv(const struct level_graph *g) {
    return variation(g->substitution.t->below.rows, g->rows_squares, g->count);
}

/* Where the costs are nearly even, the mean alone would leave few levels thin. */
double graph_thin_cost(const struct level_graph *g, double scale) {
    return scale * ratio(g->cost, g->count) * (1 + fmax(0, 1 - graph_cost_cv(g)));
}

bool graph_rewrites(const struct level_graph *g, struct pool *pool, struct rewrites *rewrites) {
    *rewrites = (struct rewrites){
        pool_copy(pool, g->rewrites, g->rewrite_count, sizeof *g->rewrites), g->rewrite_count};
    return rewrites->list != NULL;
}
