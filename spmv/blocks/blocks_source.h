/* Reads a matrix's rows of blocks, whether it comes as entries or in blocks. */
#pragma once

#include <string.h>

#include "core/inline.h"
#include "matrix/block_csr.h"

/* A longer row of blocks is not searched for a mirror. */
enum { LONGEST_BLOCK_SEARCH = 512 };

struct source {
    struct csr units; /* whose entries are the matrix's, or its blocks */
    int32_t unit;     /* their side */
};

static inline struct source source_of(const struct csr *a) {
    const struct block_csr *held = csr_blocks(a);
    return held ? (struct source){held->blocks, held->side} : (struct source){*a, 1};
}

/* The units before a row that starts a node, or before the matrix's end. */
ALWAYS_INLINE int64_t units_before(const struct source *s, uint32_t row, int side) {
    return s->units.offsets[s->unit > 1 ? row / side : row];
}

struct source_row {
    const int32_t *indices;
    const char *values;
    int64_t length;                                  /* in blocks */
    int64_t index_step, unit;                        /* a block's indices, and their scale */
    int64_t block_stride, row_stride, column_stride; /* in bytes */
};

/* The node from `row`, as if it were a row of blocks. */
ALWAYS_INLINE struct source_row source_row(const struct source *s, uint32_t row, int64_t side,
                                           int64_t size) {
    const int64_t *offsets = s->units.offsets + (s->unit > 1 ? row / side : row);
    const int32_t *indices = s->units.indices + offsets[0];
    const char *values = s->units.values;
    int64_t length = offsets[1] - offsets[0], area = side * side * size;
    if (s->unit > 1)
        return (struct source_row){
            indices, values + offsets[0] * area, length, 1, side, area, size, side * size};
    return (struct source_row){
        indices, values + offsets[0] * size, length / side, side, 1, side * size, length * size,
        size};
}

ALWAYS_INLINE int32_t block_column(const struct source_row *row, int64_t block) {
    return (int32_t)(row->indices[block * row->index_step] * row->unit);
}

ALWAYS_INLINE uint64_t block_bits(const struct source_row *row, int64_t block, int64_t r, int64_t c,
                                  int64_t size) {
    uint64_t bits = 0;
    memcpy(&bits,
           row->values + block * row->block_stride + r * row->row_stride + c * row->column_stride,
           size);
    return bits;
}

/* Whether the node from `row` is whole, and a row of blocks. */
ALWAYS_INLINE bool is_block_row(const struct source *s, int32_t row, int side) {
    const struct csr *a = &s->units;
    if (s->unit > 1) return row / side < a->rows;
    if (a->rows - row < side) return false;
    int32_t length = csr_row_length(a, row), differences = length % side;
    const int32_t *columns = a->indices + a->offsets[row];
    for (int r = 1; r < side; r++) differences |= length ^ csr_row_length(a, row + r);
    if (differences ||
        memcmp(columns, columns + length, sizeof *columns * length * (side - 1)) != 0)
        return false;
    for (int32_t k = 0; k < length; k += side)
        for (int c = 1; c < side; c++) differences |= (columns[k + c] - c) ^ columns[k];
    return differences == 0;
}
