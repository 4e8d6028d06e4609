/* A survey's predictor. A kernel's time is its core's work and its streams, which overlap, and then
 * the reads of x that miss. */
#include <string.h>

#include "features/rd/misses.h"
#include "matrix/block_csr.h"
#include "matrix/permute.h"
#include "select/model/physical.h"
#include "select/spmv/method.h"

/* Nanoseconds, rounded from timings on an AVX2 EPYC. A kernel that is not here is not surveyed. */
static const struct rates {
    const char *kernel;
    double indexed, contiguous, piece, row; /* as in struct kernel_estimate */
    double new_length;                      /* a row whose length is not the last one's */
    double miss;                            /* its share of a plain loop's wait for x */
    double load_entry, load_row, load_piece;
} all_rates[] = {
    {"csr", 1.1, 0, 0, 2, 6, 1, 0, 2, 0},
    {"merbit", 1.3, 0, 0, 3, 3, 1, 0, 4, 0},
    {"sliced", 0.9, 0.3, 8, 0.5, 0, 0.8, 4, 15, 0},
    {"twophase", 1.6, 0, 1, 2, 0, 0, 25, 10, 0},
    {"stencil", 1.2, 0.2, 15, 0.5, 0, 1, 3, 25, 0},
    {"symmetric", 1.1, 0.4, 16, 1.5, 0, 0.8, 20, 40, 0},
    {"relay", 1.4, 0, 1.5, 3, 3, 0, 15, 5, 0},
    {"blocks", 1.2, 0.25, 1.5, 1, 0, 0.5, 2, 5, 5},
    {"fields", 1.2, 0.25, 0, 2, 0, 1, 2, 5, 0},
};
static const double STREAMED_BYTE = 0.08, L1_MISS = 0.5, L2_MISS = 2, L3_MISS = 8, TEAM = 2000;
static const double LOADED_BYTE = 0.3, SHUFFLED_ROW = 7, PERMUTED_STEP = 15;
/* A library's loop over blocks, for each of their values. */
static const double PLAIN_BLOCK_ENTRY = 0.7;
/* The threads that fill the memory's bandwidth, and the worth of a further one to a build. */
static const double STREAMING_THREADS = 4, LOADING_THREAD = 0.6;

static const struct rates *rates_of(const struct kernel *kernel) {
    for (int i = 0; i < COUNT_OF(all_rates); i++)
        if (strcmp(all_rates[i].kernel, kernel->name) == 0) return &all_rates[i];
    return NULL;
}

/* The share of the rows whose length is not the last one's. */
static double sampled_new_lengths(const struct csr *a) {
    enum { STRETCHES = 8, ROWS = 64 };
    int64_t changes = 0, rows = min64(a->rows / STRETCHES, ROWS);
    for (int64_t i = 0; i < STRETCHES; i++) {
        int32_t first = (int32_t)(a->rows * (2 * i + 1) / (2L * STRETCHES) - rows / 2);
        for (int32_t row = first + 1; row < first + rows; row++)
            changes += csr_row_length(a, row) != csr_row_length(a, row - 1);
    }
    return ratio((double)changes, (double)(STRETCHES * rows));
}

static bool is_worth_estimating(const struct tuning *t, const struct reordered *r,
                                const struct kernel *kernel, struct misses misses) {
    const struct rates *rates = rates_of(kernel);
    if (csr_blocks(t->a)) return kernel->reads_blocks;
    return rates && (rates->miss > 0 || misses.l2 >= FEW_MISSES) &&
           !(kernel->only_unordered && r->old_index);
}

/* It moves the blocks' values, and an index for each block. */
static struct kernel_estimate plain_blocks_estimate(const struct csr *a) {
    const struct csr *blocks = &csr_blocks(a)->blocks;
    double bytes =
        (double)a->nnz * (double)value_size(a->type) + (double)csr_steps(blocks) * sizeof(int32_t);
    return (struct kernel_estimate){.stored_bytes = bytes,
                                    .moved_bytes = bytes + vector_bytes(a),
                                    .indexed = PLAIN_BLOCK_ENTRY * (double)a->nnz};
}

static struct misses block_misses(const struct csr *a, const struct machine *machine) {
    const struct block_csr *held = csr_blocks(a);
    struct machine narrowed = *machine; /* since each column stands for several */
    narrowed.l1_bytes /= held->side;
    narrowed.l2_bytes /= held->side;
    narrowed.l3_bytes /= held->side;
    struct misses m = misses_sampled(&held->blocks, brief_sample_steps(a), &narrowed);
    double share = ratio((double)held->blocks.nnz, (double)a->nnz);
    return (struct misses){share * m.l1, share * m.l2, share * m.l3};
}

static bool analyse(const struct tuning *t, struct reordered *r) {
    SCOPED_POOL(scratch);
    const struct machine *machine = &t->request->machine;
    const struct registry *registry = request_registry(t->request);
    struct csr a = *t->a;
    if (r->old_index && !csr_permute(t->a, r->old_index, &scratch, &a)) return false;
    struct misses misses = csr_blocks(&a) ? block_misses(&a, machine)
                                          : misses_sampled(&a, brief_sample_steps(&a), machine);
    features_add(&r->features, L1_MISS * misses.l1 + L2_MISS * misses.l2 + L3_MISS * misses.l3,
                 "entry_wait");
    features_add(&r->features, csr_blocks(&a) ? 0 : sampled_new_lengths(&a), "new_lengths");
    for (int k = 0; k < registry->count; k++) {
        const struct kernel *kernel = registry->kernels[k];
        struct kernel_setup setup = {.threads = machine->threads,
                                     .isa = machine->isa,
                                     .sampled_steps = brief_sample_steps(&a)};
        if (kernel->suggest) kernel->suggest(machine, a.type, setup.parameters);
        r->estimates[k] = is_worth_estimating(t, r, kernel, misses)
                              ? kernel_estimate(kernel, &a, &setup)
                              : (struct kernel_estimate){.unsuited = true};
    }
    if (csr_blocks(&a)) r->estimates[BASELINE_INDEX] = plain_blocks_estimate(&a);
    return true;
}

/* `wait` is a plain loop's, for each entry's x. */
static void time_candidate(const struct csr *a, double wait, bool shuffles, struct candidate *c) {
    const struct kernel_estimate *e = &c->reordered->estimates[c->index];
    const struct rates *rates = rates_of(c->kernel);
    double workers = split_work(csr_steps(a), c->setup.threads).workers, nnz = (double)a->nnz;
    double new_lengths = features_value(&c->reordered->features, "new_lengths");
    double contiguous = c->setup.live ? rates->indexed : rates->contiguous;
    double work = rates->indexed * e->indexed + contiguous * e->contiguous +
                  rates->piece * e->pieces +
                  (rates->row + rates->new_length * new_lengths) * a->rows;
    double streaming = STREAMED_BYTE * e->moved_bytes * share_evicted(c->machine, e->moved_bytes);
    double waiting =
        rates->miss * wait * nnz + shuffles * SHUFFLED_ROW * ((double)a->rows + a->cols);
    double loading = rates->load_entry * nnz + rates->load_row * a->rows +
                     rates->load_piece * e->pieces + LOADED_BYTE * c->bytes +
                     shuffles * PERMUTED_STEP * (double)csr_steps(a);
    c->predicted = 1e-9 * (hypot(work / workers, streaming / fmin(workers, STREAMING_THREADS)) +
                           waiting / workers + (workers > 1 ? TEAM : 0));
    c->predicted_load = 1e-9 * loading / (1 + LOADING_THREAD * (workers - 1));
}

static bool predict(const struct tuning *t, struct candidate *c) {
    time_candidate(t->a, features_value(&c->reordered->features, "entry_wait"),
                   candidate_shuffles(c), c);
    return true;
}

/* An ordered mesh suits `sliced`, and hardly waits for x. */
static bool hope(const struct tuning *t, const struct candidates *all, struct candidate *hoped) {
    int sliced = kernel_find(request_registry(t->request), "sliced");
    for (int i = 0; i < all->count; i++)
        if (all->list[i]->index == sliced) *hoped = *all->list[i];
    hoped->bytes += spmv_shuffle_bytes(t->a, hoped->machine);
    time_candidate(t->a, 0, true, hoped);
    return true;
}

bool spmv_light_predictor(struct pool *pool, struct predictor *predictor) {
    (void)pool;
    *predictor = (struct predictor){.analyse = analyse, .predict = predict, .hope = hope};
    return true;
}
