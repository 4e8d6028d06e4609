/* A survey's predictor, which reads only samples. A kernel with no rates is not surveyed. */
#include "matrix/block_csr.h"
#include "matrix/permute.h"
#include "select/model/physical.h"
#include "select/spmv/method.h"
#include "select/spmv/rates.h"

static const double ANALYSED_STEP = 0.5; /* nanoseconds */

static bool is_worth_estimating(const struct tuning *t, const struct reordered *r,
                                const struct kernel *kernel, struct misses misses) {
    if (csr_blocks(t->a)) return kernel->reads_blocks;
    return spmv_has_rates(kernel) && (!spmv_avoids_misses(kernel) || misses.l2 >= FEW_MISSES) &&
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
    struct spmv_work work = spmv_work_of(&a, misses);
    if (!(r->analysis = pool_copy(&t->pool, &work, 1, sizeof work))) return false;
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

static bool predict(const struct tuning *t, struct candidate *c) {
    spmv_time_by_rates(t->a, &c->reordered->estimates[c->index], c->reordered->analysis,
                       candidate_shuffles(c), c);
    return true;
}

/* An ordered mesh suits `sliced`, has narrow columns, and hardly waits for x. */
static bool hope(const struct tuning *t, const struct candidates *all, struct candidate *hoped) {
    struct spmv_work work = *(const struct spmv_work *)hoped->reordered->analysis;
    if (!spmv_waits_for_x(work.misses)) return true;
    work.misses = (struct misses){0};
    int sliced = kernel_find(request_registry(t->request), "sliced");
    for (int i = 0; i < all->count; i++)
        if (all->list[i]->index == sliced) *hoped = *all->list[i];
    hoped->bytes += spmv_shuffle_bytes(t->a, hoped->machine);
    struct kernel_estimate ordered = hoped->reordered->estimates[sliced];
    ordered.moved_bytes = fmax(ordered.moved_bytes - sizeof(uint16_t) * ordered.indexed, 0);
    spmv_time_by_rates(t->a, &ordered, &work, true, hoped);
    return true;
}

bool spmv_light_predictor(struct pool *pool, struct predictor *predictor) {
    (void)pool;
    *predictor = (struct predictor){
        .analyse = analyse, .predict = predict, .hope = hope, .reordered_step = ANALYSED_STEP};
    return true;
}
