#include <math.h>
#include <stdlib.h>

#include "core/numeric.h"
#include "core/random.h"
#include "select/generate.h"

const char *const kind_names[KIND_COUNT] = {
    "stencil5", "stencil7", "stencil27", "mesh2d", "mesh3d", "road", "band", "rmat", "community"};

/* The chance that a grid point is joined to the neighbour along this many axes at once. */
static double grid_chance(enum matrix_kind kind, int axes) {
    static const double chances[][3] = {
        [KIND_STENCIL5] = {1, 0, 0}, [KIND_STENCIL7] = {1, 0, 0},    [KIND_STENCIL27] = {1, 1, 1},
        [KIND_MESH2D] = {1, 0.5, 0}, [KIND_MESH3D] = {1, 0.5, 0.25}, [KIND_ROAD] = {0.55, 0.15, 0},
    };
    return chances[kind][axes - 1];
}

/* Random diagonals give meshes the degrees of a triangulation: 6 in the plane, 14 in space. */
static bool grid(enum matrix_kind kind, int64_t vertices, uint64_t *seed, struct pool *pool,
                 struct triplets *edges) {
    bool flat = kind == KIND_STENCIL5 || kind == KIND_MESH2D || kind == KIND_ROAD;
    int64_t side = (int64_t)(flat ? sqrt((double)vertices) : cbrt((double)vertices + 0.5));
    int64_t depth = flat ? 1 : side, n = side * side * depth;
    *edges = (struct triplets){(int32_t)n, (int32_t)n, 0,
                               pool_take(pool, n * (flat ? 4 : 13), sizeof *edges->entries)};
    for (int64_t v = 0; edges->entries && v < n; v++) {
        for (int direction = 14; direction < 27; direction++) { /* the forward half of 3 x 3 x 3 */
            int dx = direction % 3 - 1, dy = direction / 3 % 3 - 1, dz = direction / 9 - 1;
            int64_t x = v % side + dx, y = v / side % side + dy, z = v / (side * side) + dz;
            if (x < 0 || x >= side || y < 0 || y >= side || z >= depth) continue;
            if (random_unit(seed) < grid_chance(kind, abs(dx) + abs(dy) + abs(dz)))
                triplets_add(edges, v, (z * side + y) * side + x, 1);
        }
    }
    return edges->entries != NULL;
}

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

bool generate_edges(const struct recipe *recipe, uint64_t *seed, struct pool *pool,
                    struct triplets *edges) {
    int32_t n = (int32_t)max64(recipe->rows / recipe->block, 1);
    if (recipe->kind <= KIND_ROAD) return grid(recipe->kind, n, seed, pool, edges);
    int64_t count = (int64_t)n * recipe->degree;
    *edges = (struct triplets){n, n, 0, pool_take(pool, count, sizeof *edges->entries)};
    if (!edges->entries) return false;
    if (recipe->kind == KIND_BAND) band(count / 2, seed, edges);
    if (recipe->kind == KIND_RMAT) rmat(count, seed, edges);
    if (recipe->kind == KIND_COMMUNITY) community(recipe->degree, seed, edges);
    return true;
}
