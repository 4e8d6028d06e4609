/* A survey's predictor. A kernel's time is its core's work and its streams, which overlap, and then
 * the reads of x that miss. */
#include <string.h>

#include "features/rd/misses.h"
#include "kernel/csr/csr.h"
#include "matrix/block_csr.h"
#include "matrix/permute.h"
#include "select/model/physical.h"
#include "select/spmv/method.h"

/* Nanoseconds, rounded from timings on an AVX2 EPYC. A kernel that is not here is not surveyed. */
static const struct rates {
    const char *kernel;
    double indexed, contiguous, piece, row; /* as in struct kernel_estimate */
    double new_length, chained;             /* as add_row_features counts them */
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
static const double SHUFFLED_ELEMENT = 2.8, PERMUTED_STEP = 19, ANALYSED_STEP = 0.5;
/* The worth of a further thread, to the streams and to a build. */
static const double STREAMING_THREAD = 0.55, LOADING_THREAD = 0.6;

static const struct rates *rates_of(const struct kernel *kernel) {
    for (int i = 0; i < COUNT_OF(all_rates); i++)
        if (strcmp(all_rates[i].kernel, kernel->name) == 0) return &all_rates[i];
    return NULL;
}

/* Counts the rows whose length is not the last one's, and the entries that wait for their row's
 * sum: those of a row too long to overlap the next, and too short for vectors. */
static void add_row_features(const struct csr *a, struct features *features) {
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
    features_add(features, unlearnt * scale * (double)changes, "new_lengths");
    features_add(features, scale * (double)chained, "chained_entries");
}

static bool is_worth_estimating(const struct tuning *t, const struct reordered *r,
                                const struct kernel *kernel, struct misses misses) {
    const struct rates *rates = rates_of(kernel);
    if (csr_blocks(t->a)) return kernel->reads_blocks;
    return rates && (rates->miss > 0 || misses.l2 >= FEW_MISSES) &&
           !(kernel->only_unordered && r->old_index);
}

/* A plain loop over the blocks moves their values, and an index for each. */
static struct kernel_estimate plain_blocks_estimate(const struct csr *a) {
    const struct csr *blocks = &csr_blocks(a)->blocks;
    double bytes =
        (double)a->nnz * (double)value_size(a->type) + (double)csr_steps(blocks) * sizeof(int32_t);
    return (struct kernel_estimate){
        .stored_bytes = bytes, .moved_bytes = bytes + vector_bytes(a), .indexed = (double)a->nnz};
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

static bool analyse(struct tuning *t, struct reordered *r) {
    const struct machine *machine = &t->request->machine;
    const struct registry *registry = request_registry(t->request);
    struct csr a = *t->a;
    if (r->old_index && (!csr_permute(t->a, r->old_index, &t->pool, &a) ||
                         !(r->matrix = pool_copy(&t->pool, &a, 1, sizeof a))))
        return false;
    struct misses misses = csr_blocks(&a) ? block_misses(&a, machine)
                                          : misses_sampled(&a, brief_sample_steps(&a), machine);
    features_add(&r->features, L1_MISS * misses.l1 + L2_MISS * misses.l2 + L3_MISS * misses.l3,
                 "entry_wait");
    add_row_features(&a, &r->features);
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
static void time_candidate(const struct csr *a, const struct kernel_estimate *e, double wait,
                           bool shuffles, struct candidate *c) {
    const struct rates *rates = rates_of(c->kernel);
    double workers = split_work(csr_steps(a), c->setup.threads).workers, nnz = (double)a->nnz;
    const struct features *features = &c->reordered->features;
    double contiguous = c->setup.live ? rates->indexed : rates->contiguous;
    double work = rates->indexed * e->indexed + contiguous * e->contiguous +
                  rates->piece * e->pieces + rates->row * a->rows +
                  rates->new_length * features_value(features, "new_lengths") +
                  rates->chained * features_value(features, "chained_entries");
    double streaming = STREAMED_BYTE * e->moved_bytes * share_evicted(c->machine, e->moved_bytes);
    double waiting =
        rates->miss * wait * nnz + shuffles * SHUFFLED_ELEMENT * ((double)a->rows + a->cols);
    double loading = rates->load_entry * nnz + rates->load_row * a->rows +
                     rates->load_piece * e->pieces + rates->load_byte * e->stored_bytes +
                     shuffles * PERMUTED_STEP * (double)csr_steps(a);
    c->predicted =
        1e-9 * (hypot(work / workers, streaming / (1 + STREAMING_THREAD * (workers - 1))) +
                waiting / workers + (workers > 1 ? TEAM : 0));
    c->predicted_load = 1e-9 * loading / (1 + LOADING_THREAD * (workers - 1));
}

static bool predict(const struct tuning *t, struct candidate *c) {
    time_candidate(t->a, &c->reordered->estimates[c->index],
                   features_value(&c->reordered->features, "entry_wait"), candidate_shuffles(c), c);
    return true;
}

/* An ordered mesh suits `sliced`, has narrow columns, and hardly waits for x. */
static bool hope(const struct tuning *t, const struct candidates *all, struct candidate *hoped) {
    if (features_value(&hoped->reordered->features, "entry_wait") < L2_MISS * FEW_MISSES)
        return true;
    int sliced = kernel_find(request_registry(t->request), "sliced");
    for (int i = 0; i < all->count; i++)
        if (all->list[i]->index == sliced) *hoped = *all->list[i];
    hoped->bytes += spmv_shuffle_bytes(t->a, hoped->machine);
    struct kernel_estimate ordered = hoped->reordered->estimates[sliced];
    ordered.moved_bytes = fmax(ordered.moved_bytes - sizeof(uint16_t) * ordered.indexed, 0);
    time_candidate(t->a, &ordered, 0, true, hoped);
    return true;
}

bool spmv_light_predictor(struct pool *pool, struct predictor *predictor) {
    (void)pool;
    *predictor = (struct predictor){
        .analyse = analyse, .predict = predict, .hope = hope, .reordered_step = ANALYSED_STEP};
    return true;
}
