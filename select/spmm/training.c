#include "select/spmm/training.h"

#include <errno.h>
#include <math.h>
#include <omp.h>

#include "core/error.h"
#include "core/numeric.h"
#include "core/random.h"
#include "select/corpus.h"
#include "select/progress.h"
#include "select/spmm/designs.h"

enum { MOST_TRIALS = 8192, SHAPES_A_MATRIX = 2, FOLDS = 5, ELEMENTS_A_NONZERO = 6 };

/* Half have no panel and no block, since most winners have none. */
static struct entrant *draw_entrant(struct designs *d, int drawn_from, bool is_simple,
                                    uint64_t *seed) {
    struct design design = d->entrants[random_below(seed, drawn_from)]->design;
    if (is_simple) design.panel = design.block = 0;
    if (design.density) design.density = 35 + 10 * (int)random_below(seed, 6);
    return designs_find(d, design);
}

static bool time_trial(struct study *study, uint64_t *seed, struct rate_trial *trial) {
    SCOPED_DESIGNS(d);
    struct candidate *field[TRIAL_CANDIDATES];
    if (!designs_open(&d, study, LARTUNE_VALUES_COPY)) return false;
    for (int i = 0, drawn_from = d.count; i < TRIAL_CANDIDATES; i++) {
        struct entrant *e = draw_entrant(&d, drawn_from, i % 2, seed);
        if (!e) return false;
        int at = 0;
        while (at < trial->count && field[at] != &e->candidate) at++;
        trial->count += at == trial->count;
        field[at] = &e->candidate;
        for (int kind = 0; kind < WORK_KINDS; kind++) trial->work[at][kind] = e->work[kind];
    }
    if (!candidates_measure(field, trial->count, study->a, MEASURE_BRIEFLY) ||
        !candidates_are_right(field, trial->count))
        return false;
    for (int i = 0; i < trial->count; i++) {
        trial->seconds[i] = field[i]->measured;
        trial->load_ns[field[i]->index] =
            1e9 * field[i]->measured_load / (double)csr_steps(study->a);
    }
    return true;
}

/* Fills SHAPES_A_MATRIX trials. */
static bool time_member(const struct collection *c, int family, struct rate_trial *trials) {
    SCOPED_POOL(pool);
    uint64_t seed = family;
    struct csr a;
    struct corpus_member member = corpus_member(2 * family, c->most_nonzeros);
    struct tune_request request = {.machine = c->machine, .rates = &(struct rates){.id = ""}};
    __attribute__((cleanup(study_release))) struct study study = {.a = &a, .request = &request};
    if (!generate_matrix(&member.recipe, &pool, &a)) return false;
    for (struct rate_trial *t = trials; t < trials + SHAPES_A_MATRIX; t++) {
        request.columns = 8 << random_below(&seed, 5);
        while (request.columns > 8 &&
               request.columns * ((int64_t)a.rows + a.cols) > ELEMENTS_A_NONZERO * c->most_nonzeros)
            request.columns /= 2;
        request.layout = random_below(&seed, 4) ? LARTUNE_ROW_MAJOR : LARTUNE_COLUMN_MAJOR;
        *t = (struct rate_trial){.family = family};
        if (!time_trial(&study, &seed, t)) return false;
    }
    return true;
}

/* Each trial is judged by rates that were fitted without its matrix. */
static json_t *cross_validate(const struct rate_trial *trials, int count) {
    double lost = 0, error = 0, near = 0, timed = 0;
    if (count < FOLDS * SHAPES_A_MATRIX) return json_null();
    for (int fold = 0; fold < FOLDS; fold++) {
        struct rates rates;
        rates_fit(trials, count, FOLDS, fold, &rates);
        for (const struct rate_trial *t = trials; t < trials + count; t++) {
            if (t->family % FOLDS != fold) continue;
            double least = INFINITY, chosen = 0, best = INFINITY;
            for (int i = 0; i < t->count; i++, timed++) {
                double predicted = fmax(rates_seconds(&rates, t->work[i]), 1e-12);
                if (predicted < least) chosen = t->seconds[i];
                least = fmin(least, predicted);
                best = fmin(best, t->seconds[i]);
                error += fabs(log(predicted / t->seconds[i]));
            }
            lost += log(chosen / best);
            near += chosen <= 1.1 * best;
        }
    }
    return json_pack("{s:f, s:f, s:f}", "over_best", exp(lost / count), "within_10_percent",
                     near / count, "error_factor", exp(ratio(error, timed)));
}

json_t *rates_train(const struct collection *c, const char *folder, struct rates *rates) {
    SCOPED_POOL(pool);
    struct rate_trial *trials = pool_take(&pool, MOST_TRIALS, sizeof *trials);
    int count = 0;
    bool ok = trials != NULL;
    double start = omp_get_wtime(), done = 0;
    for (int family = 0; ok && done < 1 && count < MOST_TRIALS; count += SHAPES_A_MATRIX) {
        progress_show(done, "timing matrix %d", family + 1);
        progress_mute(1);
        ok = time_member(c, family++, trials + count);
        progress_mute(0);
        done = fmax((omp_get_wtime() - start) / c->seconds, (double)family / (double)c->generated);
    }
    if (!ok) return NULL;
    rates_fit(trials, count, FOLDS, -1, rates);
    json_auto_t *origin = json_pack("{s:o, s:i, s:i, s:o}", "machine", machine_to_json(&c->machine),
                                    "matrices", count / SHAPES_A_MATRIX, "trials", count,
                                    "cross_validation", cross_validate(trials, count));
    return (origin || fail_system(ENOMEM)) && rates_save(folder, rates, origin)
               ? json_incref(origin)
               : NULL;
}
