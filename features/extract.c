#include "features/extract.h"

#include <math.h>

#include "core/error.h"
#include "core/numeric.h"
#include "features/rd/reuse.h"
#include "features/spatial/spatial.h"

static void add_sizes(const struct csr *a, const struct machine *machine, struct features *f) {
    double nnz = (double)a->nnz, size = (double)value_size(a->type), steps = (double)csr_steps(a);
    double x_bytes = size * a->cols, csr_bytes = (size + 4) * nnz + (size + 4) * a->rows + x_bytes;
    int64_t changes = 0;
    for (int32_t i = 1; i < a->rows; i++)
        changes += csr_row_length(a, i) != csr_row_length(a, i - 1);
    features_add(f, a->rows, "rows");
    features_add(f, a->cols, "cols");
    features_add(f, nnz, "nnz");
    features_add(f, ratio(nnz, (double)a->rows * a->cols), "density");
    features_add(f, ratio(a->rows, steps), "row_share");
    features_add(f, ratio((double)changes, steps), "length_changes");
    features_add(f, ratio((double)csr_longest_row(a) * machine->threads, steps),
                 "longest_row_load");
    features_add(f, size, "value_bytes");
    features_add(f, machine->threads, "threads");
    features_add(f, steps / machine->threads, "steps_per_thread");
    features_add(f, x_bytes / (double)machine->l2_bytes, "x_over_l2");
    features_add(f, x_bytes / (double)machine->l3_bytes, "x_over_l3");
    features_add(f, csr_bytes / machine->threads / (double)machine->l2_bytes, "csr_over_l2");
    features_add(f, csr_bytes / (double)machine->l3_bytes, "csr_over_l3");
}

static bool histogram(const struct csr *a, const struct reuse_bins *bins, bool exact,
                      double *shares) {
    return exact ? reuse_exact(a, bins, shares) : reuse_sampled(a, bins, shares);
}

static double share_beyond(const struct reuse_bins *bins, const double *shares, int64_t lines) {
    double sum = 0;
    for (int bin = 1; bin < REUSE_BINS; bin++)
        sum += bins->edges[bin - 1] >= lines ? shares[bin] : 0;
    return sum;
}

struct samples {
    struct balls wide, near;
    double overlap;
    struct symmetry symmetry;
    struct reads reads;        /* only on a CPU, as are the shares */
    double shares[REUSE_BINS]; /* of the reuse distances */
};

/* Each is a walk that one thread must take, so the longest runs beside the others. */
static bool take_samples(const struct csr *a, const struct machine *machine, struct samples *s) {
    int64_t line = max64(machine->line_bytes / (int64_t)value_size(a->type), 1);
    struct reuse_bins bins = reuse_bins_for(machine, a->type);
    bool has_reads = false, has_neighbours = false;
#pragma omp parallel sections
    {
#pragma omp section
        has_reads = machine->target != LARTUNE_TARGET_CPU ||
                    reuse_sampled_with_reads(a, &bins, s->shares, &s->reads);
#pragma omp section
        {
            has_neighbours = sampled_balls(a, WIDE_BALL, line, &s->wide) &&
                             sampled_balls(a, NEAR_BALL, line, &s->near) &&
                             sampled_overlap(a, &s->overlap);
            s->symmetry = sampled_symmetry(a);
        }
    }
    return (has_reads && has_neighbours) || fail_memory();
}

static void add_neighbourhood(const struct samples *s, struct features *f) {
    features_add(f, s->wide.compactness, "compactness");
    features_add(f, s->wide.spread, "ball_spread");
    features_add(f, s->near.compactness, "near_compactness");
    features_add(f, s->near.spread, "near_ball_spread");
    features_add(f, s->overlap, "row_overlap");
}

static void add_reads(const struct reads *reads, struct features *f) {
    for (int i = 0; i < OCTAVES; i++) features_add(f, reads->strided[i], "strided_reads_%d", i);
    for (int i = 0; i < OCTAVES; i++) features_add(f, reads->random[i], "random_reads_%d", i);
}

static bool add_locality(const struct csr *a, const struct machine *machine, bool exact,
                         struct samples *s, struct features *f) {
    struct reuse_bins bins = reuse_bins_for(machine, a->type);
    double *shares = s->shares;
    bool on_cpu = machine->target == LARTUNE_TARGET_CPU;
    if (on_cpu) add_reads(&s->reads, f);
    if ((exact || !on_cpu) && !histogram(a, &bins, exact, shares)) return false;
    for (int bin = 0; bin < REUSE_BINS; bin++) features_add(f, shares[bin], "target_rd_%d", bin);
    const char *const levels[] = {"l1", "l2", "tlb", "l3"};
    const int64_t bytes[] = {machine->l1_bytes, machine->l2_bytes, machine->tlb_bytes,
                             machine->l3_bytes};
    for (int i = 0; i < COUNT_OF(levels); i++) {
        double beyond = share_beyond(&bins, shares, bytes[i] / machine->line_bytes);
        features_add(f, beyond, "beyond_%s", levels[i]);
        /* Frequent misses overlap, so their cost grows more slowly than their share. */
        features_add(f, sqrt(beyond) * s->wide.compactness, "headroom_%s", levels[i]);
    }
    return true;
}

/* An ordering can bring far pairs within the symmetric kernel's reach, which saves bytes. */
static void add_symmetry(struct symmetry symmetry, struct features *f) {
    double compactness = features_value(f, "compactness"), size = features_value(f, "csr_over_l3");
    features_add(f, symmetry.share, "symmetric_share");
    features_add(f, symmetry.far_share, "far_symmetric_share");
    features_add(f, symmetry.far_share * compactness * fmin(size, 1), "headroom_symmetry");
}

bool features_extract(const struct csr *a, const struct machine *machine, bool exact,
                      enum spectra spectra, struct features *features) {
    struct samples samples = {0};
    features->count = 0;
    if (!take_samples(a, machine, &samples)) return false;
    add_sizes(a, machine, features);
    add_neighbourhood(&samples, features);
    if (!add_locality(a, machine, exact, &samples, features)) return false;
    add_symmetry(samples.symmetry, features);
    return wise_features(a, features) && spectral_features(a, spectra, features);
}

bool features_add_published_bins(const struct csr *a, bool exact, struct features *features) {
    double shares[REUSE_BINS];
    if (!histogram(a, &published_bins, exact, shares)) return false;
    for (int bin = 0; bin < REUSE_BINS; bin++) features_add(features, shares[bin], "rd_%d", bin);
    return true;
}
