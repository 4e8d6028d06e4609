/* Least squares on relative errors, with no rate below zero. */
#include <math.h>
#include <string.h>

#include "core/numeric.h"
#include "select/spmm/training.h"

enum { REFITS = 8, SWEEPS = 4000 };

/* Choosing needs only the ratios within a trial, so most of an error that all its candidates share
 * is forgiven. */
static const double FORGIVEN = 0.8;

struct normal_equations {
    double matrix[WORK_KINDS][WORK_KINDS], right[WORK_KINDS];
};

static double log_bias(const struct rate_trial *t, const struct rates *rates) {
    double sum = 0;
    for (int i = 0; i < t->count; i++)
        sum += log(fmax(rates_seconds(rates, t->work[i]), 1e-12) / t->seconds[i]);
    return sum / t->count;
}

/* A candidate far behind the trial's best counts for less. */
static void add_trial(const struct rate_trial *t, double scale, struct normal_equations *n) {
    double best = INFINITY;
    for (int i = 0; i < t->count; i++) best = fmin(best, t->seconds[i]);
    for (int i = 0; i < t->count; i++) {
        double ns = 1e9 * scale * t->seconds[i], weight = best / t->seconds[i];
        for (int a = 0; a < WORK_KINDS; a++) {
            n->right[a] += weight * t->work[i][a] / ns;
            for (int b = 0; b < WORK_KINDS; b++)
                n->matrix[a][b] += weight * t->work[i][a] * t->work[i][b] / (ns * ns);
        }
    }
}

static void descend(const struct normal_equations *n, double *ns) {
    for (int step = 0; step < SWEEPS * WORK_KINDS; step++) {
        int a = step % WORK_KINDS;
        double residual = n->right[a];
        for (int b = 0; b < WORK_KINDS; b++) residual -= n->matrix[a][b] * ns[b];
        ns[a] = fmax(0, ns[a] + ratio(residual, n->matrix[a][a]));
    }
}

static void fit_loads(const struct rate_trial *trials, int count, struct rates *rates) {
    for (int kernel = 0; kernel < 2; kernel++) {
        double sum = 0, seen = 0;
        for (const struct rate_trial *t = trials; t < trials + count; t++) {
            if (t->load_ns[kernel] > 0) sum += log(t->load_ns[kernel]);
            seen += t->load_ns[kernel] > 0;
        }
        rates->load_ns[kernel] = exp(ratio(sum, seen));
    }
}

void rates_fit(const struct rate_trial *trials, int count, int folds, int held_out,
               struct rates *rates) {
    memset(rates->ns, 0, sizeof rates->ns);
    for (int refit = 0; refit < REFITS; refit++) {
        struct normal_equations n = {0};
        double bias = 0, used = 0;
        for (const struct rate_trial *t = trials; t < trials + count; t++)
            if (t->family % folds != held_out)
                add_trial(t, refit ? exp(FORGIVEN * log_bias(t, rates)) : 1, &n);
        descend(&n, rates->ns);
        for (const struct rate_trial *t = trials; t < trials + count; t++) {
            if (t->family % folds != held_out) bias += log_bias(t, rates);
            used += t->family % folds != held_out;
        }
        for (int kind = 0; kind < WORK_KINDS; kind++) rates->ns[kind] /= exp(ratio(bias, used));
    }
    fit_loads(trials, count, rates);
}
