/* Patterns that are random graphs. */
#include <math.h>

#include "core/numeric.h"
#include "core/random.h"
#include "generate/generate.h"

/* Mostly short links, with a few of any length. */
static void band(int64_t count, uint64_t *seed, struct triplets *edges) {
    double width = 20 * pow(100, random_unit(seed)), far_share = 0.1 * random_unit(seed);
    while (edges->count < count) {
        int64_t u = random_below(seed, edges->rows);
        int64_t reach = random_unit(seed) < far_share ? edges->rows : (int64_t)width;
        triplets_add(edges, u, (u + 1 + random_below(seed, reach)) % edges->rows, 1);
    }
}

/* Each bit of the two ends picks a quadrant. The seed also sets the skew. */
static void rmat(int64_t count, uint64_t *seed, struct triplets *edges) {
    double a = 0.4 + 0.22 * random_unit(seed), b = (0.93 - a) / 2;
    while (edges->count < count) {
        int64_t u = 0, v = 0;
        for (int64_t size = 1; size < edges->rows; size *= 2) {
            double r = random_unit(seed);
            u = 2 * u + (r >= a + b);
            v = 2 * v + ((r >= a) ^ (r >= a + b) ^ (r >= a + 2 * b));
        }
        if (u < edges->rows && v < edges->rows) triplets_add(edges, u, v, 1);
    }
}

/* Groups of 30 to 30,000 vertices whose first members are the most linked. The seed also sets the
 * share of links that leave their group. */
static void community(int degree, uint64_t *seed, struct triplets *edges) {
    double leaving = 0.4 * pow(random_unit(seed), 2);
    for (int64_t first = 0, size = 0; first < edges->rows; first += size) {
        size = min64((int64_t)(30 * pow(1000, pow(random_unit(seed), 3))), edges->rows - first);
        for (int64_t link = 0; link < size * degree; link++) {
            int64_t u = first + (int64_t)((double)size * pow(random_unit(seed), 1.5));
            int64_t v = first + (int64_t)((double)size * pow(random_unit(seed), 2));
            triplets_add(edges, u,
                         random_unit(seed) < leaving ? random_below(seed, edges->rows) : v, 1);
        }
    }
}

/* A wire's length has a power law, as under Rent's rule. Up to a fifth of the wires end on one of a
 * few supply rails. The seed sets the exponent, that share and the rails. */
static void circuit(int64_t count, uint64_t *seed, struct triplets *edges) {
    double exponent = 0.3 + 0.7 * random_unit(seed), supply_share = 0.2 * random_unit(seed);
    int64_t n = edges->rows, rails = (int64_t)random_log_uniform(seed, 1, 200);
    while (edges->count < count) {
        int64_t u = random_below(seed, n);
        double length = fmin(4 * pow(1 - random_unit(seed), -1 / exponent) - 3, 0x1p50);
        int64_t rail = (int64_t)((double)rails * pow(random_unit(seed), 3)) * n / rails;
        triplets_add(edges, u, random_unit(seed) < supply_share ? rail : (u + (int64_t)length) % n,
                     1);
    }
}

bool generate_graph(const struct recipe *recipe, int32_t vertices, uint64_t *seed,
                    struct pool *pool, struct triplets *edges) {
    int64_t count = (int64_t)vertices * recipe->degree;
    *edges = triplets_new(vertices, vertices, count, pool);
    if (!edges->entries) return false;
    if (recipe->kind == KIND_BAND) band(count / 2, seed, edges);
    if (recipe->kind == KIND_RMAT) rmat(count, seed, edges);
    if (recipe->kind == KIND_COMMUNITY) community(recipe->degree, seed, edges);
    if (recipe->kind == KIND_CIRCUIT) circuit(count / 2, seed, edges);
    return true;
}
