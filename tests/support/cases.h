/* The table of matrices that every kernel must multiply. */
#pragma once

#include "matrix/csr.h"

/* The build with emulated AVX-512 tests that alone. Most of its loops are only for doubles. */
#ifdef EMULATED_AVX512
#define FIRST_ISA ISA_AVX512
#define LAST_ISA ISA_AVX512
#define LAST_TYPE LARTUNE_F64
/* For kernels with wide loops, whose other loops for floats are AVX2's own. */
#define LAST_WIDE_TYPE (isa_supported() >= ISA_AVX2 ? LARTUNE_F32 : LARTUNE_F64)
#else
#define FIRST_ISA ISA_PORTABLE
#define LAST_ISA isa_supported()
#define LAST_TYPE LARTUNE_F32
#define LAST_WIDE_TYPE LARTUNE_F32
#endif

/* qemu is slow, the more so with the oracle's long doubles. There a case keeps only so many rows,
 * and meets one variant in every `period`, starting from the one after the last case's. */
#ifdef EMULATED_ARM
enum { MOST_CASE_ROWS = 260, TAKES_TURNS = true };
#else
enum { MOST_CASE_ROWS = INT32_MAX, TAKES_TURNS = false };
#endif

static inline bool has_turn(int turn, int period) {
    return !TAKES_TURNS || turn % period == 0;
}

enum lengths { EQUAL, UNEVEN, MOSTLY_EMPTY, POWER_LAW, ONE_LONG, EMPTY_ENDS };
enum columns {
    ANYWHERE,
    NEARBY,
    DIAGONALS,
    REPEATED,
    EDGE_OF_16_BITS,
    BLOCKS,
    TILES,
    BROKEN_DIAGONALS,
    EDGE_OF_MIRRORING
};
enum contents {
    ANY_VALUE,
    ONES,
    BY_POSITION,
    BY_COLUMN,
    FLOATS,
    NEARLY_FLOATS,
    WITH_ZEROS,
    HALVES,
    OF_255,
    OF_256,
    ONE_BINADE,
    BY_STRETCH /* of rows, which are alternately all alike and all different */
};

struct matrix_case {
    const char *name;
    int32_t rows, cols, length;
    enum lengths lengths;
    enum columns columns;
    enum contents contents;
};

extern const struct matrix_case matrix_cases[];
extern const int matrix_case_count;

struct matrix_case random_case(uint64_t seed);
/* Columns come unsorted, and may repeat. */
struct csr case_matrix(const struct matrix_case *whole, lartune_value_type type, struct pool *pool);
/* Keeps the first entry at each position. cuSPARSE's manual does not cover any others. */
struct csr without_duplicates(const struct csr *a, struct pool *pool);

/* Cases to be made nearly symmetric, by the function below. */
extern const struct matrix_case mirrored_cases[];
extern const int mirrored_case_count;

/* Several fields on a grid of five-point stencils, as dense blocks with sorted columns. */
enum grid_traits {
    GRID_CONSTANT = 1,
    GRID_SYMMETRIC = 2,
    GRID_UNCOUPLED = 4, /* most entries between fields are zeros, of either sign */
    GRID_SCRAMBLED = 8, /* the nodes are numbered at random, and the columns are then unsorted */
    GRID_FLAWED = 16,   /* a few entries are changed, moved or missing, and a row is added */
};

struct grid_case {
    const char *name;
    int32_t width, height, side;
    int traits;
};

extern const struct grid_case grid_cases[];
extern const int grid_case_count;

struct csr grid_matrix(const struct grid_case *c, lartune_value_type type, struct pool *pool);

/* Appends column i's entries to row i, where both exist. A few of the copies are then changed. */
struct csr nearly_symmetric(const struct csr *a, struct pool *pool);
