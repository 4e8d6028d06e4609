#include "select/spmv/method.h"

#include <math.h>

#include "core/numeric.h"
#include "features/extract.h"
#include "matrix/permute.h"
#include "select/model/physical.h"
#include "select/spmv/rates.h"
#include "spmv/operation.h"

/* Released models read log_least_bytes, and were trained on its values without the later kernels.
 */
static bool counts_for_least(const struct registry *registry, int kernel) {
    int first_later = kernel_find(registry, "blocks");
    return first_later < 0 || kernel < first_later;
}

void add_kernel_estimates(const struct csr *a, const struct machine *machine,
                          struct features *features, struct kernel_estimate *estimates) {
    const struct registry *registry = spmv_registry(machine->target);
    double least = INFINITY;
#pragma omp parallel for schedule(dynamic)
    for (int k = 0; k < registry->count; k++) {
        const struct kernel *kernel = registry->kernels[k];
        struct kernel_setup setup = {.threads = machine->threads, .isa = machine->isa};
        if (kernel->suggest) kernel->suggest(machine, a->type, setup.parameters);
        estimates[k] = kernel_estimate(kernel, a, &setup);
    }
    for (int k = 0; k < registry->count; k++) {
        double per_step = ratio(estimates[k].moved_bytes, (double)csr_steps(a));
        features_add(features, per_step, "%s_bytes_per_step", registry->kernels[k]->name);
        if (counts_for_least(registry, k)) least = fmin(least, per_step);
    }
    features_add(features, log(fmax(least, 1)), "log_least_bytes");
}

bool spmv_analyse(struct tuning *t, struct reordered *r) {
    SCOPED_POOL(scratch);
    const struct machine *machine = &t->request->machine;
    struct csr ordered = *t->a;
    if ((r->old_index && !csr_permute(t->a, r->old_index, &scratch, &ordered)) ||
        !features_extract(&ordered, machine, false, &r->features))
        return false;
    add_kernel_estimates(&ordered, machine, &r->features, r->estimates);
    if (machine->target == LARTUNE_TARGET_CUDA)
        return features_add_published_bins(&ordered, false, &r->features);
    struct spmv_work work =
        spmv_work_of(&ordered, misses_sampled(&ordered, brief_sample_steps(&ordered), machine));
    return (r->analysis = pool_copy(&t->pool, &work, 1, sizeof work)) != NULL;
}
