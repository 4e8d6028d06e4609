/* Gauss-Newton steps on Huber's loss, each solved by coordinate descent. */
#include "select/train/factors.h"

#include "core/numeric.h"
#include "select/model/factors.h"

enum { STEPS = 16, SWEEPS = 300 };
enum { STRICT_STEPS = 5 }; /* that forgive nothing, and so find the scale */
/* A larger error counts only in proportion, and a step trusts its slope only so far. */
static const double SMALL_ERROR = 0.1, LEAST_STEP = -0.7, MOST_STEP = 1;
/* A factor that is twice its usual value counts as one timing with this error. */
static const double PULL = 0.15;

struct normal_equations {
    double matrix[MAX_TERMS][MAX_TERMS], right[MAX_TERMS];
};

static struct demand demand_at(const struct factor_fit *fit, const struct timed_work *t) {
    return demand_of(fit->terms, fit->factors[t->model], t->work);
}

static double seconds_at(const struct factor_fit *fit, const struct timed_work *t) {
    return fmax(demand_seconds(demand_at(fit, t)) + t->known_seconds, 1e-12);
}

static void measure_errors(const struct factor_fit *fit, const struct timed_work *timed, int count,
                           double forgiven, double *errors) {
    for (int first = 0, last = 0; first < count; first = last) {
        double sum = 0, weight = 0;
        for (; last < count && timed[last].trial == timed[first].trial; last++) {
            errors[last] = log(timed[last].seconds / seconds_at(fit, &timed[last]));
            sum += timed[last].weight * errors[last];
            weight += timed[last].weight;
        }
        for (int i = first; i < last; i++) errors[i] -= forgiven * ratio(sum, weight);
    }
}

static void add_timing(const struct factor_fit *fit, const struct timed_work *t, double error,
                       struct normal_equations *n) {
    struct demand d = demand_at(fit, t);
    double overlapped = hypot(d.ns[RESOURCE_CORE], d.ns[RESOURCE_STREAM]);
    const double felt[RESOURCES] = {ratio(d.ns[RESOURCE_CORE], overlapped),
                                    ratio(d.ns[RESOURCE_STREAM], overlapped), 1, 1};
    double slopes[MAX_TERMS], target = fmin(fmax(error, LEAST_STEP), MOST_STEP);
    double weight = t->weight / fmax(1, fabs(error) / SMALL_ERROR), ns = 1e9 * seconds_at(fit, t);
    for (int a = 0; a < fit->terms.count; a++) {
        slopes[a] = felt[fit->terms.list[a].resource] * t->work[a] / ns;
        target += slopes[a] * fit->factors[t->model][a];
    }
    for (int a = 0; a < fit->terms.count; a++) {
        n->right[a] += weight * slopes[a] * target;
        for (int b = 0; b < fit->terms.count; b++)
            n->matrix[a][b] += weight * slopes[a] * slopes[b];
    }
}

static void solve(struct terms terms, struct normal_equations *n, double *factors) {
    for (int a = 0; a < terms.count; a++) {
        double stiffness = pow(PULL / terms.list[a].usual, 2);
        n->matrix[a][a] += stiffness;
        n->right[a] += stiffness * terms.list[a].usual;
    }
    for (int step = 0; step < SWEEPS * terms.count; step++) {
        int a = step % terms.count;
        double residual = n->right[a];
        for (int b = 0; b < terms.count; b++) residual -= n->matrix[a][b] * factors[b];
        factors[a] = fmax(0, factors[a] + residual / n->matrix[a][a]);
    }
}

void factors_fit(const struct factor_fit *fit, const struct timed_work *timed, int count,
                 double *errors) {
    for (int model = 0; model < fit->models; model++)
        factors_set_usual(fit->terms, fit->factors[model]);
    for (int step = 0; step < STEPS; step++) {
        measure_errors(fit, timed, count, step < STRICT_STEPS ? 0 : fit->forgiven, errors);
        for (int model = 0; model < fit->models; model++) {
            struct normal_equations n = {0};
            for (int i = 0; i < count; i++)
                if (timed[i].model == model) add_timing(fit, &timed[i], errors[i], &n);
            solve(fit->terms, &n, fit->factors[model]);
        }
    }
    measure_errors(fit, timed, count, 1, errors);
}
