/* Assembles a matrix from entries that come in any order. */
#pragma once

#include "matrix/csr.h"

struct triplet {
    int32_t row, col;
    double value;
};

struct triplets {
    int32_t rows, cols;
    int64_t count;
    struct triplet *entries; /* the caller makes room for all that it adds */
};

static inline void triplets_add(struct triplets *t, int64_t row, int64_t col, double value) {
    t->entries[t->count++] = (struct triplet){(int32_t)row, (int32_t)col, value};
}

/* Doubles, with sorted columns. Duplicates are summed in their order of arrival; zeros stay. */
bool csr_from_triplets(const struct triplets *t, struct pool *pool, struct csr *a);

/* Moves entry (i, j) to (new_row[i], new_column[j]). Unlike csr_permute, it sorts each row's new
 * columns. The result may replace a. */
bool csr_renumber(const struct csr *a, const int32_t *new_row, const int32_t *new_column,
                  struct pool *pool, struct csr *renumbered);
