#include "select/candidate.h"

#include <math.h>
#include <omp.h>

#include "core/error.h"
#include "core/numeric.h"
#include "features/extract.h"
#include "matrix/permute.h"
#include "select/estimate.h"

static struct kernel_setup setup_for(const struct kernel *kernel, const struct machine *machine,
                                     lartune_value_type type, lartune_values values) {
    struct kernel_setup setup = {
        .threads = machine->threads, .isa = machine->isa, .live = values == LARTUNE_VALUES_LIVE};
    if (kernel->suggest) kernel->suggest(machine, type, setup.parameters);
    return setup;
}

void add_kernel_estimates(const struct csr *a, const struct machine *machine,
                          struct features *features, struct kernel_estimate *estimates) {
    const struct registry *registry = registry_of(machine->target);
    double least = INFINITY;
#pragma omp parallel for schedule(dynamic)
    for (int k = 0; k < registry->count; k++) {
        const struct kernel *kernel = registry->kernels[k];
        struct kernel_setup setup = setup_for(kernel, machine, a->type, LARTUNE_VALUES_COPY);
        estimates[k] = kernel_estimate(kernel, a, &setup);
    }
    for (int k = 0; k < registry->count; k++) {
        double per_step = ratio(estimates[k].moved_bytes, (double)csr_steps(a));
        features_add(features, per_step, "%s_bytes_per_step", registry->kernels[k]->name);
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
    add_kernel_estimates(&ordered, machine, &arrangement->features, arrangement->estimates);
    return machine->target != LARTUNE_TARGET_CUDA ||
           features_add_published_bins(&ordered, false, &arrangement->features);
}

bool is_tried_unasked(const struct ordering *ordering, const struct csr *a,
                      const struct machine *machine) {
    if (ordering == &ordering_none) return true;
    return ordering->automatic && (!ordering->suits || ordering->suits(a)) &&
           (a->rows == a->cols || machine->target == LARTUNE_TARGET_CPU);
}

struct arrangement *arrangement_new(const struct csr *a, const struct ordering *ordering,
                                    const struct machine *machine, bool with_features,
                                    struct pool *pool) {
    if (ordering != &ordering_none && a->rows != a->cols && machine->target != LARTUNE_TARGET_CPU) {
        error_set(LARTUNE_INVALID_INPUT,
                  "on a GPU, ordering %s needs a square matrix, and this one is %d x %d",
                  ordering->name, a->rows, a->cols);
        return NULL;
    }
    struct arrangement *arrangement = pool_take_zeroed(pool, 1, sizeof *arrangement);
    double start = omp_get_wtime();
    if (!arrangement || !ordering_compute(ordering, a, pool, &arrangement->old_index)) return NULL;
    arrangement->order_seconds = omp_get_wtime() - start;
    arrangement->ordering = ordering;
    return !with_features || describe(arrangement, a, machine) ? arrangement : NULL;
}

/* A scratch vector and an index for each of x and y. A CPU's bins hold one more vector. */
static double shuffle_bytes(const struct csr *a, const struct machine *machine) {
    double size = (double)value_size(a->type);
    double bins = machine->target == LARTUNE_TARGET_CPU ? size * fmax(a->rows, a->cols) : 0;
    return bins + ((double)a->rows + a->cols) * (size + sizeof(int32_t));
}

bool candidate_init(struct candidate *c, const struct csr *a, const struct arrangement *arrangement,
                    int index, const struct machine *machine, lartune_values values,
                    lartune_vectors vectors) {
    const struct kernel *kernel = registry_of(machine->target)->kernels[index];
    *c = (struct candidate){.arrangement = arrangement,
                            .machine = machine,
                            .kernel = kernel,
                            .index = index,
                            .setup = setup_for(kernel, machine, a->type, values),
                            .vectors = vectors,
                            .bytes = arrangement->estimates[index].stored_bytes};
    c->predicted = c->predicted_load = c->measured = c->measured_load = c->measured_kernel = NAN;
    if (c->setup.live && arrangement->old_index) return fail("a live plan cannot be reordered");
    if (!kernel_accepts(kernel, a, &c->setup)) return false;
    if (c->setup.live) c->bytes = kernel_estimate(kernel, a, &c->setup).stored_bytes;
    if (candidate_shuffles(c)) c->bytes += shuffle_bytes(a, machine);
    return true;
}

static bool predict_untrained(struct candidate *c, const struct csr *a) {
    if (!estimate_kernel_seconds(&c->arrangement->estimates[c->index], &c->arrangement->features,
                                 c->machine, &c->predicted))
        return false;
    if (candidate_shuffles(c)) c->predicted += estimate_shuffle_seconds(a, c->machine);
    c->predicted_load = estimate_load_seconds(a, c->bytes);
    return true;
}

bool candidate_predict(struct candidate *c, const struct csr *a, const struct models *models) {
    if (models->untrained) return predict_untrained(c, a);
    const struct features *features = &c->arrangement->features;
    double shuffle = 0;
    if (!models_predict_kernel(models, c->index, features, &c->predicted) ||
        (candidate_shuffles(c) && !models_predict_shuffle(models, features, &shuffle)))
        return false;
    c->predicted += shuffle;
    double load_ns =
        models->load_ns[c->index] + (c->arrangement->old_index ? models->reorder_load_ns : 0);
    c->predicted_load = 1e-9 * load_ns * (double)csr_steps(a);
    return true;
}
