/* SELL-C-sigma, with C = LANES and sigma = WINDOW. Rows are sorted by length in each window, and C
 * make a slice; a slot holds one entry of each. A row too long for its neighbours is spread across
 * the lanes of its own slice. Each slice picks the shortest lossless coding of columns and values.
 */
#pragma once

#include "kernel/codec.h"
#include "kernel/lanes/count.h"
#include "kernel/parts.h"

enum { WINDOW = 256 };

/* What a slot stores in the index stream. */
enum index_coding {
    INDEX_RUN,  /* one int32, the first of LANES consecutive columns */
    INDEX_NEAR, /* LANES uint16, from the slice's first_column */
    INDEX_FAR,  /* LANES int32 */
};

/* What a slot stores in the value stream. */
enum value_coding {
    VALUE_UNIFORM, /* one real, shared by the lanes */
    VALUE_NARROW,  /* LANES floats */
    VALUE_FULL,    /* LANES reals */
    VALUE_LISTED,  /* LANES bytes, which index the dictionary */
    VALUE_HALF,    /* LANES halves */
    VALUE_CODINGS,
};

enum slice_shape {
    SHAPE_ADJACENT,  /* LANES consecutive rows */
    SHAPE_SCATTERED, /* any row_count rows of the window */
    SHAPE_LONG_ROW,  /* one row, whose lanes are summed */
    SHAPE_CLEARING,  /* it zeroes the window's first_column sums, so empty rows need no slices */
};

/* Full slots come first. In a ragged slot only the first lanes have entries; an int32 before its
 * columns says how many, and the rest are masked so that padding spreads no Inf or NaN. */
struct slice {
    int32_t window_row, first_column;
    int32_t full_slots;
    uint16_t ragged_slots;
    uint8_t coding; /* SLICE_CODING */
    uint8_t shape : 4, row_count : 4;
    uint8_t rows[LANES]; /* from window_row; the first again after row_count */
};

#define SLICE_CODING(index_coding, value_coding) (VALUE_CODINGS * (index_coding) + (value_coding))

/* Positions in the three streams: in slices, bytes and bytes. */
struct slice_cursor {
    int64_t slice, index, value;
    int64_t gather; /* the slots passed whose columns are not a run; only for estimates */
};

struct sliced_state {
    struct parallel_loop parallel;
    bool streams_y, prefetches;
    const int32_t *first_row;    /* parts + 1 */
    struct slice_cursor *starts; /* parts + 1 */
    struct slice *slices;
    char *indices, *values;
    void *dictionary; /* DICTIONARY_LENGTH reals, if any slice is listed */
};

static inline int64_t index_slot_bytes(enum index_coding coding) {
    return coding == INDEX_RUN ? 4 : coding == INDEX_NEAR ? 2 * LANES : 4 * LANES;
}

static inline int64_t value_slot_bytes(enum value_coding coding, size_t real_size) {
    if (coding == VALUE_UNIFORM) return (int64_t)real_size;
    return LANES * (coding == VALUE_LISTED   ? 1
                    : coding == VALUE_HALF   ? 2
                    : coding == VALUE_NARROW ? 4
                                             : (int64_t)real_size);
}

/* Encodes rows [first, last) at the cursor, and advances it. With no state it only measures. */
void sliced_encode(const struct codec *codec, int32_t first, int32_t last,
                   const struct sliced_state *s, struct slice_cursor *cursor);

/* A bound on the three streams. */
struct slice_cursor sliced_most(const struct csr *a, int parts);
struct kernel_estimate sliced_estimate(const struct csr *a, const struct kernel_setup *setup);
/* first_row (parts + 1) is kept. */
bool sliced_build(const struct csr *a, const struct kernel_setup *setup, struct split split,
                  const int32_t *first_row, struct pool *pool, struct sliced_state *s);

/* sliced_build, of the entries whose mark is `mark`. `lengths` (rows + 1) comes with each row's
 * count of them after that row's place, and is spoilt. */
bool sliced_build_marked(const struct csr *a, const uint8_t *marks, uint8_t mark, int64_t *lengths,
                         const struct kernel_setup *setup, struct split split,
                         const int32_t *first_row, struct pool *pool, struct sliced_state *s);

part_loop LOOP_VARIANTS(sliced_loop);
