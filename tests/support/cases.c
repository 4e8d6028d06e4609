#include "tests/support/cases.h"

#include <math.h>

#include "gpu/layouts.h"
#include "spmv/symmetric/symmetric.h"

#include "tests/support/support.h"

enum { GPU_PART = GPU_WARPS * MERBIT_TILE };

const struct matrix_case matrix_cases[] = {
    {"no rows or columns", 0, 0, 0, EQUAL, ANYWHERE, ANY_VALUE},
    {"no rows", 0, 5, 0, EQUAL, ANYWHERE, ANY_VALUE},
    {"no columns", 5, 0, 0, EQUAL, ANYWHERE, ANY_VALUE},
    {"no entries", 13000, 13000, 0, EQUAL, ANYWHERE, ANY_VALUE},
    {"one entry", 1, 1, 1, EQUAL, ANYWHERE, ANY_VALUE},
    {"one row", 1, 30000, 30000, EQUAL, DIAGONALS, ANY_VALUE},
    {"one column", 9000, 1, 1, EQUAL, ANYWHERE, ANY_VALUE},
    {"one row short of a slice", 7, 7, 3, UNEVEN, ANYWHERE, ANY_VALUE},
    {"one row past a window", 257, 257, 5, UNEVEN, ANYWHERE, ANY_VALUE},
    {"rows that end with a tile", 32, 511, 511, EQUAL, DIAGONALS, ANY_VALUE},
    {"rows that fill a tile", 32, 512, 512, EQUAL, DIAGONALS, FLOATS},
    {"duplicates", 900, 900, 20, UNEVEN, REPEATED, ANY_VALUE},
    {"stored zeros", 2000, 2000, 9, UNEVEN, ANYWHERE, WITH_ZEROS},
    {"mostly empty rows", 20000, 20000, 12, MOSTLY_EMPTY, ANYWHERE, ANY_VALUE},
    {"empty rows at both ends", 6000, 6000, 8, EMPTY_ENDS, NEARBY, ANY_VALUE},
    {"power-law rows", 3000, 3000, 3, POWER_LAW, ANYWHERE, ANY_VALUE},
    {"a row of over 65,535", 300, 70000, 70000, ONE_LONG, ANYWHERE, ANY_VALUE},
    {"a constant stencil", 3001, 3001, 7, EQUAL, DIAGONALS, BY_POSITION},
    {"a variable stencil", 3001, 3001, 6, EQUAL, DIAGONALS, ANY_VALUE},
    {"a stencil of floats", 3001, 3001, 5, EQUAL, DIAGONALS, FLOATS},
    {"a pattern", 3000, 3000, 6, UNEVEN, NEARBY, ONES},
    {"a wide pattern", 1500, 140000, 12, UNEVEN, ANYWHERE, ONES},
    {"PageRank", 4000, 4000, 6, UNEVEN, ANYWHERE, BY_COLUMN},
    {"wide, with floats", 1000, 140000, 20, UNEVEN, ANYWHERE, FLOATS},
    {"floats but for a few", 2000, 2000, 9, UNEVEN, NEARBY, NEARLY_FLOATS},
    {"columns 65,535 and 65,536 apart", 512, 66000, 3, EQUAL, EDGE_OF_16_BITS, ANY_VALUE},
    {"tall", 40000, 50, 1, UNEVEN, ANYWHERE, ANY_VALUE},
    {"rows that end with a GPU's tile", 24, MERBIT_TILE - 1, MERBIT_TILE - 1, EQUAL, DIAGONALS,
     ANY_VALUE},
    {"rows that fill a GPU's part", 3, GPU_PART, GPU_PART, EQUAL, DIAGONALS, ANY_VALUE},
    {"blocks cut by both edges", 601, 601, 12, EQUAL, BLOCKS, WITH_ZEROS},
    {"ragged blocks of halves", 600, 600, 12, UNEVEN, BLOCKS, HALVES},
    {"full tiles", 50, 200, 48, EQUAL, TILES, ANY_VALUE},
    {"tiles of every filling", 400, 403, 12, POWER_LAW, TILES, WITH_ZEROS},
    {"255 distinct values", 700, 700, 9, UNEVEN, NEARBY, OF_255},
    {"256 distinct values", 700, 700, 9, UNEVEN, NEARBY, OF_256},
    {"a long-rowed PageRank", 900, 900, 30, POWER_LAW, ANYWHERE, BY_COLUMN},
    {"a stencil of near values", 1500, 1500, 5, EQUAL, DIAGONALS, ONE_BINADE},
    {"stencil runs of every length", 1500, 1600, 4, EQUAL, BROKEN_DIAGONALS, ONE_BINADE},
    {"a stencil that is constant in places", 2000, 2000, 3, EQUAL, DIAGONALS, BY_STRETCH},
    {"diagonals with gaps and zeros", 700, 700, 5, UNEVEN, DIAGONALS, WITH_ZEROS},
    {"diagonals of halves, with gaps", 600, 900, 5, UNEVEN, DIAGONALS, HALVES},
    {"diagonals of 255 values, with gaps", 600, 900, 5, UNEVEN, DIAGONALS, OF_255},
};
const int matrix_case_count = COUNT_OF(matrix_cases);

const struct matrix_case mirrored_cases[] = {
    {"a symmetric band", 15000, 15000, 2, UNEVEN, NEARBY, ANY_VALUE},
    {"a symmetric stencil", 1500, 1500, 4, EQUAL, DIAGONALS, BY_POSITION},
    {"symmetric diagonals with gaps", 1100, 1100, 9, UNEVEN, DIAGONALS, ANY_VALUE},
    {"symmetric, with long rows", 1000, 1000, 3, POWER_LAW, ANYWHERE, OF_255},
    {"symmetric duplicates", 300, 300, 9, UNEVEN, REPEATED, ONES},
    {"symmetric zeros, in a wide matrix", 500, 700, 9, UNEVEN, NEARBY, WITH_ZEROS},
    {"symmetric halves, in a tall matrix", 700, 500, 9, UNEVEN, ANYWHERE, HALVES},
    {"pairs at the edge of the reach", 70000, 70000, 4, MOSTLY_EMPTY, EDGE_OF_MIRRORING, FLOATS},
};
const int mirrored_case_count = COUNT_OF(mirrored_cases);

const struct grid_case grid_cases[] = {
    {"one field, past the longest run", 107, 3, 1, GRID_UNCOUPLED},
    {"a run of the fewest nodes", 10, 4, 2, GRID_UNCOUPLED | GRID_SYMMETRIC},
    {"constant blocks", 31, 5, 3, GRID_CONSTANT | GRID_SYMMETRIC},
    {"a scrambled mesh", 30, 20, 3, GRID_SYMMETRIC | GRID_SCRAMBLED | GRID_FLAWED},
    {"fields that are hardly coupled", 45, 5, 4, GRID_UNCOUPLED | GRID_FLAWED},
    {"pairs of side 4", 5, 4, 4, GRID_SYMMETRIC},
    {"pairs of side 5", 12, 3, 5, GRID_SYMMETRIC | GRID_FLAWED},
    {"scrambled, with no pairs", 8, 6, 6, GRID_SCRAMBLED},
    {"pairs of side 6", 4, 4, 6, GRID_SYMMETRIC},
    {"pairs of side 7", 11, 3, 7, GRID_SYMMETRIC | GRID_UNCOUPLED},
    {"pairs of side 8", 19, 2, 8, GRID_SYMMETRIC},
    {"blocks past the largest side", 3, 3, 9, GRID_SYMMETRIC},
};
const int grid_case_count = COUNT_OF(grid_cases);

struct matrix_case random_case(uint64_t seed) {
    struct matrix_case c = {.name = "random"};
    c.rows = (int32_t)pow(4000, random_unit(&seed));
    c.cols = random_below(&seed, 2) ? c.rows : (int32_t)pow(80000, random_unit(&seed));
    c.length = (int32_t)pow(40, random_unit(&seed));
    c.lengths = random_below(&seed, EMPTY_ENDS + 1);
    c.columns = random_below(&seed, TILES + 1);
    c.contents = random_below(&seed, OF_256 + 1);
    return c;
}

static int64_t row_length(const struct matrix_case *c, int32_t row, uint64_t *seed) {
    switch (c->lengths) {
    case EQUAL:
        return c->length;
    case UNEVEN:
        return random_below(seed, 2L * c->length + 1);
    case MOSTLY_EMPTY:
        return random_below(seed, 30) ? 0 : c->length;
    case POWER_LAW:
        return (int64_t)(c->length / pow(random_unit(seed) + 1e-3, 0.8));
    case ONE_LONG:
        return row == c->rows / 2 ? c->length : random_below(seed, 4);
    default:
        return row < c->rows / 3 || row > 2 * c->rows / 3 ? 0 : c->length;
    }
}

static int64_t column(const struct matrix_case *c, int32_t row, int64_t position, uint64_t *seed) {
    switch (c->columns) {
    case ANYWHERE:
        return random_below(seed, c->cols);
    case NEARBY:
        return row + random_below(seed, 50);
    case DIAGONALS:
        return row + 37 * position;
    case REPEATED:
        return row + random_below(seed, 3);
    case BLOCKS:
        return row - row % 12 + position / 12 * 60 + position % 12;
    case TILES:
        return row - row % 16 + position * (1 + row / 64 % 4 * 2);
    case BROKEN_DIAGONALS:
        return row + position * 7 + (int64_t)sqrt(2.0 * row) % 2;
    case EDGE_OF_MIRRORING:
        return row + (position ? MIRROR_REACH + position - 2 : 1);
    default:
        return 9 + position % 2 * (UINT16_MAX + row / 8 % 2);
    }
}

static double content(const struct matrix_case *c, int32_t row, int64_t position, int32_t col,
                      uint64_t *seed) {
    double value = (random_unit(seed) - 0.5) * pow(100, random_unit(seed));
    switch (c->contents) {
    case ONES:
        return 1;
    case BY_POSITION:
        return 0.1 * (double)position - 0.25;
    case BY_COLUMN:
        return 1.0 / (col % 311 + 1);
    case FLOATS:
        return (float)value;
    case NEARLY_FLOATS:
        return random_below(seed, 200) ? (float)value : value;
    case WITH_ZEROS:
        return random_below(seed, 3) ? value : copysign(0, value);
    case HALVES: /* down to the subnormal ones */
        return ldexp((double)random_below(seed, 4095) - 2047, (int)random_below(seed, 28) - 24);
    case OF_255:
    case OF_256:
        return 0.1 * (double)random_below(seed, c->contents == OF_255 ? 255 : 256);
    case ONE_BINADE:
        return (position % 2 ? -1 : 1) * (1 + random_unit(seed));
    case BY_STRETCH:
        return (int64_t)sqrt(2.0 * row) % 2 ? value : (double)position + 0.1;
    default:
        return value;
    }
}

struct csr case_matrix(const struct matrix_case *whole, lartune_value_type type,
                       struct pool *pool) {
    struct matrix_case kept = *whole, *c = &kept;
    c->rows = (int32_t)min64(whole->rows, MOST_CASE_ROWS);
    if (whole->cols == whole->rows) c->cols = c->rows;
    uint64_t seed = (uint64_t)c->rows * 31 + c->cols;
    int64_t *offsets = take(pool, c->rows + 1L, sizeof *offsets);
    for (int32_t i = 0; i < c->rows; i++) offsets[i + 1] = offsets[i] + row_length(c, i, &seed);
    int64_t nnz = offsets[c->rows];
    int32_t *indices = take(pool, nnz, sizeof *indices);
    void *values = take(pool, nnz, value_size(type));
    for (int32_t i = 0; i < c->rows; i++) {
        for (int64_t k = offsets[i]; k < offsets[i + 1]; k++) {
            indices[k] = (int32_t)(column(c, i, k - offsets[i], &seed) % c->cols);
            value_set(values, type, k, content(c, i, k - offsets[i], indices[k], &seed));
        }
    }
    return (struct csr){c->rows, c->cols, nnz, offsets, indices, values, type};
}

struct csr without_duplicates(const struct csr *a, struct pool *pool) {
    int64_t *offsets = take(pool, a->rows + 1L, sizeof *offsets), nnz = 0;
    int32_t *indices = take(pool, a->nnz, sizeof *indices);
    int32_t *first_free_row = take(pool, a->cols, sizeof *first_free_row);
    void *values = take(pool, a->nnz, value_size(a->type));
    for (int32_t i = 0; i < a->rows; offsets[++i] = nnz) {
        for (int64_t k = a->offsets[i]; k < a->offsets[i + 1]; k++) {
            if (first_free_row[a->indices[k]] > i) continue;
            first_free_row[indices[nnz] = a->indices[k]] = i + 1;
            value_set(values, a->type, nnz++, csr_value(a, k));
        }
    }
    return (struct csr){a->rows, a->cols, nnz, offsets, indices, values, a->type};
}

struct csr nearly_symmetric(const struct csr *a, struct pool *pool) {
    struct csr transpose;
    REQUIRE(csr_transpose(a, pool, &transpose));
    int64_t *offsets = take(pool, a->rows + 1L, sizeof *offsets), nnz = 0;
    int32_t *indices = take(pool, 2 * a->nnz, sizeof *indices);
    void *values = take(pool, 2 * a->nnz, value_size(a->type));
    for (int32_t i = 0; i < a->rows; offsets[++i] = nnz) {
        for (int copy = 0; copy <= (i < a->cols); copy++) {
            const struct csr *from = copy ? &transpose : a;
            for (int64_t k = from->offsets[i]; k < from->offsets[i + 1]; k++) {
                if (from->indices[k] >= a->cols) continue;
                indices[nnz] = from->indices[k];
                value_set(values, a->type, nnz++, copy && k % 97 == 0 ? 2 : csr_value(from, k));
            }
        }
    }
    return (struct csr){a->rows, a->cols, nnz, offsets, indices, values, a->type};
}

static double grid_value(const struct grid_case *c, int64_t row, int64_t col) {
    int64_t r = row % c->side, s = col % c->side, step = col / c->side - row / c->side;
    if (c->traits & GRID_SYMMETRIC && row > col) return grid_value(c, col, row);
    if (c->traits & GRID_UNCOUPLED && (r != s || step == 1) && (r + s + step) % 3)
        return row % 5 ? 0.0 : -0.0;
    uint64_t seed = ((c->traits & GRID_CONSTANT ? r : row) * 16 + s) * 1000 + step;
    return random_unit(&seed) - 0.5;
}

struct csr grid_matrix(const struct grid_case *c, lartune_value_type type, struct pool *pool) {
    const int32_t side = c->side, nodes = c->width * c->height, flawed = c->traits & GRID_FLAWED;
    const int32_t rows = nodes * side + !!flawed, steps[] = {-c->width, -1, 0, 1, c->width};
    int32_t *node_at = random_permutation(nodes, 3, pool),
            *place = take(pool, nodes, sizeof *place);
    for (int32_t i = 0; i < nodes; i++)
        place[node_at[i] = c->traits & GRID_SCRAMBLED ? node_at[i] : i] = i;
    int64_t *offsets = take(pool, rows + 1L, sizeof *offsets), nnz = 0, room = 5L * rows * side;
    int32_t *indices = take(pool, room, sizeof *indices);
    void *values = take(pool, room, value_size(type));
    for (int32_t i = 0; i < rows; offsets[++i] = nnz) {
        int32_t node = node_at[i / side % nodes];
        for (int k = 0; k < 5 * side; k++) {
            int32_t other = node + steps[k / side];
            if (other < 0 || other >= nodes || (flawed && i % 127 == 60 && k == 2 * side) ||
                (k / side % 2 && other / c->width != node / c->width))
                continue;
            double value = grid_value(c, node * side + i % side, other * side + k % side);
            indices[nnz] = place[other] * side + k % side + (flawed && i / side % 67 == 30);
            value_set(values, type, nnz, flawed && nnz % 499 == 0 ? 2 : value);
            nnz++;
        }
    }
    return (struct csr){rows, rows, nnz, offsets, indices, values, type};
}
