#include "matrix/triplets.h"

#include <omp.h>
#include <string.h>

#include "core/error.h"
#include "core/numeric.h"
#include "core/sort.h"

/* The least that any command needs for each row and column, however few the entries. */
enum { BYTES_PER_INDEX = 24 };

/* Sorts one row and sums its duplicates, in place. keys and unsorted are scratch of its length. */
static int64_t merge_row(int32_t *indices, double *values, int64_t length, int64_t *keys,
                         double *unsorted) {
    int64_t sorted = 1;
    while (sorted < length && indices[sorted - 1] < indices[sorted]) sorted++;
    if (sorted >= length) return length;
    for (int64_t k = 0; k < length; k++) keys[k] = (int64_t)indices[k] << 32 | k;
    memcpy(unsorted, values, length * sizeof *values);
    sort_int64(keys, length);
    int64_t kept = 0;
    for (int64_t k = 0; k < length; k++) {
        int32_t column = (int32_t)(keys[k] >> 32);
        double value = unsorted[keys[k] & UINT32_MAX];
        if (kept > 0 && indices[kept - 1] == column) {
            values[kept - 1] += value;
        } else {
            indices[kept] = column;
            values[kept++] = value;
        }
    }
    return kept;
}

bool csr_from_triplets(const struct triplets *t, struct pool *pool, struct csr *a) {
    SCOPED_POOL(scratch);
    if (BYTES_PER_INDEX * ((double)t->rows + t->cols) > memory_bytes())
        return fail("a matrix of %d x %d cannot fit in this machine's memory", t->rows, t->cols);
    int64_t *starts = pool_take_zeroed(&scratch, (size_t)t->rows + 2, sizeof *starts);
    int64_t *offsets = pool_take(pool, (size_t)t->rows + 1, sizeof *offsets);
    int32_t *indices = pool_take(pool, t->count, sizeof *indices);
    double *values = pool_take(pool, t->count, sizeof *values);
    if (!starts || !offsets || !indices || !values) return false;

    /* Row i's cursor is starts[i + 1], which filling advances to its final value. */
    int64_t *cursor = starts + 1, longest = 0;
    for (int64_t k = 0; k < t->count; k++)
        longest = max64(longest, ++(cursor + 1)[t->entries[k].row]);
    if (longest > INT32_MAX) return fail("a row has more than 2^31 - 1 entries");
    accumulate_counts(cursor, t->rows);
    for (int64_t k = 0; k < t->count; k++) {
        int64_t at = cursor[t->entries[k].row]++;
        indices[at] = t->entries[k].col;
        values[at] = t->entries[k].value;
    }

    int64_t *keys = pool_take(&scratch, omp_get_max_threads() * longest, sizeof *keys);
    double *unsorted = pool_take(&scratch, omp_get_max_threads() * longest, sizeof *unsorted);
    if (!keys || !unsorted) return false;
#pragma omp parallel for schedule(dynamic, 1024)
    for (int32_t i = 0; i < t->rows; i++) {
        int64_t own = omp_get_thread_num() * longest;
        offsets[i + 1] = merge_row(indices + starts[i], values + starts[i],
                                   starts[i + 1] - starts[i], keys + own, unsorted + own);
    }
    accumulate_counts(offsets, t->rows);
    for (int32_t i = 0; i < t->rows; i++) {
        if (offsets[i] == starts[i]) continue;
        int64_t length = offsets[i + 1] - offsets[i];
        memmove(indices + offsets[i], indices + starts[i], length * sizeof *indices);
        memmove(values + offsets[i], values + starts[i], length * sizeof *values);
    }
    *a = (struct csr){t->rows, t->cols, offsets[t->rows], offsets, indices, values, LARTUNE_F64};
    return true;
}

bool csr_renumber(const struct csr *a, const int32_t *new_row, const int32_t *new_column,
                  struct pool *pool, struct csr *renumbered) {
    SCOPED_POOL(scratch);
    struct triplets t = {a->rows, a->cols, 0, pool_take(&scratch, a->nnz, sizeof *t.entries)};
    if (!t.entries) return false;
    for (int32_t i = 0; i < a->rows; i++)
        for (int64_t k = a->offsets[i]; k < a->offsets[i + 1]; k++)
            triplets_add(&t, new_row[i], new_column[a->indices[k]], csr_value(a, k));
    return csr_from_triplets(&t, pool, renumbered);
}
