#include "matrix/fingerprint.h"

#include <inttypes.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>
#define XXH_INLINE_ALL /* rows are short, so the calls would cost more than the hashing */
#include <xxhash.h>

#include "core/numeric.h"
#include "core/sort.h"
#include "matrix/block_csr.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the hash is of little-endian indices");

enum { STRETCH = 256 };

/* A row's distinct columns in order: the row itself if it is so already, or else spare. */
static const int32_t *column_set(const int32_t *columns, int32_t *length, int32_t *spare) {
    int32_t descents = 0;
    for (int32_t k = 1; k < *length; k++) descents |= columns[k - 1] >= columns[k];
    if (!descents) return columns;
    memmove(spare, columns, *length * sizeof *spare);
    sort_int32(spare, *length);
    int32_t kept = 1;
    for (int32_t k = 1; k < *length; k++)
        if (spare[k] != spare[kept - 1]) spare[kept++] = spare[k];
    *length = kept;
    return spare;
}

/* As the rows of a block have. */
static bool repeats_columns(const struct csr *a, int32_t row) {
    int32_t length = csr_row_length(a, row);
    const int32_t *columns = a->indices + a->offsets[row];
    return length > 0 && length == csr_row_length(a, row - 1) && columns[0] == columns[-length] &&
           memcmp(columns, columns - length, length * sizeof *columns) == 0;
}

struct sums {
    uint64_t high, low, nnz;
};

/* Each round of hashing is a loop of its own, since the second would wait for the first's stores.
 */
static __attribute__((flatten)) struct sums hash_rows(const struct csr *a, int32_t first, int count,
                                                      int32_t *spare) {
    const struct block_csr *held = csr_blocks(a);
    struct {
        uint64_t number, high, low;
    } rows[STRETCH];
    struct sums sums = {0};
    XXH128_hash_t set = {0};
    for (int32_t i = 0, length = 0, block_end = 0; i < count; i++) {
        int32_t row = first + i;
        if (i == 0 || !(held ? row < block_end : repeats_columns(a, row))) {
            if (held) block_end = (row / held->side + 1) * held->side;
            length =
                held ? block_csr_columns(held, row / held->side, spare) : csr_row_length(a, row);
            const int32_t *columns =
                column_set(held ? spare : a->indices + a->offsets[row], &length, spare);
            set = XXH3_128bits(columns, length * sizeof *columns);
        }
        rows[i].number = row, rows[i].high = set.high64, rows[i].low = set.low64;
        sums.nnz += length;
    }
    /* XXH3 mixes its seed weakly into short inputs, so the row number gets its own round. */
    for (int i = 0; i < count; i++) {
        XXH128_hash_t hash = XXH3_128bits(&rows[i], sizeof *rows);
        sums.high += hash.high64;
        sums.low += hash.low64;
    }
    return sums;
}

bool matrix_identify(const struct csr *a, struct matrix_identity *identity) {
    SCOPED_POOL(scratch);
    const struct block_csr *held = csr_blocks(a);
    size_t longest = held ? held->side * csr_longest_row(&held->blocks) : csr_longest_row(a);
    int32_t *spare = pool_take(&scratch, omp_get_max_threads() * longest, sizeof *spare);
    if (!spare) return false;
    uint64_t high = 0, low = 0, nnz = 0;
#pragma omp parallel for schedule(dynamic, 4) reduction(+ : high, low, nnz) if (a->nnz > 100000)
    for (int64_t first = 0; first < a->rows; first += STRETCH) {
        struct sums sums = hash_rows(a, (int32_t)first, (int)min64(STRETCH, a->rows - first),
                                     spare + omp_get_thread_num() * longest);
        high += sums.high;
        low += sums.low;
        nnz += sums.nnz;
    }
    XXH128_hash_t hash = XXH3_128bits((uint64_t[]){a->rows, a->cols, high, low}, 4 * sizeof high);
    *identity = (struct matrix_identity){.rows = a->rows, .cols = a->cols, .nnz = (int64_t)nnz};
    snprintf(identity->fingerprint, sizeof identity->fingerprint, "%016" PRIx64 "%016" PRIx64,
             hash.high64, hash.low64);
    return true;
}

bool matrix_identity_equal(const struct matrix_identity *a, const struct matrix_identity *b) {
    return a->rows == b->rows && a->cols == b->cols && a->nnz == b->nnz &&
           strcmp(a->fingerprint, b->fingerprint) == 0;
}
