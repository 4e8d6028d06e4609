/* A survey's predictor, which reads only samples. */
#include "features/rd/jumps.h"
#include "matrix/block_csr.h"
#include "matrix/permute.h"
#include "select/model/physical.h"
#include "select/spmv/loading.h"
#include "select/spmv/method.h"
#include "select/spmv/physics.h"

static const double ANALYSED_STEP = 0.5; /* nanoseconds */

static bool is_worth_estimating(const struct tuning *t, const struct reordered *r,
                                const struct kernel *kernel, const struct reads *reads) {
    if (csr_blocks(t->a)) return kernel->reads_blocks;
    return spmv_has_load_rates(kernel) &&
           (!kernel->serves_only_misses || misses_often(&t->request->machine, reads)) &&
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

static bool analyse(struct tuning *t, struct reordered *r) {
    const struct machine *machine = &t->request->machine;
    const struct registry *registry = request_registry(t->request);
    struct csr a = *t->a;
    if (r->old_index && (!csr_permute(t->a, r->old_index, &t->pool, &a) ||
                         !(r->matrix = pool_copy(&t->pool, &a, 1, sizeof a))))
        return false;
    struct spmv_shape shape = spmv_shape_of(&a);
    shape.reads = reads_from_jumps(&a, brief_sample_steps(&a));
    struct spmv_job job = spmv_job_of(&shape, machine);
    if (!(r->analysis = pool_copy(&t->pool, &job, 1, sizeof job))) return false;
    for (int k = 0; k < registry->count; k++) {
        const struct kernel *kernel = registry->kernels[k];
        struct kernel_setup setup = {.threads = machine->threads,
                                     .isa = machine->isa,
                                     .sampled_steps = brief_sample_steps(&a)};
        if (kernel->suggest) kernel->suggest(machine, a.type, setup.parameters);
        r->estimates[k] = is_worth_estimating(t, r, kernel, &shape.reads)
                              ? kernel_estimate(kernel, &a, &setup)
                              : (struct kernel_estimate){.unsuited = true};
    }
    if (csr_blocks(&a)) r->estimates[BASELINE_INDEX] = plain_blocks_estimate(&a);
    return true;
}

static void time_candidate(const struct tuning *t, const struct spmv_job *job,
                           struct kernel_estimate e, bool shuffles, struct candidate *c) {
    const struct spmv_factors *factors = t->predictor->model;
    c->predicted_load = spmv_load_seconds(t->a, &e, shuffles, c);
    /* A plain loop over blocks streams no better than `blocks` does. */
    int index = csr_blocks(t->a) ? kernel_find(request_registry(t->request), "blocks") : c->index;
    struct demand demand = c->setup.live
                               ? spmv_demand_live(job, e, c->bytes, factors->kernels[index])
                               : spmv_demand(job, &e, factors->kernels[index]);
    if (shuffles) demand.ns[RESOURCE_EXTRA] += 1e9 * spmv_shuffle_seconds(job, factors);
    candidate_predict(c, demand);
}

static bool predict(const struct tuning *t, struct candidate *c) {
    time_candidate(t, c->reordered->analysis, c->reordered->estimates[c->index],
                   candidate_shuffles(c), c);
    return true;
}

/* An ordered mesh suits `sliced`, has narrow columns, and hardly waits for x. */
static bool hope(const struct tuning *t, const struct candidates *all, struct candidate *hoped) {
    struct spmv_job job = *(const struct spmv_job *)hoped->reordered->analysis;
    if (reads_missing(&job.shape.reads, hoped->machine->l1_bytes) < FEW_MISSES) return true;
    job.reads = (struct read_prices){0};
    int sliced = kernel_find(request_registry(t->request), "sliced");
    for (int i = 0; i < all->count; i++)
        if (all->list[i]->index == sliced) *hoped = *all->list[i];
    hoped->bytes += spmv_shuffle_bytes(t->a, hoped->machine);
    struct kernel_estimate ordered = hoped->reordered->estimates[sliced];
    ordered.moved_bytes = fmax(ordered.moved_bytes - sizeof(uint16_t) * ordered.indexed, 0);
    time_candidate(t, &job, ordered, true, hoped);
    return true;
}

bool spmv_light_predictor(struct pool *pool, struct predictor *predictor) {
    struct spmv_factors *factors = pool_take(pool, 1, sizeof *factors);
    *predictor = (struct predictor){.model = factors,
                                    .analyse = analyse,
                                    .predict = predict,
                                    .hope = hope,
                                    .reordered_step = ANALYSED_STEP};
    return factors && spmv_factors_shipped(factors);
}
