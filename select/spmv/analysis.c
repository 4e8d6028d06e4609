#include "select/spmv/method.h"

#include <math.h>

#include "core/numeric.h"
#include "features/extract.h"
#include "matrix/permute.h"
#include "select/spmv/physics.h"
#include "spmv/operation.h"

/* Released models read log_least_bytes, and were trained on its values without the later kernels.
 */
static bool counts_for_least(const struct registry *registry, int kernel) {
    int first_later = kernel_find(registry, "blocks");
    return first_later < 0 || kernel < first_later;
}

static void add_counts(const struct csr *a, const char *kernel, const struct kernel_estimate *e,
                       struct features *features) {
    double steps = (double)csr_steps(a);
    features_add(features, ratio(e->indexed, steps), "%s_indexed_per_step", kernel);
    features_add(features, ratio(e->contiguous, steps), "%s_contiguous_per_step", kernel);
    features_add(features, ratio(e->pieces, steps), "%s_pieces_per_step", kernel);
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
        if (machine->target == LARTUNE_TARGET_CPU)
            add_counts(a, registry->kernels[k]->name, &estimates[k], features);
        if (counts_for_least(registry, k)) least = fmin(least, per_step);
    }
    features_add(features, log(fmax(least, 1)), "log_least_bytes");
    struct spmv_shape shape = spmv_shape_of(a);
    features_add(features, ratio(shape.new_lengths, (double)csr_steps(a)), "new_lengths_per_step");
    features_add(features, ratio(shape.chained, (double)csr_steps(a)), "chained_per_step");
}

bool spmv_analyse(struct tuning *t, struct reordered *r, enum spectra spectra) {
    SCOPED_POOL(scratch);
    const struct machine *machine = &t->request->machine;
    struct csr ordered = *t->a;
    if ((r->old_index && !csr_permute(t->a, r->old_index, &scratch, &ordered)) ||
        !features_extract(&ordered, machine, false, spectra, &r->features))
        return false;
    add_kernel_estimates(&ordered, machine, &r->features, r->estimates);
    return machine->target != LARTUNE_TARGET_CUDA ||
           features_add_published_bins(&ordered, false, &r->features);
}
