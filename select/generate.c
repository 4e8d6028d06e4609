#include "select/generate.h"

#include <math.h>

#include "core/numeric.h"
#include "core/random.h"

const char *const weights_names[WEIGHTS_COUNT] = {"random", "constant", "pagerank"};

/* Each vertex's number. Whole runs change places, so a last short run stays where it is. */
static int32_t *number_vertices(const struct recipe *recipe, int32_t n, uint64_t *seed,
                                struct pool *pool) {
    int32_t runs = n / recipe->run;
    int64_t window = recipe->reach ? max64(recipe->reach / recipe->run, 1) : runs;
    int32_t *number = pool_take(pool, n, sizeof *number);
    int32_t *movers = pool_take(pool, runs, sizeof *movers);
    int32_t *places = pool_take(pool, runs, sizeof *places);
    if (pool->failed) return NULL;
    for (int32_t v = 0; v < n; v++) number[v] = v;
    for (int64_t first = 0; first < runs; first += window) {
        int32_t count = 0;
        for (int64_t run = first; run < min64(first + window, runs); run++) {
            movers[count] = places[count] = (int32_t)run;
            count += random_unit(seed) < recipe->scatter;
        }
        random_shuffle(seed, places, count);
        for (int32_t i = 0; i < count; i++)
            for (int offset = 0; offset < recipe->run; offset++)
                number[movers[i] * recipe->run + offset] = places[i] * recipe->run + offset;
    }
    return number;
}

static void add_pair(struct triplets *t, const struct recipe *recipe, int64_t i, int64_t j,
                     bool mirrored, uint64_t *seed) {
    double value = recipe->weights == WEIGHTS_RANDOM ? -0.5 - random_unit(seed) : -1;
    triplets_add(t, i, j, value);
    if (mirrored) triplets_add(t, j, i, value);
}

/* A dense block for each edge and for each vertex. The diagonal is left at zero. */
static void expand(const struct recipe *recipe, const struct triplets *edges, const int32_t *number,
                   uint64_t *seed, struct triplets *t) {
    int64_t block = recipe->block;
    for (const struct triplet *e = edges->entries; e < edges->entries + edges->count; e++)
        for (int64_t cell = 0; cell < block * block && e->row != e->col; cell++)
            add_pair(t, recipe, number[e->row] * block + cell / block,
                     number[e->col] * block + cell % block, !kind_is_directed(recipe->kind), seed);
    for (int64_t i = 0; i < t->rows; i++) {
        for (int64_t j = i - i % block; j < i; j++) add_pair(t, recipe, i, j, true, seed);
        if (recipe->weights != WEIGHTS_PAGERANK) triplets_add(t, i, i, 0);
    }
}

static void make_dominant(const struct csr *a, double *values) {
    for (int32_t i = 0; i < a->rows; i++) {
        double sum = 0.01;
        for (int64_t k = a->offsets[i]; k < a->offsets[i + 1]; k++) sum += fabs(values[k]);
        for (int64_t k = a->offsets[i]; k < a->offsets[i + 1]; k++)
            if (a->indices[k] == i) values[k] = sum;
    }
}

static bool make_stochastic(const struct csr *a, double *values, struct pool *scratch) {
    int32_t *lengths = pool_take_zeroed(scratch, a->cols, sizeof *lengths);
    if (!lengths) return false;
    for (int64_t k = 0; k < a->nnz; k++) lengths[a->indices[k]]++;
    for (int64_t k = 0; k < a->nnz; k++) values[k] = 1.0 / lengths[a->indices[k]];
    return true;
}

bool generate_matrix(const struct recipe *recipe, struct pool *pool, struct csr *a) {
    SCOPED_POOL(scratch);
    uint64_t seed = recipe->seed;
    struct triplets edges;
    if (!generate_edges(recipe, &seed, &scratch, &edges)) return false;
    const int32_t *number = number_vertices(recipe, edges.rows, &seed, &scratch);
    int32_t n = edges.rows * recipe->block;
    int64_t blocks = edges.count * (kind_is_directed(recipe->kind) ? 1 : 2) + edges.rows;
    struct triplets t = {
        n, n, 0, pool_take(&scratch, blocks * recipe->block * recipe->block, sizeof *t.entries)};
    if (!number || !t.entries) return false;
    expand(recipe, &edges, number, &seed, &t);
    if (!csr_from_triplets(&t, pool, a)) return false;
    double *values = (double *)a->values; /* just made, and this function's to change */
    if (recipe->weights == WEIGHTS_PAGERANK) return make_stochastic(a, values, &scratch);
    make_dominant(a, values);
    return true;
}
