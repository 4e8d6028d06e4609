#include "tests/support/sweeps.h"

#include <string.h>

#include "matrix/triplets.h"

#include "tests/support/support.h"

enum { MOST_NODE_ROWS = 7, WIDEST_BLOCK = 32 };

static void add_block(struct triplets *t, const struct sweep_case *c, const int32_t *starts,
                      int32_t node, int32_t other, uint64_t *seed) {
    double scale = 0.12 / (1 + c->strays) / (c->node_rows ? c->node_rows : MOST_NODE_ROWS);
    uint64_t by_place = 1000 + other - node;
    if (other < 0 || other >= c->nodes) return;
    for (int32_t i = starts[node]; i < starts[node + 1]; i++)
        for (int32_t j = starts[other]; j < starts[other + 1]; j++) {
            double unit = random_unit(c->is_constant ? &by_place : seed);
            triplets_add(t, i, j, i == j ? 1 + unit : scale * (2 * unit - 1));
        }
}

/* Each row is reversed, and its first entry is stored as two halves. */
static struct csr untidy(const struct csr *a, struct pool *pool) {
    int64_t *offsets = take(pool, a->rows + 1L, sizeof *offsets), at = 0;
    int32_t *indices = take(pool, a->nnz + a->rows, sizeof *indices);
    double *values = take(pool, a->nnz + a->rows, sizeof *values);
    offsets[0] = 0;
    for (int32_t row = 0; row < a->rows; offsets[++row] = at)
        for (int64_t k = a->offsets[row + 1] - 1; k >= a->offsets[row] - 1; k--, at++) {
            int64_t from = max64(k, a->offsets[row]);
            indices[at] = a->indices[from];
            values[at] = csr_value(a, from) / (from == a->offsets[row] ? 2 : 1);
        }
    return (struct csr){a->rows, a->cols, at, offsets, indices, values, LARTUNE_F64};
}

struct csr sweep_matrix(const struct sweep_case *c, lartune_value_type type, struct pool *pool) {
    uint64_t seed = c->nodes;
    int32_t *starts = take(pool, c->nodes + 1L, sizeof *starts);
    starts[0] = 0;
    for (int32_t node = 0; node < c->nodes; node++)
        starts[node + 1] =
            starts[node] +
            (c->node_rows ? c->node_rows : 1 + (int)(MOST_NODE_ROWS * random_unit(&seed)));
    int64_t rows = starts[c->nodes], widest = c->node_rows ? c->node_rows : MOST_NODE_ROWS;
    struct triplets t = triplets_new(
        rows, rows, rows * widest * (1 + 2 * COUNT_OF(c->distances) + c->strays), pool);
    REQUIRE(t.entries);
    for (int32_t node = 0; node < c->nodes; node++) {
        add_block(&t, c, starts, node, node, &seed);
        for (int d = 0; d < 2 * COUNT_OF(c->distances); d++)
            if (c->distances[d / 2])
                add_block(&t, c, starts, node, node + (d % 2 ? 1 : -1) * c->distances[d / 2],
                          &seed);
        for (int i = 0; i < c->strays; i++)
            add_block(&t, c, starts, node, (int32_t)(c->nodes * random_unit(&seed)), &seed);
    }
    struct csr a;
    REQUIRE(csr_from_triplets(&t, pool, &a));
    if (c->is_untidy) a = untidy(&a, pool);
    REQUIRE(csr_set_type(&a, type, pool));
    return a;
}

void *sweep_vector(const struct csr *a, uint64_t seed, struct pool *pool) {
    void *v = take(pool, a->rows, value_size(a->type));
    for (int32_t i = 0; i < a->rows; i++) value_set(v, a->type, i, 2 * random_unit(&seed) - 1);
    return v;
}

static bool has_columns_of(const struct csr *a, int32_t row, int32_t other) {
    for (int64_t k = a->offsets[other]; k < a->offsets[other + 1]; k++) {
        bool found = false;
        for (int64_t own = a->offsets[row]; own < a->offsets[row + 1]; own++)
            found |= a->indices[own] == a->indices[k];
        if (!found) return false;
    }
    return true;
}

/* Returns the number of blocks. */
static int32_t find_blocks(const struct csr *a, const struct problem *p, int32_t *starts) {
    int32_t count = 0;
    for (int32_t row = 0, first = 0; row < a->rows; row++)
        if (row == 0 || row - first == p->block_size ||
            (p->by_inodes && !(has_columns_of(a, row, first) && has_columns_of(a, first, row))))
            starts[count++] = first = row;
    starts[count] = a->rows;
    return count;
}

struct block {
    int32_t first, size;
    double diagonal[WIDEST_BLOCK][WIDEST_BLOCK];
    double lower[WIDEST_BLOCK], upper[WIDEST_BLOCK]; /* each side's product with x */
};

static void take_block(const struct csr *a, const int32_t *start, const double *x,
                       struct block *b) {
    b->first = start[0];
    b->size = start[1] - start[0];
    for (int32_t i = 0; i < b->size; i++) {
        memset(b->diagonal[i], 0, b->size * sizeof(double));
        b->lower[i] = b->upper[i] = 0;
        for (int64_t k = a->offsets[b->first + i]; k < a->offsets[b->first + i + 1]; k++) {
            int32_t j = a->indices[k] - b->first;
            if (j >= 0 && j < b->size)
                b->diagonal[i][j] += csr_value(a, k);
            else
                (j < 0 ? b->lower : b->upper)[i] += csr_value(a, k) * x[a->indices[k]];
        }
    }
}

/* A dominant diagonal needs no pivoting. */
static void solve_block(struct block *b, double *v) {
    for (int32_t k = 0; k < b->size; k++)
        for (int32_t i = 0; i < b->size; i++) {
            double multiplier = i == k ? 0 : b->diagonal[i][k] / b->diagonal[k][k];
            for (int32_t j = k; j < b->size; j++)
                b->diagonal[i][j] -= multiplier * b->diagonal[k][j];
            v[i] -= multiplier * v[k];
        }
    for (int32_t i = 0; i < b->size; i++) v[i] /= b->diagonal[i][i];
}

double *relaxed(const struct csr *a, const struct problem *problem, const struct operands *o,
                const void *guess, struct pool *pool) {
    double *x = take(pool, a->rows, sizeof *x), v[WIDEST_BLOCK] = {0};
    int32_t *starts = take(pool, a->rows + 1L, sizeof *starts),
            count = find_blocks(a, problem, starts);
    struct block b;
    for (int32_t i = 0; i < a->rows; i++) x[i] = o->beta == 0 ? 0 : value_get(guess, a->type, i);
    for (int half = 0; half < 2 * o->iterations; half++) {
        if (o->sweep == (half % 2 ? LARTUNE_SWEEP_FORWARD : LARTUNE_SWEEP_BACKWARD)) continue;
        for (int32_t step = 0; step < count; step++) {
            take_block(a, starts + (half % 2 ? count - 1 - step : step), x, &b);
            for (int32_t i = 0; i < b.size; i++)
                v[i] = value_get(o->x, a->type, b.first + i) - b.lower[i] - b.upper[i];
            solve_block(&b, v);
            for (int32_t i = 0; i < b.size; i++)
                x[b.first + i] += o->alpha * (v[i] - x[b.first + i]);
        }
    }
    return x;
}

double *solved_by_factors(const struct csr *a, const struct problem *problem,
                          const struct operands *o, struct pool *pool) {
    double *x = take(pool, a->rows, sizeof *x), v[WIDEST_BLOCK] = {0};
    int32_t *starts = take(pool, a->rows + 1L, sizeof *starts),
            count = find_blocks(a, problem, starts);
    struct block b;
    for (int32_t i = 0; i < a->rows; i++) x[i] = o->alpha * value_get(o->x, a->type, i);
    for (int32_t block = 0; block < count; block++) {
        take_block(a, starts + block, x, &b);
        for (int32_t i = 0; i < b.size; i++) x[b.first + i] -= b.lower[i];
    }
    for (int32_t block = count - 1; block >= 0; block--) {
        take_block(a, starts + block, x, &b);
        for (int32_t i = 0; i < b.size; i++) v[i] = x[b.first + i] - b.upper[i];
        if (!problem->inverted_pivots) solve_block(&b, v);
        for (int32_t i = 0; i < b.size; i++) {
            x[b.first + i] = problem->inverted_pivots ? 0 : v[i];
            for (int32_t j = 0; problem->inverted_pivots && j < b.size; j++)
                x[b.first + i] += b.diagonal[i][j] * v[j];
        }
    }
    return x;
}
