/* Tiles of 16 x 16, each in the format that stores it in the fewest bytes; gpu/layouts.h has the
 * layout. A tile of a few entries would idle its warp, so those go to COO. */
#include "core/numeric.h"
#include "spmv/cuda/packed.h"

enum { FEWEST_ENTRIES = 4, TILE_CELLS = TILE_SIDE * TILE_SIDE };

struct tile {
    const int64_t *cells;
    int count, lengths[TILE_SIDE];
    enum tile_format format;
    int values; /* with padding */
};

static struct tile tile_at(const struct packing *p, const int64_t *cells, int64_t available) {
    struct tile t = {.cells = cells, .count = (int)cells_in_block(cells, available)};
    int longest = 0, size = (int)codec_size(p->codec);
    for (int i = 0; i < t.count; i++)
        longest = (int)max64(longest, ++t.lengths[cell_row(cells[i])]);
    /* By format. A full tile is always dense, so a CSR tile's row ends fit in a byte.
     * Every lane scans all of a COO tile, so only a small one is worth its saving. */
    const int values[] = {TILE_CELLS, longest * TILE_SIDE, t.count, t.count};
    const int bytes[] = {size * TILE_CELLS, (size + 1) * values[TILE_ELL],
                         (size + 1) * t.count + TILE_SIDE,
                         t.count < TILE_SIDE ? (size + 1) * t.count : INT32_MAX};
    for (enum tile_format f = TILE_ELL; f <= TILE_COO; f++)
        if (bytes[f] < bytes[t.format]) t.format = f;
    t.values = values[t.format];
    return t;
}

static void put_tile(struct packing *p, int32_t first, const struct tile *t) {
    uint8_t bytes[TILE_CELLS] = {0};
    int64_t values = reserve_values(p, t->values);
    for (int row = 0, end = 0; t->format == TILE_CSR && row < TILE_SIDE; row++)
        put_index(p, end += t->lengths[row], 1);
    for (int i = 0, step = 0; i < t->count; i++) {
        int row = cell_row(t->cells[i]), column = cell_column(t->cells[i]);
        step = i > 0 && row == cell_row(t->cells[i - 1]) ? step + 1 : 0;
        int at = t->format == TILE_DENSE ? column * TILE_SIDE + row
                 : t->format == TILE_ELL ? step * TILE_SIDE + row
                                         : i;
        bytes[at] = (uint8_t)(t->format == TILE_COO ? row * TILE_SIDE + column : column);
        place_entry(p, values + at, cell_entry(p, first, t->cells[i]));
    }
    for (int i = 0; t->format != TILE_DENSE && i < t->values; i++) put_index(p, bytes[i], 1);
}

static void pack(struct packing *p, int32_t first, int32_t last) {
    int64_t *cells = p->scratch, count = list_cells(p, first, last, TILE_SIDE), tiles = 0;
    count = keep_full_blocks(cells, count, FEWEST_ENTRIES, &tiles);
    put_strip(p, tiles, 0);
    struct tile t = {0};
    for (int64_t i = 0; i < count; i += t.count) {
        t = tile_at(p, cells + i, count - i);
        put_index(p, cell_first_column(cells[i]), 4);
        put_index(p, t.format << 16 | t.values, 4);
    }
    for (int64_t i = 0; i < count; i += t.count) {
        t = tile_at(p, cells + i, count - i);
        put_tile(p, first, &t);
    }
    align_indices(p, 4);
    p->chain = max64(p->chain, GPU_BATCH * tiles); /* each tile waits for its own loads */
}

static const struct packed_format format = {.window = TILE_SIDE, .pack = pack};

static struct kernel_estimate estimate(const struct csr *a, const struct kernel_setup *setup) {
    (void)setup;
    return packed_estimate(a, &format);
}

static bool build(struct gpu_build *b) {
    return gpu_matrix_fetch(b->a) && packed_build(b, &format, gpu()->tiled);
}

const struct kernel cuda_tiled = {.name = "tiled", .estimate = estimate, .build_gpu = build};
