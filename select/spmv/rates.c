#include "select/spmv/rates.h"

#include <string.h>

#include "kernel/csr/csr.h"
#include "matrix/block_csr.h"
#include "select/model/physical.h"

/* Nanoseconds, rounded from timings on an AVX2 EPYC. */
static const struct rates {
    const char *kernel;
    double indexed, contiguous, piece, row; /* as in struct kernel_estimate */
    double new_length, chained;             /* as in struct spmv_work */
    double miss;                            /* its share of a plain loop's wait for x */
    double load_entry, load_row, load_piece, load_byte;
} all_rates[] = {
    {"csr", 0.5, 0, 0, 1.3, 8, 0.6, 1, 3, 10, 0, 0},
    {"merbit", 0.85, 0, 0, 4.3, 3, 0, 1, 2.5, 4, 0, 0},
    {"sliced", 0.46, 0.26, 0, 0.5, 2, 0, 1.1, 4.5, 18, 4, 0},
    {"twophase", 1.05, 0, 1, 0, 0, 0, 0, 32, 0, 0, 0},
    {"stencil", 0.5, 0.21, 16, 0, 0, 0, 1, 1.7, 12, 9, 0.7},
    {"symmetric", 0.65, 0.47, 0, 1.7, 2, 0, 1.5, 30, 18, 0, 0},
    {"relay", 0.55, 0, 1.5, 1.5, 0, 0, 0, 10, 20, 25, 0},
    {"blocks", 1, 0.21, 0.7, 0, 0, 0, 0.55, 2.5, 0, 14, 0},
    {"fields", 1.5, 0.27, 0, 2.6, 0, 0, 1, 1.1, 10, 0, 0},
    {"diagonals", 0.55, 0.22, 3, 0.7, 0, 0, 1.1, 9, 15, 0, 0},
    {"strips", 0.8, 0.11, 8, 0, 0, 0, 0.55, 6, 60, 0, 0},
    {"onephase", 1.15, 0, 1.3, 0, 0, 0, 0, 26, 0, 0, 0},
    {"subsets", 0.36, 0.15, 40, 0, 0, 0, 0.6, 14, 0, 0, 0},
};
static const double STREAMED_BYTE = 0.05, L1_MISS = 0.2, L2_MISS = 0.8, L3_MISS = 10, TEAM = 2000;
static const double SHUFFLED_ELEMENT = 2.8, PERMUTED_STEP = 19;
/* The worth of a further thread, to the streams and to a build. */
static const double STREAMING_THREAD = 0.55, LOADING_THREAD = 0.6;

static const struct rates *rates_of(const struct kernel *kernel) {
    for (int i = 0; i < COUNT_OF(all_rates); i++)
        if (strcmp(all_rates[i].kernel, kernel->name) == 0) return &all_rates[i];
    return NULL;
}

bool spmv_has_rates(const struct kernel *kernel) {
    return rates_of(kernel) != NULL;
}

bool spmv_avoids_misses(const struct kernel *kernel) {
    return rates_of(kernel)->miss == 0;
}

/* A plain loop's, for each entry's x. */
static double wait_of(struct misses misses) {
    return L1_MISS * misses.l1 + L2_MISS * misses.l2 + L3_MISS * misses.l3;
}

bool spmv_waits_for_x(struct misses misses) {
    return wait_of(misses) >= L2_MISS * FEW_MISSES;
}

/* A chained row is too long to overlap the next, and too short for vectors. */
struct spmv_work spmv_work_of(const struct csr *a, struct misses misses) {
    enum { STRETCHES = 16, ROWS = 32, OVERLAPPED = 8, LEARNT_ROWS = 20000 };
    int64_t rows = csr_blocks(a) ? 0 : min64(a->rows / STRETCHES, ROWS), changes = 0, chained = 0;
    for (int64_t i = 0; i < STRETCHES; i++) {
        int32_t first = (int32_t)(a->rows * (2 * i + 1) / (2L * STRETCHES) - rows / 2);
        for (int32_t row = first + 1; row < first + rows; row++) {
            int32_t length = csr_row_length(a, row);
            changes += length != csr_row_length(a, row - 1);
            chained += length < CSR_VECTOR_ROW ? max64(length - OVERLAPPED, 0) : 0;
        }
    }
    double scale = rows > 1 ? a->rows / (double)(STRETCHES * (rows - 1)) : 0;
    double unlearnt = fmin(1, (double)a->rows / LEARNT_ROWS); /* by the branch predictor */
    return (struct spmv_work){misses, unlearnt * scale * (double)changes, scale * (double)chained};
}

void spmv_time_by_rates(const struct csr *a, const struct kernel_estimate *e,
                        const struct spmv_work *counts, bool shuffles, struct candidate *c) {
    const struct rates *rates = rates_of(c->kernel);
    double workers = split_work(csr_steps(a), c->setup.threads).workers, nnz = (double)a->nnz;
    double contiguous = c->setup.live ? rates->indexed : rates->contiguous;
    double work = rates->indexed * e->indexed + contiguous * e->contiguous +
                  rates->piece * e->pieces + rates->row * a->rows +
                  rates->new_length * counts->new_lengths + rates->chained * counts->chained;
    double streaming = STREAMED_BYTE * e->moved_bytes * share_evicted(c->machine, e->moved_bytes);
    double missing = rates->miss * wait_of(counts->misses) * nnz;
    double waiting = missing + shuffles * SHUFFLED_ELEMENT * ((double)a->rows + a->cols);
    double loading = rates->load_entry * nnz + rates->load_row * a->rows +
                     rates->load_piece * e->pieces + rates->load_byte * e->stored_bytes +
                     shuffles * PERMUTED_STEP * (double)csr_steps(a);
    c->predicted =
        1e-9 * (hypot(work / workers, streaming / (1 + STREAMING_THREAD * (workers - 1))) +
                waiting / workers + (workers > 1 ? TEAM : 0));
    c->predicted_wait = 1e-9 * missing / workers;
    c->predicted_load = 1e-9 * loading / (1 + LOADING_THREAD * (workers - 1));
}
