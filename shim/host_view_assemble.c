/* Writes a stored form out as CSR. Sorted rows stay sorted. This is inside the program's solve, so
 * the values are read and written once, by loops that are compiled for the usual blocks. */
#include <stdlib.h>
#include <string.h>

#include "core/inline.h"
#include "shim/block_inverse.h"
#include "shim/host_view.h"

static const char *const OUT_OF_RANGE = "an index is out of range, or in the wrong triangle";

/* Constant in each copy of the loops. */
struct shape {
    int64_t size; /* of a block */
    lartune_value_type type;
};

struct assembly {
    const void *offsets, *indices, *values, *pivots; /* as stored */
    lartune_index_type offset_type, index_type;
    int64_t rows, cols; /* in blocks */
    bool mirrors_diagonal;

    int64_t *to_offsets;
    int32_t *to_indices;
    void *to_values;
    int32_t *filled; /* rows: the blocks written to each so far, where rows are not written whole */
    double *scratch; /* two blocks */
};

/* Blocks first to end - 1, as stored. */
struct span {
    int64_t first, end;
};

static inline struct assembly assembly_of(const struct host_view *view) {
    const lartune_csr *v = &view->csr;
    return (struct assembly){v->offsets,
                             v->indices,
                             v->values,
                             view->stored.pivots,
                             v->offset_type,
                             v->index_type,
                             .rows = v->rows / view->stored.block_size,
                             .cols = v->cols / view->stored.block_size,
                             .mirrors_diagonal = view->stored.mirrors_diagonal};
}

ALWAYS_INLINE int64_t column_of(const struct assembly *a, int64_t k) {
    return index_get(a->indices, a->index_type, k);
}

ALWAYS_INLINE struct span row_span(const struct assembly *a, int64_t row) {
    return (struct span){index_get(a->offsets, a->offset_type, row),
                         index_get(a->offsets, a->offset_type, row + 1)};
}

/* Of STORAGE_LU: U's row, without the pivot, which is the next block. */
ALWAYS_INLINE struct span upper_span(const struct assembly *a, int64_t row) {
    return (struct span){index_get(a->pivots, a->offset_type, row + 1) + 1,
                         index_get(a->pivots, a->offset_type, row)};
}

/* A row of a symmetric form without its diagonal block, to which *diagonal is set, or to -1. */
ALWAYS_INLINE struct span strict_span(const struct assembly *a, int64_t row, bool pivots_are_apart,
                                      int64_t *diagonal) {
    struct span s = row_span(a, row);
    *diagonal = pivots_are_apart ? row : -1;
    if (pivots_are_apart || s.first == s.end) return s;
    if (column_of(a, s.first) == row)
        *diagonal = s.first++;
    else if (column_of(a, s.end - 1) == row)
        *diagonal = --s.end;
    return s;
}

static bool is_within(struct span s, int64_t blocks) {
    return s.first >= 0 && s.first <= s.end && s.end <= blocks;
}

bool view_survey(const struct host_view *view, struct survey *survey) {
    const struct assembly a = assembly_of(view);
    enum storage storage = view->stored.storage;
    int64_t size = view->stored.block_size, blocks = 0, filled_rows = 0;
    if (storage != STORAGE_BLOCKS && a.rows != a.cols) return false;
    if (storage == STORAGE_CHOLESKY && size > 1 && a.rows > view->stored.blocks) return false;
    for (int64_t row = 0; row < a.rows; row++) {
        struct span s = row_span(&a, row);
        int64_t diagonal = 0;
        if (!is_within(s, view->stored.blocks)) return false;
        filled_rows += s.end > s.first;
        if (storage == STORAGE_BLOCKS || storage == STORAGE_LU) blocks += s.end - s.first;
        if (storage == STORAGE_LU) {
            s = upper_span(&a, row);
            if (!is_within(s, view->stored.blocks - 1)) return false;
            blocks += s.end - s.first + 1;
        } else if (storage != STORAGE_BLOCKS) {
            s = strict_span(&a, row, storage == STORAGE_CHOLESKY && size > 1, &diagonal);
            if (storage == STORAGE_CHOLESKY && diagonal < 0) return false;
            blocks += 2 * (s.end - s.first) + (diagonal >= 0);
        }
    }
    *survey = (struct survey){blocks * size * size, filled_rows};
    return (storage != STORAGE_BLOCKS && storage != STORAGE_LU) || blocks == view->stored.blocks;
}

ALWAYS_INLINE double element(const struct assembly *a, struct shape s, int64_t k, int64_t i,
                             int64_t j) {
    return value_get(a->values, s.type, (k * s.size + j) * s.size + i);
}

ALWAYS_INLINE void start_row(const struct assembly *a, struct shape s, int64_t row,
                             int64_t blocks) {
    int64_t *offsets = a->to_offsets + row * s.size;
    for (int64_t i = 0; i < s.size; i++) offsets[i + 1] = offsets[i] + blocks * s.size;
}

/* Element (i, j) of the block that is `slot`th in its row. */
ALWAYS_INLINE void put(const struct assembly *a, struct shape s, int64_t row, int64_t slot,
                       int64_t column, int64_t i, int64_t j, double value) {
    int64_t at = a->to_offsets[row * s.size + i] + slot * s.size + j;
    a->to_indices[at] = (int32_t)(column * s.size + j);
    value_set(a->to_values, s.type, at, value);
}

ALWAYS_INLINE void put_block(const struct assembly *a, struct shape s, int64_t row, int64_t slot,
                             int64_t column, int64_t k) {
    for (int64_t i = 0; i < s.size; i++)
        for (int64_t j = 0; j < s.size; j++)
            put(a, s, row, slot, column, i, j, element(a, s, k, i, j));
}

/* False unless its columns are all in `allowed`. */
ALWAYS_INLINE bool put_span(const struct assembly *a, struct shape s, int64_t row, int64_t slot,
                            struct span span, struct span allowed) {
    for (int64_t k = span.first; k < span.end; k++) {
        int64_t column = column_of(a, k);
        if (column < allowed.first || column >= allowed.end) return false;
        put_block(a, s, row, slot++, column, k);
    }
    return true;
}

ALWAYS_INLINE const char *assemble_blocks(const struct assembly *a, struct shape s) {
    for (int64_t row = 0; row < a->rows; row++) {
        struct span span = row_span(a, row);
        start_row(a, s, row, span.end - span.first);
        if (!put_span(a, s, row, 0, span, (struct span){0, a->cols})) return OUT_OF_RANGE;
    }
    return NULL;
}

ALWAYS_INLINE const char *assemble_lu(const struct assembly *a, struct shape s) {
    for (int64_t row = 0; row < a->rows; row++) {
        struct span lower = row_span(a, row), upper = upper_span(a, row);
        int64_t before = lower.end - lower.first;
        start_row(a, s, row, before + 1 + upper.end - upper.first);
        put_block(a, s, row, before, row, upper.end);
        if (!put_span(a, s, row, 0, lower, (struct span){0, row}) ||
            !put_span(a, s, row, before + 1, upper, (struct span){row + 1, a->cols}))
            return OUT_OF_RANGE;
    }
    return NULL;
}

/* A row's mirrored blocks all come from the rows above, so its length is known on reaching it. */
ALWAYS_INLINE bool start_mirrored_rows(const struct assembly *a, struct shape s,
                                       bool pivots_are_apart) {
    memset(a->filled, 0, a->rows * sizeof *a->filled);
    for (int64_t row = 0; row < a->rows; row++) {
        int64_t diagonal = 0;
        struct span span = strict_span(a, row, pivots_are_apart, &diagonal);
        start_row(a, s, row, a->filled[row] + (diagonal >= 0) + span.end - span.first);
        a->filled[row] = 0;
        for (int64_t k = span.first; k < span.end; k++) {
            int64_t column = column_of(a, k);
            if (column <= row || column >= a->cols) return false;
            a->filled[column]++;
        }
    }
    return true;
}

ALWAYS_INLINE void put_mirror(const struct assembly *a, struct shape s, int64_t row, int64_t k,
                              double sign) {
    int64_t column = column_of(a, k), slot = a->filled[column]++;
    for (int64_t i = 0; i < s.size; i++)
        for (int64_t j = 0; j < s.size; j++)
            put(a, s, column, slot, row, i, j, sign * element(a, s, k, j, i));
}

ALWAYS_INLINE void assemble_symmetric(const struct assembly *a, struct shape s) {
    for (int64_t row = 0; row < a->rows; row++) {
        int64_t diagonal = 0, slot = a->filled[row];
        struct span span = strict_span(a, row, false, &diagonal);
        if (diagonal >= 0) put_block(a, s, row, slot, row, diagonal);
        for (int64_t i = 1; diagonal >= 0 && a->mirrors_diagonal && i < s.size; i++)
            for (int64_t j = 0; j < i; j++)
                put(a, s, row, slot, row, i, j, element(a, s, diagonal, j, i));
        slot += diagonal >= 0;
        for (int64_t k = span.first; k < span.end; k++) {
            put_block(a, s, row, slot++, column_of(a, k), k);
            put_mirror(a, s, row, k, 1);
        }
    }
}

/* L = (I - V)^T and U = D (I - V). */
ALWAYS_INLINE const char *assemble_cholesky(const struct assembly *a, struct shape s) {
    double *inverse = a->scratch, *d = a->scratch + s.size * s.size;
    for (int64_t row = 0; row < a->rows; row++) {
        int64_t pivot = 0, slot = a->filled[row];
        struct span span = strict_span(a, row, s.size > 1, &pivot);
        for (int64_t i = 0; i < s.size; i++)
            for (int64_t j = 0; j < s.size; j++)
                inverse[i * s.size + j] = element(a, s, pivot, i, j);
        if (!block_invert(s.size, inverse, d)) return "a pivot is 0 or not finite";
        put_block(a, s, row, slot++, row, pivot);
        for (int64_t k = span.first; k < span.end; k++, slot++) {
            for (int64_t i = 0; i < s.size; i++)
                for (int64_t j = 0; j < s.size; j++) {
                    double sum = 0;
                    for (int64_t m = 0; m < s.size; m++)
                        sum -= d[i * s.size + m] * element(a, s, k, m, j);
                    put(a, s, row, slot, column_of(a, k), i, j, sum);
                }
            put_mirror(a, s, row, k, -1);
        }
    }
    return NULL;
}

ALWAYS_INLINE const char *assemble(const struct assembly a, struct shape s, enum storage storage,
                                   int64_t nnz) {
    if (storage == STORAGE_BLOCKS) return assemble_blocks(&a, s);
    if (storage == STORAGE_LU) return assemble_lu(&a, s);
    if (!start_mirrored_rows(&a, s, storage == STORAGE_CHOLESKY && s.size > 1) ||
        a.to_offsets[a.rows * s.size] != nnz)
        return OUT_OF_RANGE;
    if (storage == STORAGE_CHOLESKY) return assemble_cholesky(&a, s);
    assemble_symmetric(&a, s);
    return NULL;
}

static const char *assemble_any(const struct assembly *a, const struct host_view *view) {
    enum storage storage = view->stored.storage;
    struct shape s = {view->stored.block_size, view->csr.value_type};
    switch (s.type == LARTUNE_F64 ? s.size : 0) {
    case 1:
        return assemble(*a, (struct shape){1, LARTUNE_F64}, storage, view->nnz);
    case 2:
        return assemble(*a, (struct shape){2, LARTUNE_F64}, storage, view->nnz);
    case 3:
        return assemble(*a, (struct shape){3, LARTUNE_F64}, storage, view->nnz);
    case 4:
        return assemble(*a, (struct shape){4, LARTUNE_F64}, storage, view->nnz);
    default:
        return assemble(*a, s, storage, view->nnz);
    }
}

/* One allocation holds the offsets, the scratch, the values, the indices and the counts. */
const char *view_assemble(const struct host_view *view, lartune_csr *csr, void **memory) {
    struct assembly a = assembly_of(view);
    const lartune_csr *v = &view->csr;
    size_t scratch = 2 * (size_t)view->stored.block_size * view->stored.block_size,
           value_bytes = view->nnz * value_size(v->value_type);
    if (v->rows > INT32_MAX || v->cols > INT32_MAX) return "it has 2^31 rows or columns, or more";
    a.to_offsets = *memory =
        temporary_memory((v->rows + 1) * sizeof(int64_t) + scratch * sizeof(double) + value_bytes +
                         (view->nnz + a.rows) * sizeof(int32_t));
    if (!a.to_offsets) return "out of memory";
    a.to_offsets[0] = 0;
    a.scratch = (double *)(a.to_offsets + v->rows + 1);
    a.to_values = a.scratch + scratch;
    a.to_indices = (int32_t *)((char *)a.to_values + value_bytes);
    a.filled = a.to_indices + view->nnz;
    *csr = (lartune_csr){sizeof *csr,  v->rows,     v->cols,       0,
                         LARTUNE_I64,  LARTUNE_I32, v->value_type, a.to_offsets,
                         a.to_indices, a.to_values};
    return assemble_any(&a, view);
}
