#include "generate/generate.h"

#include <math.h>

#include "core/memory.h"
#include "core/numeric.h"
#include "core/random.h"

const char *const kind_names[KIND_COUNT] = {
    "stencil5", "stencil7", "stencil27", "mesh2d",  "mesh3d", "road", "fem",
    "band",     "rmat",     "community", "circuit", "lp",     "layer"};
const char *const weights_names[WEIGHTS_COUNT] = {"random",      "constant", "pagerank",
                                                  "unsymmetric", "few",      "half"};

/* In [0.5, 1.5). */
static double draw_weight(enum weights weights, uint64_t *seed) {
    if (weights == WEIGHTS_CONSTANT || weights == WEIGHTS_PAGERANK) return 1;
    if (weights == WEIGHTS_FEW) return 0.5 + (double)random_below(seed, 32) / 33;
    if (weights == WEIGHTS_HALF) return 0.5 + (double)random_below(seed, 1024) / 1024;
    return 0.5 + random_unit(seed);
}

static void add_pair(struct triplets *t, const struct recipe *recipe, int64_t i, int64_t j,
                     bool mirrored, uint64_t *seed) {
    double value = -draw_weight(recipe->weights, seed);
    triplets_add(t, i, j, value);
    if (recipe->weights == WEIGHTS_UNSYMMETRIC) value = -draw_weight(recipe->weights, seed);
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

static bool assemble_graph(const struct recipe *recipe, struct pool *pool, struct csr *a) {
    SCOPED_POOL(scratch);
    uint64_t seed = recipe->seed;
    int32_t vertices = (int32_t)max64(recipe->rows / recipe->block, 1);
    struct triplets edges;
    if (!(recipe->kind <= KIND_FEM ? generate_grid(recipe->kind, vertices, &seed, &scratch, &edges)
                                   : generate_graph(recipe, vertices, &seed, &scratch, &edges)))
        return false;
    const int32_t *number = numbering_draw(&recipe->numbering, edges.rows, &seed, &scratch);
    int32_t n = edges.rows * recipe->block;
    int64_t blocks = edges.count * (kind_is_directed(recipe->kind) ? 1 : 2) + edges.rows;
    struct triplets t = triplets_new(n, n, blocks * recipe->block * recipe->block, &scratch);
    if (!number || !t.entries) return false;
    expand(recipe, &edges, number, &seed, &t);
    return csr_from_triplets(&t, pool, a);
}

/* Values are drawn once repeats have been merged, so that no sum spoils their kind. */
static bool assemble_rectangle(const struct recipe *recipe, struct pool *pool, struct csr *a) {
    SCOPED_POOL(scratch);
    uint64_t seed = recipe->seed;
    struct triplets t;
    if (!generate_rectangle(recipe, &seed, &scratch, &t)) return false;
    const int32_t *row = numbering_draw(&recipe->numbering, t.rows, &seed, &scratch);
    const int32_t *col = numbering_draw(&recipe->numbering, t.cols, &seed, &scratch);
    if (!row || !col) return false;
    for (struct triplet *e = t.entries; e < t.entries + t.count; e++)
        *e = (struct triplet){row[e->row], col[e->col], 1};
    if (!csr_from_triplets(&t, pool, a)) return false;
    double *values = (double *)a->values;
    for (int64_t k = 0; k < a->nnz; k++) {
        values[k] = draw_weight(recipe->weights, &seed);
        if (recipe->weights != WEIGHTS_CONSTANT && random_next(&seed) & 1) values[k] *= -1;
    }
    return true;
}

/* Somewhat fewer entries than are drawn, so that only a hopeless size is refused. */
static bool check_room(const struct recipe *r) {
    static const double grid_row[] = {4, 6, 24, 6, 13, 3, 15}; /* by kind */
    double per_row = r->kind <= KIND_FEM     ? grid_row[r->kind] * r->block
                     : r->kind == KIND_LP    ? (double)r->cols * r->degree / r->rows
                     : r->kind == KIND_LAYER ? (1 - r->sparsity) * r->cols
                                             : 0.9 * r->degree * r->block;
    return triplets_check_room(r->rows, kind_is_rectangular(r->kind) ? r->cols : r->rows,
                               per_row * r->rows, false, memory_limit());
}

bool generate_matrix(const struct recipe *recipe, struct pool *pool, struct csr *a) {
    SCOPED_POOL(scratch);
    bool is_graph = !kind_is_rectangular(recipe->kind);
    if (!check_room(recipe) || !(is_graph ? assemble_graph : assemble_rectangle)(recipe, pool, a))
        return false;
    double *values = (double *)a->values; /* just made, and this function's to change */
    if (recipe->weights == WEIGHTS_PAGERANK) return make_stochastic(a, values, &scratch);
    if (is_graph) make_dominant(a, values);
    return true;
}
