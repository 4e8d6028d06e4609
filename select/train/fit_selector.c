#include "select/train/fit_selector.h"

#include <string.h>

#include "core/numeric.h"
#include "core/sort.h"
#include "features/fft/spectral.h"
#include "select/spmv/forecast.h"
#include "select/train/factors.h"

/* The trees are taught only this share of the estimate's error: much of it is one kind's own. */
static const double CORRECTED_SHARE = 0.5;

/* The original order of each matrix comes first. */
struct row {
    const struct timed_matrix *matrix;
    const struct timed_ordering *timed;
};

struct fitting {
    struct row *rows;
    int count;
    const struct tree_inputs *known;
    enum feature_set set;
    struct models *models;
    struct tree_sample *samples; /* scratch, of count */
    double *numbers;             /* likewise */
};

static bool is_reordered(struct row row) {
    return row.timed != row.matrix->by_ordering;
}

static const double *seconds_alone(struct row row) {
    return row.timed->seconds[LARTUNE_VECTORS_PERMUTED];
}

static double least_alone(struct row row) {
    int at = (int)(row.timed - row.matrix->by_ordering);
    return timed_best(row.matrix, at, at + 1, LARTUNE_VECTORS_PERMUTED);
}

/* Each kernel that is near the best, and so was timed well, gives one reading. */
static double shuffle_seconds(struct row row) {
    const double NEAR = 1.5, *alone = seconds_alone(row);
    double extra[MAX_KERNELS];
    int count = 0;
    for (int k = 0; k < MAX_KERNELS; k++)
        if (alone[k] <= NEAR * least_alone(row))
            extra[count++] = row.timed->seconds[LARTUNE_VECTORS_ORIGINAL][k] - alone[k];
    return fmax(median(extra, count), 0);
}

static void fit_loads(const struct fitting *f) {
    for (int k = 0; k < MAX_KERNELS; k++) {
        int count = 0;
        for (const struct row *r = f->rows; r < f->rows + f->count; r++)
            if (!is_reordered(*r) && !isnan(seconds_alone(*r)[k]))
                f->numbers[count++] =
                    r->timed->load_seconds[k] / features_steps(&r->timed->features);
        f->models->load_ns[k] = count ? 1e9 * median(f->numbers, count) : 0;
    }
    int count = 0;
    for (const struct row *r = f->rows; r < f->rows + f->count; r++)
        if (is_reordered(*r))
            f->numbers[count++] = fmax(r->timed->load_seconds[BASELINE_INDEX] -
                                           r->matrix->by_ordering->load_seconds[BASELINE_INDEX],
                                       0) /
                                  features_steps(&r->timed->features);
    f->models->reorder_load_ns = 1e9 * median(f->numbers, count);
}

/* The kernel whose count a feature is, or -1. */
static int owner_of(const struct registry *registry, const char *feature) {
    for (int k = 0; k < registry->count; k++) {
        size_t length = strlen(registry->kernels[k]->name);
        if (strncmp(feature, registry->kernels[k]->name, length) == 0 && feature[length] == '_' &&
            strstr(feature, "_per_step"))
            return k;
    }
    return -1;
}

/* A correction reads no fine spectrum and no other kernel's counts, and never falls as its own
 * rise. */
static bool fit_trees(const struct fitting *f, int kernel, int samples) {
    struct tree_inputs inputs = {.is_cautious = f->models->has_physics};
    for (int i = 0; i < f->known->count; i++) {
        const char *name = f->known->names[i];
        int owner = inputs.is_cautious ? owner_of(spmv_registry(f->models->target), name) : -1;
        if (!feature_set_has(f->set, name) || (owner >= 0 && owner != kernel) ||
            (inputs.is_cautious && is_of_fine_spectrum(name)))
            continue;
        inputs.rises[inputs.count] = owner == kernel;
        inputs.names[inputs.count++] = name;
    }
    return samples == 0 || (f->set == SET_PHYSICS && inputs.is_cautious) ||
           trees_fit(&f->models->kernels[kernel], &inputs, f->samples, samples);
}

static bool fit_trees_alone(const struct fitting *f) {
    static const struct tree_inputs shuffle_inputs = {
        .names = {"rows", "x_over_l2", "x_over_l3", "csr_over_l3"}, .count = 4};
    const struct row *end = f->rows + f->count;
    for (int k = 0; k < MAX_KERNELS; k++) {
        int samples = 0;
        for (const struct row *r = f->rows; r < end; r++) {
            const double *alone = seconds_alone(*r);
            double unit = k == BASELINE_INDEX
                              ? 1e-9 * features_steps_per_thread(&r->timed->features)
                              : alone[BASELINE_INDEX];
            if (!isnan(alone[k]))
                f->samples[samples++] =
                    (struct tree_sample){&r->timed->features, log(alone[k] / unit), 1};
        }
        if (!fit_trees(f, k, samples)) return false;
    }
    int samples = 0;
    for (const struct row *r = f->rows; r < end; r++) {
        if (!is_reordered(*r)) continue;
        double ns = 1e9 * shuffle_seconds(*r) / features_rows_per_thread(&r->timed->features);
        f->samples[samples++] = (struct tree_sample){&r->timed->features, log(fmax(ns, 1)), 1};
    }
    return trees_fit(&f->models->shuffle, &shuffle_inputs, f->samples, samples);
}

/* `timed` and `errors` are scratch, of the rows' count. */
static void fit_shuffle(const struct fitting *f, struct timed_work *timed, double *errors) {
    int count = 0;
    for (const struct row *r = f->rows; r < f->rows + f->count; r++) {
        if (!is_reordered(*r)) continue;
        struct spmv_job job = features_job(&r->timed->features, &r->matrix->machine);
        timed[count] = (struct timed_work){.weight = 1,
                                           .seconds = least_alone(*r) + shuffle_seconds(*r),
                                           .known_seconds = least_alone(*r)};
        spmv_count_shuffle(&job, timed[count++].work);
    }
    factors_fit(&(struct factor_fit){shuffle_terms, 0, 1, &f->models->factors.shuffle}, timed,
                count, errors);
}

static bool fit_physics(const struct fitting *f) {
    SCOPED_POOL(scratch);
    int kernels = spmv_registry(f->models->target)->count, count = 0;
    struct timed_work *timed = pool_take(&scratch, f->count, kernels * sizeof *timed);
    double *errors = pool_take(&scratch, f->count, kernels * sizeof *errors);
    struct row *sources = pool_take(&scratch, f->count, kernels * sizeof *sources);
    if (scratch.failed) return false;
    fit_shuffle(f, timed, errors);
    for (const struct row *r = f->rows; r < f->rows + f->count; r++) {
        struct spmv_job job = features_job(&r->timed->features, &r->matrix->machine);
        for (int k = 0; k < kernels; k++) {
            double seconds = seconds_alone(*r)[k];
            if (isnan(seconds)) continue;
            struct kernel_estimate estimate = features_estimate(&r->timed->features, k);
            sources[count] = *r;
            timed[count] = (struct timed_work){.trial = (int)(r->matrix - f->rows->matrix),
                                               .model = k,
                                               .weight = least_alone(*r) / seconds,
                                               .seconds = seconds};
            spmv_count_work(&job, &estimate, timed[count++].work);
        }
    }
    factors_fit(
        &(struct factor_fit){spmv_terms, FORGIVEN_DRIFT, kernels, f->models->factors.kernels},
        timed, count, errors);
    for (int k = 0; k < kernels; k++) {
        int samples = 0;
        for (int i = 0; i < count; i++)
            if (timed[i].model == k)
                f->samples[samples++] = (struct tree_sample){
                    &sources[i].timed->features, CORRECTED_SHARE * errors[i], timed[i].weight};
        if (!fit_trees(f, k, samples)) return false;
    }
    return true;
}

bool selector_fit(const struct timed_matrix *matrices, int count, const struct tree_inputs *known,
                  enum feature_set set, struct models *models) {
    SCOPED_POOL(scratch);
    struct fitting f = {.known = known, .set = set, .models = models};
    size_t rows = 0;
    models->has_physics =
        (set == SET_PHYSICS || set == SET_ALL) && timings_suit_physics(matrices, count);
    for (int i = 0; i < count; i++) rows += matrices[i].count;
    f.rows = pool_take(&scratch, rows, sizeof *f.rows);
    f.samples = pool_take(&scratch, rows, sizeof *f.samples);
    f.numbers = pool_take(&scratch, rows, sizeof *f.numbers);
    if (scratch.failed) return false;
    for (const struct timed_matrix *m = matrices; m < matrices + count; m++)
        for (int i = 0; i < m->count; i++) f.rows[f.count++] = (struct row){m, &m->by_ordering[i]};
    fit_loads(&f);
    return models->has_physics ? fit_physics(&f) : fit_trees_alone(&f);
}
