/* Patterns on a square or cubic grid. */
#include <math.h>
#include <stdlib.h>

#include "core/numeric.h"
#include "core/random.h"
#include "generate/generate.h"

static const double ELEMENT_SHARE = 0.7; /* of the cells; the others are pores */

struct grid {
    int64_t side;
    uint64_t cell_seed;
};

/* The chance that a grid point is joined to the neighbour along this many axes at once. Random
 * diagonals give meshes the degrees of a triangulation: 6 in the plane, 14 in space. */
static double link_chance(enum matrix_kind kind, int axes) {
    static const double chances[][3] = {
        [KIND_STENCIL5] = {1, 0, 0}, [KIND_STENCIL7] = {1, 0, 0},    [KIND_STENCIL27] = {1, 1, 1},
        [KIND_MESH2D] = {1, 0.5, 0}, [KIND_MESH3D] = {1, 0.5, 0.25}, [KIND_ROAD] = {0.55, 0.15, 0},
    };
    return chances[kind][axes - 1];
}

/* Whether a hexahedron has both points among its corners. A cell goes by its least corner. */
static bool share_element(const struct grid *g, const int64_t *from, const int64_t *to) {
    for (int corner = 0; corner < 8; corner++) {
        uint64_t cell = 0;
        bool holds_both = true;
        for (int axis = 0; axis < 3; axis++) {
            int64_t least = max64(from[axis], to[axis]) - (corner >> axis & 1);
            holds_both &= least >= 0 && least <= min64(from[axis], to[axis]) && least < g->side - 1;
            cell = cell * g->side + least;
        }
        if (holds_both && random_unit(&(uint64_t){g->cell_seed + cell}) < ELEMENT_SHARE)
            return true;
    }
    return false;
}

bool generate_grid(enum matrix_kind kind, int32_t vertices, uint64_t *seed, struct pool *pool,
                   struct triplets *edges) {
    bool flat = kind == KIND_STENCIL5 || kind == KIND_MESH2D || kind == KIND_ROAD;
    int64_t side = (int64_t)(flat ? sqrt(vertices) : cbrt(vertices + 0.5));
    int64_t depth = flat ? 1 : side, n = side * side * depth;
    struct grid g = {side, kind == KIND_FEM ? random_next(seed) : 0};
    *edges = triplets_new(n, n, n * (flat ? 4 : 13), pool);
    for (int64_t v = 0; edges->entries && v < n; v++) {
        const int64_t from[3] = {v % side, v / side % side, v / (side * side)};
        for (int direction = 14; direction < 27; direction++) { /* the forward half of 3 x 3 x 3 */
            int dx = direction % 3 - 1, dy = direction / 3 % 3 - 1, dz = direction / 9 - 1;
            int64_t x = from[0] + dx, y = from[1] + dy, z = from[2] + dz;
            if (x < 0 || x >= side || y < 0 || y >= side || z >= depth) continue;
            if (kind == KIND_FEM
                    ? share_element(&g, from, (int64_t[]){x, y, z})
                    : random_unit(seed) < link_chance(kind, abs(dx) + abs(dy) + abs(dz)))
                triplets_add(edges, v, (z * side + y) * side + x, 1);
        }
    }
    return edges->entries != NULL;
}
