/* The steps that build a part: test it for symmetry, cut it into strips, and write those. */
#pragma once

#include <string.h>

#include "core/inline.h"
#include "spmv/strips/strips.h"

/* A strip of several rows has at most so many entries, and so many bytes for each of CSR's. */
enum { STRIP_ENTRIES = 8192, MOST_GROWTH = 2 };
/* A row may take so many bytes more: a head, and the padding of two lists. */
enum { ROW_ROOM = 112 };
/* A longer row is not searched for a mirror. */
enum { LONGEST_MIRROR_SEARCH = 512 };
/* Columns are looked up in tables of this size. One that loses its slot is only listed twice. */
enum { COLUMN_SLOTS = 4096 };

static inline uint32_t slot_of(int32_t column) {
    enum { STAGGER = 1237 }; /* so that a grid's planes do not meet */
    return ((uint32_t)column + (uint32_t)column / COLUMN_SLOTS * STAGGER) % COLUMN_SLOTS;
}

static inline bool is_between(int32_t column, int32_t first, int32_t last) {
    return (uint32_t)(column - first) < (uint32_t)(last - first);
}

ALWAYS_INLINE uint64_t bits_at(const void *values, int64_t k, int64_t size) {
    uint64_t bits = 0;
    memcpy(&bits, (const char *)values + k * size, size);
    return bits;
}

static inline int64_t most_strip_bytes(int64_t entries, int64_t size) {
    return MOST_GROWTH * entries * (size + (int64_t)sizeof(int32_t));
}

/* The last row that found its mirror in this one, and where the next is likely to find its own. */
struct match {
    int32_t row, next_place;
};

/* `matches` is scratch for each row of the matrix. Repeated columns may hide the symmetry. */
bool strips_is_symmetric(const struct csr *a, const struct strips_part *part,
                         struct match *matches);

/* What the cut notes of a row. The height is that of a strip which starts there. */
struct row_note {
    uint8_t height;
    bool repeats; /* the columns of the row before */
};

/* One worker's. A strip's columns are numbered from 1, and 0 is for entries that are left out. */
struct strips_scratch {
    int index_cost; /* what an index takes, in the time of a value's byte */
    struct sighting {
        int32_t column, row;
    } seen[COLUMN_SLOTS];
    uint16_t numbers[COLUMN_SLOTS];
    /* What lies before this starts zeroed. The last three go by number. */
    uint16_t entry_numbers[STRIP_ENTRIES]; /* of the rows that do not repeat the one before */
    int32_t columns[STRIP_ENTRIES + 2], places[2][STRIP_ENTRIES + 2];
    uint8_t last_rows[STRIP_ENTRIES + 2];
};

/* Cuts `count` of the part's rows, from `first`, where that costs least. */
void strips_cut(const struct csr *a, const struct strips_part *part, int32_t first, int32_t count,
                struct row_note *notes, struct strips_scratch *scratch);

/* What some strips hold. */
struct strips_tally {
    int64_t bytes, strips, indices, cells, mirrored_cells;
};

/* Adds the strip that starts at the row to the tally, and writes it after those that are tallied,
 * unless the part has no memory. `notes` starts at that row. */
void strips_write(const struct csr *a, const struct strips_part *part, int32_t row,
                  const struct row_note *notes, struct strips_scratch *scratch,
                  struct strips_tally *tally);

/* Columns from `mirrored` to `first` are mirrored, and from `last` to `paired` left out. */
struct strip_bounds {
    int32_t mirrored, first, last, paired;
};

/* Where a strip's entries go. A place counts the columns of its tiles, the mirrored first. */
struct strip_layout {
    int32_t width, span;
    int32_t mirrored, plain; /* the places that each list uses */
    int32_t *places;         /* by number, within their lists */
    const uint16_t *row_numbers[STRIP_HEIGHT];
};

struct strip_layout strips_lay_out(const struct csr *a, struct strip_bounds bounds,
                                   const struct row_note *notes, struct strips_scratch *scratch);

static inline int64_t whole_tiles(int64_t places) {
    return (places + TILE_WIDTH - 1) & -TILE_WIDTH;
}
