/* The static choice, on matrices that the fit did not see. */
#include <math.h>
#include <string.h>

#include "core/progress.h"
#include "core/random.h"
#include "select/model/doubt.h"
#include "select/spmv/forecast.h"
#include "select/train/corpus.h"
#include "select/train/training.h"

static bool are_variants(const char *a, const char *b) {
    size_t length = strcspn(a, VARIANT_MARK);
    return length == strcspn(b, VARIANT_MARK) && strncmp(a, b, length) == 0;
}

/* Each run of fold_count families is dealt out at random. Neighbours in the file are alike, so the
 * folds come out alike too. */
int folds_assign(const struct timings *timings, int fold_count, int32_t *folds) {
    int32_t deal[MAX_FOLDS] = {0};
    uint64_t seed = 1;
    int families = 0;
    for (int fold = 0; fold < fold_count; fold++) deal[fold] = fold;
    for (int i = 0; i < timings->count; i++) {
        int first = 0;
        while (!are_variants(timings->matrices[first].name, timings->matrices[i].name)) first++;
        if (first == i && families % fold_count == 0) random_shuffle(&seed, deal, fold_count);
        folds[i] = first == i ? deal[families++ % fold_count] : folds[first];
    }
    return families;
}

/* A static tune, on recorded features. */
static bool make_guess(const struct models *models, const struct timed_matrix *m,
                       struct guess *guess) {
    const struct features *original = &m->by_ordering->features;
    enum verdict verdicts[2];
    for (lartune_vectors vectors = 0; vectors <= LARTUNE_VECTORS_PERMUTED; vectors++)
        if (!models_consult_gate(models, vectors, original, &guess->gate_speedups[vectors],
                                 &verdicts[vectors]))
            return false;
    struct demand demands[MAX_CANDIDATES];
    struct guess options[MAX_CANDIDATES];
    double risks[MAX_CANDIDATES], doubt = 0, best = INFINITY;
    int count = 0;
    for (int i = 0; i < m->count && i < MAX_ORDERINGS; i++) {
        const struct timed_ordering *t = &m->by_ordering[i];
        bool is_cpu_rcm = t->is_rcm && models->target == LARTUNE_TARGET_CPU;
        if (i > 0 && !verdict_allows_ordering(verdicts[LARTUNE_VECTORS_ORIGINAL], true, is_cpu_rcm))
            continue;
        struct forecast forecast = forecast_of(models, &t->features, &m->machine);
        if (i == 0) doubt = forecast.doubt;
        for (int k = 0; k < MAX_KERNELS; k++) {
            struct demand demand;
            if (isnan(t->seconds[LARTUNE_VECTORS_ORIGINAL][k])) continue;
            if (!forecast_kernel(&forecast, k, i > 0, &demand)) return false;
            options[count] =
                (struct guess){i, k, {guess->gate_speedups[0], guess->gate_speedups[1]}};
            demands[count++] = demand_times(demand, forecast_margin(&forecast, k));
        }
    }
    doubt_weigh_risks(doubt, demands, count, risks);
    for (int i = 0; i < count; i++) {
        double cost = predicted_cost(demand_seconds(demands[i]), risks[i], options[i].ordering > 0);
        if (cost < best) best = cost, *guess = options[i];
    }
    return true;
}

static bool guess_fold(const struct timings *timings, const int32_t *folds, int fold,
                       enum feature_set set, struct guess *guesses) {
    SCOPED_POOL(scratch);
    SCOPED_MODELS(models);
    const struct timed_matrix *matrices = timings->matrices;
    int count = timings->count, seen_count = 0;
    models.target = timings->target;
    struct timed_matrix *seen = pool_take(&scratch, count, sizeof *seen);
    for (int i = 0; seen && i < count; i++)
        if (folds[i] != fold) seen[seen_count++] = matrices[i];
    if (!seen || !models_fit(seen, seen_count, set, &models)) return false;
    for (int i = 0; i < count; i++)
        if (folds[i] == fold && !make_guess(&models, &matrices[i], &guesses[i])) return false;
    return true;
}

struct guess *cross_validate(const struct timings *timings, const int32_t *folds, int fold_count,
                             enum feature_set set, struct pool *pool) {
    struct guess *guesses = pool_take_zeroed(pool, timings->count, sizeof *guesses);
    struct saved_error error;
    int done = 0;
    bool ok = guesses != NULL;
    if (!ok) return NULL;
#pragma omp parallel for schedule(dynamic)
    for (int fold = 0; fold < fold_count; fold++) {
        bool is_guessed = guess_fold(timings, folds, fold, set, guesses);
#pragma omp critical
        {
            if (!is_guessed) save_error(&error), ok = false;
            progress_show((double)++done / fold_count, "validating, with the features: %s",
                          feature_set_names[set]);
        }
    }
    return ok || restore_error(&error) ? guesses : NULL;
}
