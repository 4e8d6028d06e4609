#include "spmv/twophase.h"

#include <omp.h>

#include "core/error.h"
#include "core/numeric.h"

enum { TILE_ROWS, TILE_COLS };
enum { DEFAULT_SIDE = 16384, MIN_SIDE = 8, MAX_SIDE = 32768, FREE_TILES = 4096 };

struct grid {
    int row_shift, col_shift;
    int64_t row_blocks, col_blocks;
};

static int side(const struct kernel_setup *setup, int which) {
    return setup->parameters[which] ? setup->parameters[which] : DEFAULT_SIDE;
}

static struct grid grid_of(const struct csr *a, const struct kernel_setup *setup) {
    int rows = side(setup, TILE_ROWS), cols = side(setup, TILE_COLS);
    return (struct grid){__builtin_ctz(rows), __builtin_ctz(cols), divide_up(a->rows, rows),
                         divide_up(a->cols, cols)};
}

/* A block of x or y takes a quarter of L2, which leaves room for the streams that pass through. */
static void suggest(const struct machine *machine, lartune_value_type type, int *parameters) {
    int length = MAX_SIDE;
    while (length > 4096 && length * (int64_t)value_size(type) > machine->l2_bytes / 4) length /= 2;
    parameters[TILE_ROWS] = parameters[TILE_COLS] = length;
}

static bool accepts(const struct csr *a, const struct kernel_setup *setup) {
    for (int which = TILE_ROWS; which <= TILE_COLS; which++) {
        int length = side(setup, which);
        if (length < MIN_SIDE || length > MAX_SIDE || (length & (length - 1)))
            return fail("a tile's side must be a power of two from %d to %d", MIN_SIDE, MAX_SIDE);
    }
    struct grid grid = grid_of(a, setup);
    int64_t tiles = grid.row_blocks * grid.col_blocks;
    if (tiles > a->nnz / 4 + FREE_TILES) return fail("the matrix is too sparse to tile");
    return a->nnz / LANES + tiles <= UINT32_MAX || fail("the matrix has too many nonzeros");
}

static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    SCOPED_POOL(scratch);
    const double *column_values = NULL;
    bool by_column = csr_column_values(a, true, &scratch, &column_values);
    struct grid grid = grid_of(a, setup);
    double size = (double)value_size(a->type);
    double tiles = (double)min64(grid.row_blocks * grid.col_blocks, a->nnz);
    double entries = (double)a->nnz + tiles * LANES / 2;
    double stored = entries * (2 * sizeof(uint16_t) + size + (by_column ? 0 : size)) +
                    tiles * sizeof(struct twophase_tile) + (column_values ? a->cols * size : 0);
    return (struct kernel_estimate){.stored_bytes = stored,
                                    .moved_bytes = stored + entries * size + vector_bytes(a)};
}

/* A tile's place in each phase's streams, while they are filled. */
struct placement {
    int64_t count, scatter_at, gather_at;
};

static int64_t padded(int64_t count) {
    return divide_up(count, LANES) * LANES;
}

static int32_t block_end(const struct twophase_state *s, int block) {
    return (int32_t)min64((block + 1L) * s->tile_rows, s->rows);
}

/* Lays the tiles out in both orders, and returns the number of entries with their padding. */
static int64_t place_tiles(struct twophase_state *s, struct placement *grid) {
    int64_t at = 0, tiles = 0;
    for (int64_t r = 0; r < s->row_blocks; r++) {
        s->bin_start[r] = at;
        for (int64_t c = 0; c < s->col_blocks; c++) {
            grid[r * s->col_blocks + c].gather_at = at;
            at += padded(grid[r * s->col_blocks + c].count);
        }
    }
    s->bin_start[s->row_blocks] = at;
    at = 0;
    for (int64_t c = 0; c <= s->col_blocks; c++) {
        s->first_tile[c] = tiles;
        s->first_entry[c] = at;
        for (int64_t r = 0; c < s->col_blocks && r < s->row_blocks; r++) {
            struct placement *tile = &grid[r * s->col_blocks + c];
            tile->scatter_at = at;
            at += padded(tile->count);
            if (tile->count > 0)
                s->tiles[tiles++] =
                    (struct twophase_tile){tile->gather_at / LANES, padded(tile->count) / LANES};
        }
    }
    return at;
}

static void put_entry(const struct twophase_state *s, struct placement *tile, int32_t row,
                      int32_t column, lartune_value_type type, double value) {
    if (s->values) value_set(s->values, type, tile->scatter_at, value);
    s->columns[tile->scatter_at++] = (uint16_t)column;
    s->bin_rows[tile->gather_at++] = (uint16_t)row;
}

static void fill_row_block(const struct csr *a, const struct twophase_state *s, int col_shift,
                           int block, struct placement *tiles) {
    int32_t first = block * s->tile_rows;
    for (int32_t i = first; i < block_end(s, block); i++)
        for (int64_t k = a->offsets[i]; k < a->offsets[i + 1]; k++)
            put_entry(s, &tiles[a->indices[k] >> col_shift], i - first,
                      a->indices[k] & (s->tile_cols - 1), a->type, csr_value(a, k));
    for (int c = 0; c < s->col_blocks; c++)
        while (tiles[c].gather_at % LANES) put_entry(s, &tiles[c], s->tile_rows, 0, a->type, 0);
}

static void *build(const struct csr *a, const struct kernel_setup *setup, struct pool *pool) {
    SCOPED_POOL(scratch);
    struct grid shape = grid_of(a, setup);
    size_t size = value_size(a->type), tiles = shape.row_blocks * shape.col_blocks;
    struct twophase_state s = {
        .workers = split_work(csr_steps(a), setup->threads).workers,
        .scatter = LOOP_FOR(twophase_scatter, a->type, setup->isa),
        .gather = LOOP_FOR(twophase_gather, a->type, setup->isa),
        .rows = a->rows,
        .cols = a->cols,
        .tile_rows = side(setup, TILE_ROWS),
        .tile_cols = side(setup, TILE_COLS),
        .row_blocks = (int)shape.row_blocks,
        .col_blocks = (int)shape.col_blocks,
        .first_tile = pool_take(pool, shape.col_blocks + 1, sizeof *s.first_tile),
        .first_entry = pool_take(pool, shape.col_blocks + 1, sizeof *s.first_entry),
        .tiles = pool_take(pool, tiles, sizeof *s.tiles),
        .bin_start = pool_take(pool, shape.row_blocks + 1, sizeof *s.bin_start),
    };
    struct placement *grid = pool_take_zeroed(&scratch, tiles, sizeof *grid);
    if (pool->failed || !grid) return NULL;
#pragma omp parallel for schedule(dynamic) num_threads(s.workers)
    for (int r = 0; r < s.row_blocks; r++)
        for (int64_t k = a->offsets[(int64_t)r * s.tile_rows]; k < a->offsets[block_end(&s, r)];
             k++)
            grid[r * shape.col_blocks + (a->indices[k] >> shape.col_shift)].count++;
    int64_t entries = place_tiles(&s, grid);

    const double *column_values = NULL;
    if (!csr_column_values(a, false, &scratch, &column_values))
        s.values = pool_take(pool, entries, size);
    if (column_values) s.column_values = pool_take(pool, a->cols, size);
    s.columns = pool_take(pool, entries, sizeof *s.columns);
    s.bin_rows = pool_take(pool, entries, sizeof *s.bin_rows);
    s.products = pool_take(pool, entries, size);
    s.block_length = max64(s.tile_rows, s.tile_cols) + 2L * LANES;
    s.blocks = pool_take(pool, s.workers * s.block_length, size);
    if (pool->failed) return NULL;
    for (int32_t j = 0; column_values && j < a->cols; j++)
        value_set(s.column_values, a->type, j, column_values[j]);
#pragma omp parallel for schedule(dynamic) num_threads(s.workers)
    for (int r = 0; r < s.row_blocks; r++)
        fill_row_block(a, &s, shape.col_shift, r, grid + r * shape.col_blocks);
    return pool_copy(pool, &s, 1, sizeof s);
}

static void apply(const void *state, const struct operands *operands) {
    const struct twophase_state *s = state;
    run_parts((struct split){s->col_blocks, s->workers}, s->scatter, s, operands);
    run_parts((struct split){s->row_blocks, s->workers}, s->gather, s, operands);
}

const struct kernel kernel_twophase = {
    .name = "twophase",
    .parameter_names = {"tile_rows", "tile_cols"},
    .suggest = suggest,
    .accepts = accepts,
    .estimate = estimate,
    .build = build,
    .apply = apply,
};
