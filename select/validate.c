/* Scores the static choice on matrices that the fit did not see. */
#include <math.h>

#include "core/numeric.h"
#include "core/random.h"
#include "select/training.h"

enum { FOLDS = 5 };

struct scores {
    double matrices, near_best, slower_than_csr, log_over_best, log_speedup;
    double gated, gate_decided, gate_right;
};

/* The rule of a static tune, on recorded features. Sets *seconds to the measured time of its pick.
 */
static bool choose(const struct models *models, const struct timed_matrix *m, bool reorder,
                   double *seconds) {
    double best = INFINITY;
    for (int i = 0; i < (reorder ? m->count : 1); i++) {
        const struct timed_arrangement *t = &m->arrangements[i];
        double shuffle = 0, alone = 0;
        if (i > 0 && !models_predict_shuffle(models, &t->features, &shuffle)) return false;
        for (int k = 0; k < MAX_KERNELS; k++) {
            if (isnan(t->seconds[LARTUNE_VECTORS_ORIGINAL][k])) continue;
            if (!models_predict_kernel(models, k, &t->features, &alone)) return false;
            double predicted = handicapped(alone + shuffle, i > 0);
            if (predicted >= best) continue;
            best = predicted;
            *seconds = t->seconds[LARTUNE_VECTORS_ORIGINAL][k];
        }
    }
    return true;
}

static bool score(const struct models *models, const struct timed_matrix *m, struct scores *s) {
    const lartune_vectors vectors = LARTUNE_VECTORS_ORIGINAL;
    double speedup = NAN, chosen = NAN;
    if (m->count > 1 &&
        !gate_predict(&models->gates[vectors], &m->arrangements->features, &speedup))
        return false;
    enum verdict verdict = gate_verdict(speedup);
    if (!choose(models, m, verdict == VERDICT_REORDER, &chosen)) return false;
    double best = timed_best(m, 0, m->count, vectors);
    double plain = m->arrangements->seconds[vectors][KERNEL_CSR_INDEX];
    s->matrices++;
    s->near_best += chosen <= 1.05 * best;
    s->slower_than_csr += chosen > 1.05 * plain;
    s->log_over_best += log(chosen / best);
    s->log_speedup += log(plain / chosen);
    s->gated += m->count > 1;
    if (m->count == 1 || verdict == VERDICT_UNCERTAIN) return true;
    s->gate_decided++;
    s->gate_right += (verdict == VERDICT_REORDER) == (best < timed_best(m, 0, 1, vectors));
    return true;
}

static bool score_fold(const struct timings *timings, const int32_t *folds, int fold,
                       struct scores *s) {
    SCOPED_POOL(scratch);
    SCOPED_MODELS(models);
    const struct timed_matrix *matrices = timings->matrices;
    int count = timings->count;
    models.target = timings->target;
    struct timed_matrix *seen = pool_take(&scratch, count, sizeof *seen);
    int seen_count = 0;
    for (int i = 0; seen && i < count; i++)
        if (folds[i] != fold) seen[seen_count++] = matrices[i];
    if (!seen || !models_fit(seen, seen_count, &models)) return false;
    for (int i = 0; i < count; i++)
        if (folds[i] == fold && !score(&models, &matrices[i], s)) return false;
    return true;
}

json_t *models_validate(const struct timings *timings) {
    SCOPED_POOL(scratch);
    int count = timings->count;
    struct scores s = {0};
    int32_t *folds = pool_take(&scratch, count, sizeof *folds);
    if (!folds) return NULL;
    for (int i = 0; i < count; i++) folds[i] = i % FOLDS;
    random_shuffle(&(uint64_t){1}, folds, count);
    for (int fold = 0; fold < FOLDS; fold++)
        if (!score_fold(timings, folds, fold, &s)) return NULL;
    return json_pack(
        "{s:f, s:f, s:f, s:f, s:f, s:f}", "within_5_percent_of_best",
        ratio(s.near_best, s.matrices), "time_over_best", exp(ratio(s.log_over_best, s.matrices)),
        "speedup_over_csr", exp(ratio(s.log_speedup, s.matrices)), "5_percent_slower_than_csr",
        ratio(s.slower_than_csr, s.matrices), "gate_decided", ratio(s.gate_decided, s.gated),
        "gate_right_where_decided", ratio(s.gate_right, s.gate_decided));
}
