#include <math.h>

#include "core/numeric.h"
#include "core/random.h"
#include "select/training.h"

/* Meshes come twice: they are where the choice is closest. */
static const enum matrix_kind rotation[] = {
    KIND_MESH3D, KIND_RMAT,     KIND_STENCIL7, KIND_MESH2D,    KIND_BAND,     KIND_MESH3D,
    KIND_ROAD,   KIND_STENCIL5, KIND_MESH2D,   KIND_COMMUNITY, KIND_STENCIL27};

/* Full size and fully scattered. Chance alone rarely reaches the last bins, where a linear gate
 * would then extrapolate wildly. */
enum { WORST_CASE_EVERY = 9 };

/* Entries in a row; 0 where the recipe's degree decides. */
static const double row_lengths[KIND_COUNT] = {5, 7, 27, 7, 15, 3.5};

static bool chance(uint64_t *seed, double probability) {
    return random_unit(seed) < probability;
}

static double log_uniform(uint64_t *seed, double low, double high) {
    return low * pow(high / low, random_unit(seed));
}

static void choose_numbering(struct recipe *r, uint64_t *seed) {
    bool regular = r->kind <= KIND_STENCIL27 || r->kind == KIND_BAND;
    if (chance(seed, regular ? 0.8 : 0.15)) return;
    r->scatter = chance(seed, 0.5) ? 1 : log_uniform(seed, 0.03, 1);
    if (chance(seed, 0.3)) r->run = (int)log_uniform(seed, 2, 64);
    if (chance(seed, 0.25)) r->reach = (int32_t)log_uniform(seed, 1e4, 1e6);
}

/* Sizes favour the top of the range, since collections of real matrices supply the small ones. */
struct recipe corpus_recipe(int index, int64_t most_nonzeros) {
    uint64_t seed = (uint64_t)index << 32;
    struct recipe r = {.kind = rotation[index % COUNT_OF(rotation)], .block = 1, .run = 1};
    r.seed = random_next(&seed);
    r.degree = (int)log_uniform(&seed, 3, r.kind == KIND_BAND ? 100 : 30);
    if ((r.kind == KIND_MESH2D || r.kind == KIND_MESH3D) && chance(&seed, 0.25))
        r.block = 2 + (int)random_below(&seed, 3);
    if (chance(&seed, 0.45)) {
        bool graph = kind_is_directed(r.kind) || r.kind == KIND_ROAD;
        r.weights = graph                      ? WEIGHTS_PAGERANK
                    : r.kind <= KIND_STENCIL27 ? WEIGHTS_CONSTANT
                                               : WEIGHTS_RANDOM;
    }
    double nonzeros = (double)most_nonzeros * pow(30, -pow(random_unit(&seed), 1.5));
    bool worst_case = index % WORST_CASE_EVERY == WORST_CASE_EVERY - 1;
    if (worst_case) nonzeros = (double)most_nonzeros;
    double row_length = r.block * (row_lengths[r.kind] > 0 ? row_lengths[r.kind] : r.degree + 1);
    r.rows = (int32_t)fmin(fmax(nonzeros / row_length, 64), INT32_MAX);
    if (worst_case)
        r.scatter = 1;
    else
        choose_numbering(&r, &seed);
    return r;
}
