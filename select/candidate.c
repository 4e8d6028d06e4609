#include "select/candidate.h"

#include <math.h>

#include "core/error.h"
#include "core/numeric.h"
#include "features/extract.h"
#include "matrix/permute.h"

/* Two scratch vectors and two shuffles, per row. */
enum { SHUFFLE_VALUES = 4, SHUFFLE_INDEX_BYTES = 8 };

static struct kernel_setup setup_for(const struct kernel *kernel, const struct machine *machine,
                                     lartune_value_type type, lartune_values values) {
    struct kernel_setup setup = {
        machine->threads, machine->isa, values == LARTUNE_VALUES_LIVE, {0}};
    if (kernel->suggest) kernel->suggest(machine, type, setup.parameters);
    return setup;
}

void add_kernel_estimates(const struct csr *a, const struct machine *machine,
                          struct features *features, double *stored_bytes) {
    double least = INFINITY;
    for (int k = 0; k < kernel_count; k++) {
        struct kernel_setup setup = setup_for(kernels[k], machine, a->type, LARTUNE_VALUES_COPY);
        struct kernel_estimate estimate = kernels[k]->estimate(a, &setup);
        double per_step = ratio(estimate.moved_bytes, (double)csr_steps(a));
        stored_bytes[k] = estimate.stored_bytes;
        features_add(features, per_step, "%s_bytes_per_step", kernels[k]->name);
        least = fmin(least, per_step);
    }
    features_add(features, log(fmax(least, 1)), "log_least_bytes");
}

static bool describe(struct arrangement *arrangement, const struct csr *a,
                     const struct machine *machine) {
    SCOPED_POOL(scratch);
    struct csr ordered = *a;
    if ((arrangement->old_index && !csr_permute(a, arrangement->old_index, &scratch, &ordered)) ||
        !features_extract(&ordered, machine, false, &arrangement->features))
        return false;
    add_kernel_estimates(&ordered, machine, &arrangement->features, arrangement->stored_bytes);
    return true;
}

struct arrangement *arrangement_new(const struct csr *a, const struct ordering *ordering,
                                    const struct machine *machine, bool with_features,
                                    struct pool *pool) {
    struct arrangement *arrangement = pool_take_zeroed(pool, 1, sizeof *arrangement);
    if (!arrangement || !ordering_compute(ordering, a, pool, &arrangement->old_index)) return NULL;
    arrangement->ordering = ordering;
    return !with_features || describe(arrangement, a, machine) ? arrangement : NULL;
}

static bool shuffles(const struct candidate *c) {
    return c->arrangement->old_index && c->vectors == LARTUNE_VECTORS_ORIGINAL;
}

bool candidate_init(struct candidate *c, const struct csr *a, const struct arrangement *arrangement,
                    int kernel, const struct machine *machine, lartune_values values,
                    lartune_vectors vectors) {
    *c = (struct candidate){.arrangement = arrangement,
                            .kernel = kernel,
                            .setup = setup_for(kernels[kernel], machine, a->type, values),
                            .vectors = vectors,
                            .bytes = arrangement->stored_bytes[kernel]};
    c->predicted = c->predicted_load = c->measured = c->measured_load = c->measured_kernel = NAN;
    if (c->setup.live && arrangement->old_index) return fail("a live plan cannot be reordered");
    if (!kernel_accepts(kernels[kernel], a, &c->setup)) return false;
    if (c->setup.live) c->bytes = kernels[kernel]->estimate(a, &c->setup).stored_bytes;
    if (shuffles(c))
        c->bytes += a->rows * (double)(SHUFFLE_VALUES * value_size(a->type) + SHUFFLE_INDEX_BYTES);
    return true;
}

bool candidate_predict(struct candidate *c, const struct csr *a, const struct models *models) {
    const struct features *features = &c->arrangement->features;
    double shuffle = 0;
    if (!models_predict_kernel(models, c->kernel, features, &c->predicted) ||
        (shuffles(c) && !models_predict_shuffle(models, features, &shuffle)))
        return false;
    c->predicted += shuffle;
    double load_ns =
        models->load_ns[c->kernel] + (c->arrangement->old_index ? models->reorder_load_ns : 0);
    c->predicted_load = 1e-9 * load_ns * (double)csr_steps(a);
    return true;
}
