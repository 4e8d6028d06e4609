/* A counting sort by column in two rounds. The first streams the entries into the places of their
 * bins of columns, and the second sorts each bin within the cache. */
#include "matrix/transpose_binned.h"

#include <omp.h>
#include <string.h>

#include "core/numeric.h"
#include "core/team.h"

enum { WANTED_BINS = 512, MOST_BIN_SHIFT = 16, MOST_WORKERS = 16 };

struct binning {
    const struct csr *a;
    struct transposed_arrays to;
    int shift, bins, parts; /* column >> shift is the bin; a part is a stretch of rows */
    int64_t *next;          /* parts x bins: counts, and then places */
    uint16_t *columns;      /* nnz: within the bin */
};

static int32_t first_row(const struct binning *b, int part) {
    return csr_row_at_step(b->a, csr_steps(b->a) * part / b->parts);
}

static void count_part(const struct binning *b, int part) {
    const int32_t *indices = b->a->indices;
    int64_t *counts = b->next + (int64_t)part * b->bins,
            end = b->a->offsets[first_row(b, part + 1)];
    for (int64_t k = b->a->offsets[first_row(b, part)]; k < end; k++)
        counts[indices[k] >> b->shift]++;
}

/* Returns the size of the largest bin. */
static int64_t place_bins(const struct binning *b) {
    int64_t largest = 0;
    for (int64_t bin = 0, at = 0, start = 0; bin < b->bins; bin++, start = at) {
        for (int64_t part = 0; part < b->parts; part++) {
            int64_t count = b->next[part * b->bins + bin];
            b->next[part * b->bins + bin] = at;
            at += count;
        }
        largest = max64(largest, at - start);
    }
    return largest;
}

/* There are too many streams for the hardware to see, so each asks for its next line. */
static void send_part(struct binning b, int part) {
    const struct csr a = *b.a;
    const size_t size = value_size(a.type);
    int64_t *next = b.next + (int64_t)part * b.bins;
    for (int32_t i = first_row(&b, part), last = first_row(&b, part + 1); i < last; i++) {
        for (int64_t k = a.offsets[i], end = a.offsets[i + 1]; k < end; k++) {
            int64_t at = next[a.indices[k] >> b.shift]++, ahead = min64(at + 16, a.nnz);
            __builtin_prefetch(b.columns + ahead, 1);
            __builtin_prefetch(b.to.indices + ahead, 1);
            b.columns[at] = (uint16_t)(a.indices[k] & ((1 << b.shift) - 1));
            b.to.indices[at] = i;
            if (!b.to.values) continue;
            __builtin_prefetch((char *)b.to.values + min64(at + 8, a.nnz) * size, 1);
            value_set(b.to.values, a.type, at, csr_value(&a, k));
        }
    }
}

/* The spare arrays have room for the bin. The last part's places are now the bins' ends. */
static void sort_bin(struct binning b, int bin, int32_t *spare_rows, void *spare_values) {
    const lartune_value_type type = b.a->type;
    const int64_t *ends = b.next + (int64_t)(b.parts - 1) * b.bins;
    int64_t first = bin ? ends[bin - 1] : 0, count = ends[bin] - first;
    int64_t lowest = (int64_t)bin << b.shift, width = min64(1L << b.shift, b.a->cols - lowest);
    int64_t *cursor = b.to.offsets + lowest + 1; /* which filling advances to each column's end */
    const uint16_t *columns = b.columns + first;
    for (int64_t k = 0; k < count; k++) cursor[columns[k]]++;
    for (int64_t j = 0, at = first; j < width; j++) {
        at += cursor[j];
        cursor[j] = at - cursor[j];
    }
    memcpy(spare_rows, b.to.indices + first, count * sizeof *spare_rows);
    if (b.to.values)
        memcpy(spare_values, (char *)b.to.values + first * value_size(type),
               count * value_size(type));
    for (int64_t k = 0; k < count; k++) {
        int64_t at = cursor[columns[k]]++;
        b.to.indices[at] = spare_rows[k];
        if (b.to.values) value_set(b.to.values, type, at, value_get(spare_values, type, k));
    }
}

static bool sort_bins(const struct binning *b, int64_t largest, struct pool *scratch) {
    size_t size = b->to.values ? value_size(b->a->type) : 0;
    /* The spare arrays are never larger than the matrix. */
    int workers = (int)min64(b->parts, b->a->nnz / max64(largest, 1));
    int32_t *rows = pool_take(scratch, workers * largest, sizeof *rows);
    char *values = pool_take(scratch, workers * largest, size);
    if (!rows || !values) return false;
#pragma omp parallel for schedule(dynamic) num_threads(team_size(workers))
    for (int bin = 0; bin < b->bins; bin++) {
        int64_t own = omp_get_thread_num() * largest;
        sort_bin(*b, bin, rows + own, values + own * size);
    }
    return true;
}

bool transpose_by_bins(const struct csr *a, struct transposed_arrays to) {
    SCOPED_POOL(scratch);
    struct binning b = {a, to, .parts = team_size((int)min64(omp_get_max_threads(), MOST_WORKERS))};
    while (b.shift < MOST_BIN_SHIFT && a->cols >> b.shift > WANTED_BINS) b.shift++;
    b.bins = (int)divide_up(a->cols, 1L << b.shift);
    b.next = pool_take_zeroed(&scratch, (size_t)b.parts * b.bins, sizeof *b.next);
    b.columns = pool_take(&scratch, a->nnz, sizeof *b.columns);
    if (scratch.failed) return false;
#pragma omp parallel for schedule(static) num_threads(b.parts)
    for (int part = 0; part < b.parts; part++) count_part(&b, part);
    int64_t largest = place_bins(&b);
#pragma omp parallel for schedule(static) num_threads(b.parts)
    for (int part = 0; part < b.parts; part++) send_part(b, part);
    return sort_bins(&b, largest, &scratch);
}
